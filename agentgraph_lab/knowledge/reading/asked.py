"""A question, with all that may be used to read it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.schema import Schema


@dataclass(frozen=True)
class Asked:
    """`query` runs a small look-up at the source. `previous` is the goal being followed up.

    `typed` holds the user's own words, when `question` is their English equivalent.
    """

    question: str
    schema: Schema
    query: Callable[[exp.Expr | str], pd.DataFrame]
    params: Mapping[str, Any] = field(default_factory=dict)
    replies: Mapping[str, str] = field(default_factory=dict)
    previous: Goal | None = None
    domain: Domain = field(default_factory=Domain)
    pattern: str = ""
    # Set when the table has been chosen already.
    table: str = ""
    typed: str = ""
    # Every table, when `schema` has been narrowed to a saved pattern's.
    whole_schema: Schema | None = None
    find_graph: Callable[[], Graph | None] = lambda: None
    # False on Neo4j, where `query` takes only what the graph writes.
    has_tables: bool = True

    @property
    def graph(self) -> Graph | None:
        """The data as a graph, if it is one. `query` runs what the graph writes."""
        return self.find_graph()


@dataclass(frozen=True)
class Reader:
    """`claim` says from 0 to 1 how surely a question is of its kind, and runs no query
    unless its words call for one.

    `read` gives the goal, or the first thing to ask; it is called again with the reply under that
    question's key. It raises `InputError` for malformed `params`.
    """

    claim: Callable[[Asked], float]
    read: Callable[[Asked], Goal | Question]
