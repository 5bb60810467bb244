"""The queries and statistics of `explain-change`."""

from agentgraph_lab.steps.change import cells, queries, slices
from agentgraph_lab.steps.change.statistics import STATISTICS

TEMPLATES = {
    **queries.TEMPLATES,
    "slices": slices.slices,
    "combinations": cells.combinations,
    "cells": cells.cells,
}

__all__ = ["STATISTICS", "TEMPLATES"]
