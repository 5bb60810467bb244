"""The replies that a model is asked for. Fields that it adds of its own accord are ignored."""

from typing import Any, Literal

from msgspec import Struct

from agentgraph_lab.chain import Decision


class Shape(Struct, frozen=True, omit_defaults=True, kw_only=True):
    pass


class PlannedStep(Shape, frozen=True):
    """One of the fields from `sql` to `python` says what it does. `inputs` name earlier steps."""

    name: str = ""
    title: str = ""
    why: str = ""
    sql: str = ""
    cypher: str = ""
    statistic: str = ""
    algorithm: str = ""
    tool: str = ""
    python: str = ""
    inputs: tuple[str, ...] = ()
    params: dict[str, Any] = {}


class Reading(Shape, frozen=True, kw_only=True):
    reasoning: str = ""
    action: Literal["draft", "pattern", "steps", "ask", "decline"]
    understood: str = ""
    pattern: str = ""
    table: str = ""
    params: dict[str, Any] = {}
    premise: Literal["up", "down", ""] = ""
    steps: tuple[PlannedStep, ...] = ()
    assumptions: tuple[str, ...] = ()
    message: str = ""
    choices: tuple[str, ...] = ()


class Repair(Shape, frozen=True, kw_only=True):
    reasoning: str = ""
    query: str


class ChartSpec(Shape, frozen=True):
    kind: str = ""
    step: str = ""
    x: str = ""
    y: str = ""


class Verdict(Shape, frozen=True):
    step: str = ""
    proximity: float = 0.5
    plausible: bool = True
    reason: str = ""


class Review(Shape, frozen=True, kw_only=True):
    reasoning: str = ""
    verdicts: tuple[Verdict, ...] = ()
    decision: Decision
    steps: tuple[PlannedStep, ...] = ()
    message: str = ""
    choices: tuple[str, ...] = ()
    outcome: Literal["answered", "nothing_unusual", "inconclusive", "unanswerable"] = "answered"
    result: str = ""
    answer: str = ""
    chart: ChartSpec | None = None


class Rewording(Shape, frozen=True):
    sentences: tuple[str, ...]


class Wording(Shape, frozen=True, kw_only=True):
    answer: str
    chart: ChartSpec | None = None


class Described(Shape, frozen=True):
    name: str
    description: str = ""
    synonyms: tuple[str, ...] = ()


class Meanings(Shape, frozen=True):
    columns: tuple[Described, ...]
    description: str = ""
    synonyms: tuple[str, ...] = ()


class Edge(Shape, frozen=True):
    cause: str
    effect: str
    sign: Literal["+", "-"] = "+"
    lag_days: int = 0
    description: str = ""


class Edges(Shape, frozen=True):
    edges: tuple[Edge, ...]


class WorkedExample(Shape, frozen=True):
    question: str
    sql: str


class Examples(Shape, frozen=True):
    examples: tuple[WorkedExample, ...]
