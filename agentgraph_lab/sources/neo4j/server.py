"""A Neo4j server: where it is, how to sign in, and what its failures mean."""

import atexit
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from agentgraph_lab.errors import ConnectionLost, DataError, QueryError, QueryRefused
from agentgraph_lab.settings import environment

if TYPE_CHECKING:
    from neo4j import Driver, Session

_SCHEME = r"(?:bolt|neo4j)(?:\+s|\+ssc)?://"
_URL = re.compile(
    rf"(?P<scheme>{_SCHEME})(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w.-]+|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?(?:/(?P<database>[\w.-]*))?",
    re.IGNORECASE | re.DOTALL,
)
_CONNECT_SECONDS = 10

# The server's advice on style would otherwise be printed under each cell.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


def is_neo4j(item: object) -> bool:
    """Whether it is a Neo4j URL or a driver."""
    if isinstance(item, str):
        return bool(re.match(_SCHEME, item.strip(), re.IGNORECASE))
    return any(
        (c.__module__.split(".")[0], c.__name__) == ("neo4j", "Driver") for c in type(item).__mro__
    )


def default_url() -> str | None:
    url = environment().get("NEO4J_URI")
    if url and not is_neo4j(url):
        raise DataError("NEO4J_URI must be a URL such as bolt://localhost:7687.")
    return url


def has_password(url: str) -> bool:
    return bool(_parts(url)["password"])


@dataclass(frozen=True)
class Server:
    """`location` has no password, and is `None` for a driver that the user made."""

    driver: "Driver" = field(repr=False)
    location: str | None = None
    database: str | None = None
    # What to say when signing in fails.
    remedy: str = "Check the driver's auth."

    @property
    def title(self) -> str:
        return f"Neo4j at {re.sub('//.*@', '//', self.location)}" if self.location else "Neo4j"

    @contextmanager
    def session(self, mode: str = "READ") -> Iterator["Session"]:
        from neo4j.exceptions import DriverError, Neo4jError

        try:
            with self.driver.session(database=self.database, default_access_mode=mode) as session:
                yield session
        except Neo4jError as error:
            raise self._refusal(error.code or "", error.message or "") from None
        except (DriverError, OSError) as error:
            raise self._lost(type(error).__name__) from None
        except ValueError as error:
            # Also how the driver reports a host that has no address.
            if "resolve" in str(error):
                raise self._lost("unknown host") from None
            raise QueryError(str(error)) from None
        except OverflowError as error:
            raise QueryError(str(error)) from None

    def _lost(self, cause: str) -> ConnectionLost:
        return ConnectionLost(f"{self.title} does not answer ({cause}). Check that it is running.")

    def _refusal(self, code: str, message: str) -> Exception:
        kind = code.rpartition(".")[2]
        if kind in ("Unauthorized", "AuthenticationRateLimit", "CredentialsExpired"):
            return DataError(f"{self.title} refused the user name or password. {self.remedy}")
        if kind == "DatabaseNotFound":
            return DataError(f"{self.title} has no such database. Check the end of the URL.")
        if kind in ("DatabaseUnavailable", "Terminated"):
            return self._lost(kind)
        if kind in ("AccessMode", "Forbidden"):
            return QueryRefused(f"The server did not allow it: {message}")
        lines = [line for line in message.splitlines() if line.strip()]
        return QueryError(re.sub(r" \(offset: \d+\)", "", lines[0])[:600] if lines else code)


def server_of(item: Any) -> Server:
    """From a driver or a URL. One without a password takes NEO4J_USER and NEO4J_PASSWORD."""
    if not isinstance(item, str):
        return Server(item)
    parts, settings = _parts(item), environment()
    user, password = (unquote(parts[key] or "") for key in ("user", "password"))
    remedy = "Check them in the URL."
    if not password:
        remedy = "Set NEO4J_USER and NEO4J_PASSWORD."
        own = _parts(url) if (url := default_url()) else parts
        if _place(own) == _place(parts):
            user = user or unquote(own["user"] or "") or settings.get("NEO4J_USER", "")
            password = unquote(own["password"] or "") or settings.get("NEO4J_PASSWORD", "")
        else:
            remedy = "NEO4J_PASSWORD goes only to the server in NEO4J_URI, which is another."
    scheme, address = parts["scheme"].lower(), f"{parts['host']}:{parts['port'] or 7687}"
    driver = _driver(scheme + address, (user or "neo4j", password) if password else None)
    named = f"{parts['user']}@" if parts["password"] and parts["user"] else ""
    path = f"/{parts['database']}" if parts["database"] else ""
    return Server(driver, f"{scheme}{named}{address}{path}", parts["database"] or None, remedy)


def _parts(url: str) -> re.Match[str]:
    parts = _URL.fullmatch(url.strip())
    if parts is None or int(parts["port"] or 0) > 65_535:
        raise DataError("A Neo4j URL is bolt://HOST:PORT, with /DATABASE after it if need be.")
    return parts


def _place(parts: re.Match[str]) -> tuple[str, int]:
    return parts["host"].lower().replace("localhost", "127.0.0.1"), int(parts["port"] or 7687)


@cache
def _driver(uri: str, auth: tuple[str, str] | None) -> "Driver":
    """One pool for each server and user, so that a source has no connection of its own to leak."""
    from neo4j import GraphDatabase

    driver = GraphDatabase.driver(
        uri,
        auth=auth,
        connection_timeout=_CONNECT_SECONDS,
        liveness_check_timeout=0,
        telemetry_disabled=True,
    )
    atexit.register(driver.close)
    return driver
