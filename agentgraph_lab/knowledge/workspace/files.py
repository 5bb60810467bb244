"""The files of a workspace, and the shape of each."""

from pathlib import Path
from typing import TypeVar

import msgspec
import yaml

from agentgraph_lab.chain.pattern import Pattern, Record
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import (
    BusinessRule,
    CausalEdge,
    Example,
    Join,
    Layer,
    Metric,
    TableMeaning,
    Term,
)

WORKSPACE_FORMAT = 1
R = TypeVar("R", bound=Record)


class WorkspaceFile(Record, frozen=True):
    """`sources` gives a path by table name, from the folder. `${VAR}` is from the environment."""

    version: int = WORKSPACE_FORMAT
    description: str = ""
    sources: dict[str, str] = {}


class SchemaFile(Record, frozen=True):
    version: int = WORKSPACE_FORMAT
    tables: dict[str, TableMeaning] = {}
    joins: tuple[Join, ...] = ()
    metrics: dict[str, Metric] = {}
    terms: dict[str, Term] = {}
    rules: tuple[BusinessRule, ...] = ()


class CausalFile(Record, frozen=True):
    version: int = WORKSPACE_FORMAT
    layers: tuple[Layer, ...] = ()
    edges: tuple[CausalEdge, ...] = ()
    analysis_patterns: tuple[Pattern, ...] = ()


class ExamplesFile(Record, frozen=True):
    version: int = WORKSPACE_FORMAT
    examples: tuple[Example, ...] = ()


def read_file(path: Path, shape: type[R]) -> R:
    """A file that is absent says nothing."""
    if not path.exists():
        return shape()
    try:
        return msgspec.convert(yaml.safe_load(path.read_text("utf-8-sig")) or {}, shape)
    except (msgspec.ValidationError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from None
