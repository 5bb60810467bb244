"""The question as understood, or what must be asked before it can be."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agentgraph_lab.chain.sentence import Sentence

# The `pattern` of a goal that has only the steps that a model composed.
COMPOSED = "composed"


@dataclass(frozen=True)
class Goal:
    """`params` holds JSON values only, and passing it back as `params` gives the same goal.

    SQL in it is in DuckDB's dialect, whatever the source:

    - `metric`, `expected`: an aggregate, such as `SUM(revenue)`
    - `time`: an expression that gives a date or a timestamp without a zone
    - `period`, `baseline`: `[start, end]` in ISO form, half-open
    - `dimensions`: a list of expressions; absent when all suitable columns are meant
    - `where`: a condition on rows
    - `now`: the moment that relative dates count from, when the user gave one

    `labels` words the same keys for a reader: "average price", "March 2024".
    `plan` holds steps that a model composed, as JSON, which follow those of the pattern.
    """

    pattern: str
    table: str
    params: dict[str, Any]
    labels: dict[str, str] = field(default_factory=dict)
    premise: Literal["up", "down"] | None = None
    notes: tuple[Sentence, ...] = ()
    plan: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Question:
    """Something only the user can settle. The reply is recorded against `key`.

    A reply to a `lasting` question defines a word, so it holds for later questions on the same
    data. `outcome` is how a run ends that may not ask.
    """

    key: str
    text: Sentence
    choices: tuple[str, ...] = ()
    lasting: bool = False
    outcome: Literal["inconclusive", "unanswerable"] = "inconclusive"
