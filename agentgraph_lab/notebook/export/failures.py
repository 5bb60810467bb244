"""Cells that failed, or questions that have no result. Both the report and the terminal say so."""

import logging
from collections.abc import Mapping
from typing import Any

from agentgraph_lab.notebook.export.cell_outputs import error_of
from agentgraph_lab.report.export.document import Failure
from agentgraph_lab.report.export.saved import METADATA_KEY

logger = logging.getLogger(__name__)


def failure_of(cell: Mapping[str, Any], number: int, row_level: bool) -> Failure | None:
    """`number` counts the notebook's cells from 1."""
    magic, _, question = cell["source"].lstrip().partition("\n")
    shown = any(METADATA_KEY in output.get("metadata", {}) for output in cell["outputs"])
    question = " ".join(question.split()) if magic.startswith("%%investigate") and not shown else ""
    if error := next(filter(None, map(error_of, cell["outputs"])), None):
        name, words = error
        logger.warning("Cell %d failed with %s: %s", number, name, words)
        # A UsageError is a whole sentence, whose name tells a reader nothing.
        cause = words if name == "UsageError" else f"It failed with {name}: {words}"
        return Failure(question, cause if row_level else f"It failed with {name}.")
    if question:
        logger.warning("Cell %d has no saved result for its question.", number)
        return Failure(question, "No result is saved for this question.")
    return None
