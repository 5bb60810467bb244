"""How the package itself reads and changes a workspace, by its folder."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain, Example
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.knowledge.workspace import changes, data_checks, places
from agentgraph_lab.knowledge.workspace.checks import checked_domain
from agentgraph_lab.knowledge.workspace.connection import connect, located
from agentgraph_lab.knowledge.workspace.files import CAUSAL, EXAMPLES, SCHEMA, Contents
from agentgraph_lab.knowledge.workspace.writing import edited, plain
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.read_options import ReadOptions


def domain_of(folder: Path) -> Domain:
    return checked_domain(Contents(folder))


def data_of(folder: Path) -> dict[str, str]:
    """What `open_source` takes, once the files are found to fit that data."""
    with opened_data(folder):
        sources = Contents(folder).workspace.sources
    return {name: located(text, folder) for name, text in sources.items()}


def own_source(folder: Path, options: ReadOptions) -> Source:
    """The workspace's own data, left open, once the files are found to fit it."""
    contents = Contents(folder)
    domain = checked_domain(contents)
    with ExitStack() as on_failure:
        source = on_failure.enter_context(closing(connect(contents, options)))
        data_checks.fitted(contents, domain, source)
        on_failure.pop_all()
    return source


@contextmanager
def opened_data(folder: Path, data: object = None) -> Iterator[tuple[Source, Schema, Domain]]:
    """The data as an investigation sees it. `data` stands in for the workspace's own."""
    contents = Contents(folder)
    domain = checked_domain(contents)
    with closing(connect(contents) if data is None else open_source(data)) as source:
        yield *data_checks.fitted(contents, domain, source), domain


def require_fit(folder: Path, source: Source) -> None:
    """Raise if the files name what this data lacks."""
    contents = Contents(folder)
    data_checks.require_fit(contents, checked_domain(contents), source)


def add_pattern(folder: Path, pattern: Pattern) -> None:
    """In place of any of the same name."""
    with changing(folder, CAUSAL) as content:
        changes.put(content, "analysis_patterns", plain(pattern), "name")


def add_example(folder: Path, example: Example) -> None:
    """In place of any with the same question."""
    with changing(folder, EXAMPLES) as content:
        changes.put(content, "examples", plain(example), "question")


@contextmanager
def changing(folder: Path, file: str, try_data: bool = True) -> Iterator[dict[str, Any]]:
    """A file's content to change. A change that would leave a mistake is refused whole."""

    def check(text: str) -> None:
        try:
            _check_draft(folder, file, text, try_data)
        except InputError as error:
            raise type(error)(f"Nothing was changed. {error}") from None

    places.require_writable(folder)
    Contents(folder)
    with edited(folder / file, check) as content:
        yield content


def _check_draft(folder: Path, file: str, text: str, try_data: bool) -> None:
    contents = Contents(folder, {file: text})
    domain = checked_domain(contents)
    if try_data and file == SCHEMA and contents.workspace.sources:
        with closing(connect(contents)) as source:
            joined, schema = data_checks.fitted(contents, domain, source)
            data_checks.try_expressions(contents, joined, schema, but=Contents(folder).schema)
