"""From the `sources` of workspace.yaml to an open source."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from agentgraph_lab.errors import DataError, InputError
from agentgraph_lab.knowledge.workspace.files import WORKSPACE, Contents
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.database.address import QuietUrl, is_at
from agentgraph_lab.sources.neo4j.server import is_neo4j
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions

VARIABLE = re.compile(r"\$\{(\w+)\}")


def located(text: str, folder: Path) -> str:
    """A source's path, with its variables filled in."""
    variables = _variables(folder)
    for name in VARIABLE.findall(text):
        if not variables.get(name):
            raise InputError(f"{name} is not set. Set it in the environment, or in a .env file.")
    # A password may hold any sign, so it is escaped as a part of a URL.
    text = re.sub(
        r"(?<=://).*@",
        lambda part: VARIABLE.sub(lambda v: quote(variables[v[1]], ""), part[0]),
        text,
    )
    filled = VARIABLE.sub(lambda found: variables[found[1]], text).removeprefix("sqlite:///")
    filled = filled.removeprefix("duckdb:///")
    return QuietUrl(filled) if "://" in filled else str(folder / os.path.expanduser(filled))  # noqa: PTH111


def server_url(folder: Path, location: str | None = None) -> str | None:
    """The workspace's own Neo4j, if that is its source, or its database, if that is `location`."""
    places = (located(text, folder) for text in Contents(folder).workspace.sources.values())
    return next((url for url in places if is_neo4j(url) or is_at(url, location)), None)


def opened(
    sources: Mapping[str, object], folder: Path, options: ReadOptions = NO_OPTIONS
) -> Source:
    """No error shows what a variable holds."""
    texts = {name: text for name, text in sources.items() if isinstance(text, str)}
    try:
        return open_source(
            {**sources, **{n: located(text, folder) for n, text in texts.items()}}, options
        )
    except DataError as error:
        problem, variables = str(error), _variables(folder)
        for name in VARIABLE.findall(" ".join(texts.values())):
            problem = problem.replace(variables[name], f"${{{name}}}")
        raise DataError(problem) from None


def connect(contents: Contents, options: ReadOptions = NO_OPTIONS) -> Source:
    sources, file = contents.workspace.sources, contents.files[WORKSPACE]
    if not sources:
        remedy = f"Add some with: agentgraph setup {contents.folder.name} DATA..."
        raise file.mistake(("sources",), f"The workspace names no data. {remedy}")
    try:
        return opened(sources, contents.folder, options)
    except InputError as error:
        problem = str(error)
    for name, text in sources.items():
        try:
            opened({name: text}, contents.folder, options).close()
        except InputError as error:
            raise file.mistake(("sources", name), str(error)) from None
    raise file.mistake(("sources",), problem)


def _variables(folder: Path) -> dict[str, str]:
    """The environment wins over `.env` in the working folder, and that over the workspace's."""
    from dotenv import dotenv_values

    values = {**dotenv_values(folder / ".env"), **dotenv_values(Path.cwd() / ".env"), **os.environ}
    return {name: value for name, value in values.items() if value}
