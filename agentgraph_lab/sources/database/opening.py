"""From a URL, or SQLAlchemy's engine or connection, to a source."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.base import LOCATION, Source
from agentgraph_lab.sources.database.address import TITLES, Choice, address_of, with_password
from agentgraph_lab.sources.database.mysql import MySQLSession
from agentgraph_lab.sources.database.postgres import PostgresSession
from agentgraph_lab.sources.database.server import Login, Server
from agentgraph_lab.sources.database.session import CONNECT_SECONDS, Session
from agentgraph_lab.sources.database.source import DatabaseSource
from agentgraph_lab.sources.database.sqlite_engine import sqlite_source

_KINDS: dict[str, type[Session]] = {
    "postgres": PostgresSession,
    "postgresql": PostgresSession,
    "mysql": MySQLSession,
    "mariadb": MySQLSession,
}
_NO_PASSWORD = (
    "The URL has no password, and a stored run keeps none. Pass the whole URL as the data, "
    "or set DATABASE_URL to it, in the environment or a .env file."
)
_WRONG_PASSWORD = "Check them. In a URL, a password's % is written %25."

_servers: WeakValueDictionary[Hashable, Server] = WeakValueDictionary()


def open_database(name: str, item: Any) -> Source:
    if isinstance(item, str):
        return _from_url(item)
    if hasattr(item, "render_as_string"):
        _kind_of(item.get_backend_name(), "URL")
        return _from_url(item.render_as_string(hide_password=False))
    if type(item).__name__ in ("AsyncEngine", "AsyncConnection") or not hasattr(item, "engine"):
        raise DataError(
            f"SQLAlchemy's {type(item).__name__} cannot be read. "
            "Pass an engine from create_engine, or the database's URL."
        )
    if item.dialect.name == "sqlite":
        return sqlite_source(name, item)
    pool, choice = item.engine.pool, Choice.among(item.get_execution_options())
    return DatabaseSource(_shared(pool, lambda: _engine_login(item.engine)), choice, {name: None})


def _shared(key: Hashable, login: Callable[[], Login]) -> Server:
    return _servers.get(key) or _servers.setdefault(key, Server(login()))


def _from_url(url: str) -> Source:
    address = with_password(address_of(url))
    kind = _KINDS[address.dialect]
    seconds = dict(address.options).get("connect_timeout", str(CONNECT_SECONDS))
    if not seconds.isdecimal() or not int(seconds):
        raise DataError("The URL's connect_timeout must be a whole number of seconds above 0.")

    def login() -> Login:
        remedy = _WRONG_PASSWORD if address.password else _NO_PASSWORD
        connect = kind.connector(address)
        return Login(kind, address.title, remedy, connect, address.secrets, int(seconds))

    server = _shared(replace(address, location="", choice=Choice()), login)
    return DatabaseSource(server, address.choice, {LOCATION: address.location})


def _kind_of(dialect: str, what: str) -> type[Session]:
    if dialect not in _KINDS:
        raise DataError(
            f"This {what} is for {dialect}, and only PostgreSQL, MySQL, MariaDB and SQLite can "
            "be read where they are. Load the table with pd.read_sql, and pass the DataFrame."
        )
    return _KINDS[dialect]


def _engine_login(engine: Any) -> Login:
    """Connections are made as the engine makes them, listeners and all, but outside its pool."""
    kind, url, pool = _kind_of(engine.dialect.name, "engine"), engine.url, engine.pool
    if engine.dialect.driver not in kind.drivers or engine.dialect.is_async:
        raise DataError(
            f"An engine on the driver {engine.dialect.driver} cannot be used. Pass the database's "
            f"URL, or an engine on {' or '.join(kind.drivers)}."
        )
    made: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def detached() -> Any:
        lent = pool.recreate().connect()
        lent.detach()
        raw, lent.dbapi_connection = lent.dbapi_connection, None
        return raw

    def connect() -> Any:
        raw = detached()
        other = detached() if not made else None
        if other is raw:
            raise DataError("its engine has one connection only, which is yours. Pass its URL")
        if other:
            other.close()
        made[id(raw)] = raw
        return raw

    # An @ that was not escaped leaves a part of the password in what follows it.
    place = f"{url.host or 'localhost'}{f':{url.port}' if url.port else ''}/{url.database or ''}"
    title = TITLES[kind.dialect] + ("" if "@" in place else f" at {place.removesuffix('/')}")
    secrets = [url.password, url.query.get("password"), "@" in place and url.host]
    remedy = "Check the engine's URL."
    return Login(kind, title, remedy, connect, [str(secret) for secret in secrets if secret])
