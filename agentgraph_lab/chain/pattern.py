"""A pattern: the opening steps of a kind of investigation, as data."""

from typing import Any

from msgspec import Struct


class Record(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Data that people write in files, where a misspelt field must not pass unseen."""


class PatternStep(Record, frozen=True):
    """`title` and `why` are text, or message keys that may use the goal's labels.

    A value `$name` in `params` is the goal's parameter of that name. The step is left out when
    the goal lacks a parameter that it `needs`.
    """

    name: str
    type: str
    title: str
    why: str = ""
    uses: str | None = None
    rule: str | None = None
    params: dict[str, Any] = {}
    after: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    row_level: bool = False


class Pattern(Record, frozen=True):
    """`reader` names the way in which questions are read for it.

    `defaults` are parameters that it is made for, such as one metric. With `extends`, it takes
    reader, parameters and steps from that pattern, and its own `steps` come after those.
    """

    name: str
    trigger: str
    domain: str = "general"
    extends: str | None = None
    reader: str | None = None
    parameters: tuple[str, ...] = ()
    defaults: dict[str, Any] = {}
    steps: tuple[PatternStep, ...] = ()
