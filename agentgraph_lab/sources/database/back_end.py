"""PostgreSQL, MySQL and SQLAlchemy's engines, as a kind of data."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.back_end import BackEnd, not_alone
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.database.address import address_of, is_at, is_database, is_database_url
from agentgraph_lab.sources.database.opening import open_database
from agentgraph_lab.sources.read_options import ReadOptions


def _open(data: Mapping[str, Any], _: ReadOptions) -> Source:
    if len(data) > 1:
        raise not_alone("A database")
    return open_database(*next(iter(data.items())))


def _place(item: Any) -> str:
    if is_database_url(item):
        return address_of(item).location
    url = item.engine.url if hasattr(item, "engine") else item
    routes = [url.query.get(key) for key in ("host", "hostaddr", "port", "service", "unix_socket")]
    # An @ that was not escaped leaves a part of the password in what follows it.
    address = f"{url.host}:{url.port}/{url.database}".rpartition("@")[2]
    return f"{url.get_backend_name()} {address} {routes}"


def _storable(item: Any) -> str:
    if not is_database_url(item):
        url = getattr(getattr(item, "engine", None), "url", None)
        if url and url.get_backend_name() == "sqlite" and Path(url.database or "").is_file():
            return str(url.database)
    elif not address_of(re.sub(r":?\$\{\w+\}", "", item)).secrets:
        return str(item)
    raise DataError(
        "A workspace keeps no engine or password. Set a variable to the database's URL, in the "
        "environment or a .env file, and give its name as text: '${DATABASE_URL}'."
    )


DATABASE = BackEnd("database", is_database, _open, _place, _storable, is_at)
