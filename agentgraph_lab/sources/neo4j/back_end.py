"""Neo4j's URLs and drivers, as a kind of data."""

from collections.abc import Mapping
from typing import Any

from agentgraph_lab.errors import InputError
from agentgraph_lab.sources.back_end import BackEnd
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.database.address import without_passwords
from agentgraph_lab.sources.neo4j.server import has_password, is_neo4j, server_of
from agentgraph_lab.sources.neo4j.source import Neo4jSource
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.telemetry import open_telemetry


def _open(data: Mapping[str, Any], options: ReadOptions) -> Source:
    item, *others = data.values()
    return open_telemetry(data, options) if others else Neo4jSource(server_of(item))


def _place(item: Any) -> str:
    if isinstance(item, str):
        return server_of(item).title
    return str(getattr(item, "address", None) or item.initial_addresses)


def _storable(item: Any) -> str:
    if isinstance(item, str) and not _shows_password(item):
        return item
    raise InputError(
        "A workspace keeps no driver or password. Give bolt://HOST:PORT, "
        "and set NEO4J_USER and NEO4J_PASSWORD."
    )


def _shows_password(url: str) -> bool:
    """With a variable in it, a URL cannot be parsed yet."""
    return without_passwords(url) != url if "${" in url else has_password(url)


def _is_the_driver(item: object, location: str | None) -> bool:
    """A stored URL needs no variable, since its password comes from the environment."""
    return location is None and is_neo4j(item) and not isinstance(item, str)


NEO4J = BackEnd("graph", is_neo4j, _open, _place, _storable, _is_the_driver)
