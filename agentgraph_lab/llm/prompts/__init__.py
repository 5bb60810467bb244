"""The instructions that a model is given, each a text file here."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template


@cache
def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(f"{name}.txt").read_text("utf-8").strip())


def instructions(name: str, **values: object) -> str:
    return _template(name).substitute(values)


def sections(parts: Mapping[str, str]) -> str:
    """Under headings, without those that are empty."""
    return "\n\n".join(f"## {title}\n{text}" for title, text in parts.items() if text)
