"""What proposals are made from."""

from dataclasses import dataclass

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph import query_text
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources.base import Source


@dataclass(frozen=True)
class Survey:
    """The data, its profile, and what the workspace says so far."""

    source: Source
    schema: Schema
    domain: Domain

    def query(self, query: exp.Expr | str) -> pd.DataFrame:
        seconds = load_settings().limits.query_seconds
        return self.source.run(query_text(query, self.source), seconds=seconds).frame
