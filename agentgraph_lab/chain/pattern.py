"""A pattern: the opening steps of a kind of investigation, as data."""

from typing import Any

from msgspec import Struct


class Record(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Data that people write in files, where a misspelt field must not pass unseen."""


class PatternStep(Record, frozen=True):
    """`title` and `why` are text, or message keys that may use the goal's labels.

    `$name` in `params`, as a whole value or within SQL, is the goal's parameter of that name.
    The step is left out when the goal lacks a parameter that it `needs`.
    """

    name: str
    type: str = "SqlQuery"
    title: str = ""
    why: str = ""
    uses: str | None = None
    rule: str | None = None
    params: dict[str, Any] = {}
    after: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    row_level: bool = False


class PatternEdit(Record, frozen=True):
    """A change to a step by its name, whether the pattern opens with it or a rule proposes it.

    `query` takes the place of the step's own only while that is `proposed`.
    """

    step: str
    params: dict[str, Any] = {}
    drop: bool = False
    query: str | None = None
    proposed: str | None = None


class Pattern(Record, frozen=True):
    """`reader` names the way in which questions are read for it.

    `defaults` are parameters that it is made for, such as one metric. With `extends`, it takes
    reader, parameters and steps from that pattern, and its own `steps` come after those.
    `replies` settle what would be asked, `notes` go under each answer, and `dialect` is that of
    the queries in its steps.
    """

    name: str
    trigger: str
    domain: str = "general"
    extends: str | None = None
    reader: str | None = None
    parameters: tuple[str, ...] = ()
    defaults: dict[str, Any] = {}
    steps: tuple[PatternStep, ...] = ()
    edits: tuple[PatternEdit, ...] = ()
    table: str | None = None
    replies: dict[str, str] = {}
    notes: tuple[str, ...] = ()
    dialect: str = "duckdb"
    version: int = 1
    # Tells a language model what the pattern's own parameters mean.
    guide: str = ""

    @property
    def needs_tables(self) -> bool:
        """Whether it opens with SQL on the source."""
        return any(s.type == "SqlQuery" and (s.uses or not s.after) for s in self.steps)
