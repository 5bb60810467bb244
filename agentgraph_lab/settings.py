"""Limits and locations, from defaults, the environment and a `.env` file."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal, get_args

from agentgraph_lab.errors import InputError

Review = Literal["auto", "plan", "steps", "none"]
REVIEW_MODES: tuple[Review, ...] = get_args(Review)


@dataclass(frozen=True)
class Limits:
    """Each can be set as `AGENTGRAPH_<NAME>`, such as `AGENTGRAPH_MAX_STEPS`."""

    max_steps: int = 30
    query_seconds: int = 120
    max_question_length: int = 10_000
    max_nodes: int = 150
    max_rows: int = 1_000_000
    max_input_rows: int = 20_000_000
    python_seconds: int = 60
    python_megabytes: int = 2_000


@dataclass(frozen=True)
class Settings:
    home: Path
    limits: Limits = field(default_factory=Limits)


def environment() -> dict[str, str]:
    """Read afresh. The environment wins over `.env` in the working folder."""
    from dotenv import dotenv_values

    values = {**dotenv_values(Path.cwd() / ".env"), **os.environ}
    return {name: value.strip() for name, value in values.items() if value}


def whole_number(values: dict[str, str], variable: str) -> int | None:
    text = values.get(variable)
    if text and (not text.isdecimal() or int(text) < 1):
        raise InputError(f"{variable} must be a whole number above 0, not {text!r}.")
    return int(text) if text else None


def load_settings() -> Settings:
    values = environment()
    given = {f.name: whole_number(values, f"AGENTGRAPH_{f.name.upper()}") for f in fields(Limits)}
    home = Path(values.get("AGENTGRAPH_HOME") or ".agentgraph").expanduser().resolve()
    return Settings(home, Limits(**{name: limit for name, limit in given.items() if limit}))
