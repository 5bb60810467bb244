"""A database's URL, and its password, which is kept apart from all that is shown or stored."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote

from agentgraph_lab.errors import DataError
from agentgraph_lab.settings import environment
from agentgraph_lab.sources.spark import address as spark
from agentgraph_lab.sources.spark.objects import is_spark_url

TITLES = {"postgres": "PostgreSQL", "mysql": "MySQL"}

_PORTS = {"postgres": 5432, "mysql": 3306}
_SCHEME = re.compile(r"(postgres(?:ql)?|mysql|mariadb)(?:\+\w+)?://", re.IGNORECASE)
_HOST = r"(?P<host>[\w.%-]*|\[[\da-fA-F:.]+\])(?::(?P<port>\d{1,5}))?(?:/(?P<database>[^?@]*))?"
_OPTION = r"(?:(?:user|\w*password|passwd|application_name|host|tables)=[^&]*|[\w-]+=[^&@]*)"
_PLACE = rf"{_HOST}(?:\?(?P<options>{_OPTION}(?:&{_OPTION})*)?)?"
# The second is for a password whose / or ? was not escaped. It ends at the last @.
_READINGS = (
    re.compile(rf"(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?]*))?@)?{_PLACE}"),
    re.compile(rf"(?P<user>[^:/?]*):(?P<password>.*)@{_PLACE}", re.DOTALL),
)
_SECRET_OPTION = re.compile(r"pass(?!file)|pwd|secret|token|scram_", re.IGNORECASE)
_PASSWORD_IN_TEXT = re.compile(
    r"""(://[^:/\s]*:)(?![${])\S+(?=@)|([?&]\w*passw(?:or)?d=)(?![${])[^&\s'"]+"""
)


class QuietUrl(str):
    """A URL that a notebook shows without its password."""

    def __repr__(self) -> str:
        return repr(without_passwords(str(self)))


@dataclass(frozen=True)
class Choice:
    """The schemas and tables to list, as names with `*` for any text. Empty means all."""

    schemas: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()

    @classmethod
    def among(cls, options: Mapping[str, object]) -> "Choice":
        def names(key: str) -> tuple[str, ...]:
            given = options.get(key) or options.get(key.removesuffix("s")) or ()
            listed = given if isinstance(given, list | tuple | set) else str(given).split(",")
            return tuple(filter(None, (str(name).strip() for name in listed)))

        return cls(names("schemas"), names("tables"))


@dataclass(frozen=True)
class Address:
    """`location` is the URL without its secrets. `options` are for the driver."""

    dialect: str
    location: str
    host: str
    port: int | None
    user: str
    database: str
    choice: Choice
    password: str = field(repr=False)
    options: tuple[tuple[str, str], ...] = field(repr=False)

    @property
    def title(self) -> str:
        name = "MariaDB" if self.location.startswith("mariadb") else TITLES[self.dialect]
        place = f"{self.host or 'localhost'}:{self.port or _PORTS[self.dialect]}"
        return f"{name} at {place}/{self.database}".removesuffix("/")

    @property
    def secrets(self) -> list[str]:
        hidden = [value for key, value in self.options if _SECRET_OPTION.search(key)]
        return [secret for secret in (self.password, *hidden) if secret]

    @property
    def account(self) -> tuple[object, ...]:
        """Whose password it is, and on which server."""
        host = self.host.lower().replace("localhost", "127.0.0.1")
        routes = {
            pair for pair in self.options if pair[0] in ("hostaddr", "service", "unix_socket")
        }
        return self.dialect, host, self.port or _PORTS[self.dialect], self.user, routes


def is_database_url(item: object) -> bool:
    return isinstance(item, str) and bool(_SCHEME.match(item.strip()))


def is_database(item: object) -> bool:
    """Whether it is a database's URL, or SQLAlchemy's engine, connection or URL."""
    kinds = ("Engine", "Connection", "URL", "AsyncEngine", "AsyncConnection", "Session")
    return is_database_url(item) or any(
        c.__module__.startswith("sqlalchemy.") and c.__name__ in kinds for c in type(item).__mro__
    )


def address_of(url: str) -> Address:
    """No error repeats the URL, since any part of a malformed one may be the password."""
    url = url.strip()
    start = _SCHEME.match(url)
    readings = (reading.fullmatch(url, start.end()) for reading in _READINGS) if start else ()
    parts = next((p for p in readings if p and int(p["port"] or 0) <= 65_535), None)
    if start is None or parts is None:
        raise DataError(
            "A database's URL is postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or the same with "
            "mysql://. Options follow as ?name=value&name=value."
        )
    scheme = start[1].lower()
    pairs = [pair.partition("=")[::2] for pair in (parts["options"] or "").split("&") if pair]
    shown = "&".join(f"{key}={value}" for key, value in pairs if not _SECRET_OPTION.search(key))
    location = f"{scheme}://" + (f"{parts['user']}@" if parts["user"] else "") + parts["host"]
    for mark, part in ((":", parts["port"]), ("/", parts["database"]), ("?", shown)):
        location += mark + part if part else ""
    options = {key: unquote(value) for key, value in pairs}
    choice = Choice.among(options)
    for key in ("schemas", "schema", "tables", "table"):
        options.pop(key, None)

    def part_of(name: str, *keys: str) -> str:
        given = [options.pop(key) for key in (name, *keys) if key in options]
        return given[0] if given else unquote(parts[name] or "")

    port = part_of("port")
    if port and not port.isdecimal():
        raise DataError("The port in a database's URL must be a number.")
    return Address(
        dialect="postgres" if scheme.startswith("postgres") else "mysql",
        location=location,
        host=part_of("host").strip("[]"),
        port=int(port) if port else None,
        user=part_of("user"),
        database=part_of("database", "dbname"),
        choice=choice,
        password=part_of("password", "passwd"),
        options=tuple(sorted(options.items())),
    )


def with_password(address: Address) -> Address:
    """A missing password is taken from a variable that holds a URL for the same account.

    So it goes only to the server that it was written for.
    """
    if address.password:
        return address
    variables = environment()
    for url in filter(is_database_url, variables.values()):
        with suppress(DataError):
            other = address_of(url)
            if other.password and other.account == address.account:
                return replace(address, password=other.password)
    usual = "PGPASSWORD" if address.dialect == "postgres" else "MYSQL_PWD"
    return replace(address, password=variables.get(usual, ""))


def is_at(item: object, location: str | None) -> bool:
    """Whether it is the URL that a run stored as `location`."""
    with suppress(DataError):
        if is_spark_url(item):
            return spark.address_of(str(item)).location == location
        return is_database_url(item) and address_of(str(item)).location == location
    return False


def without_passwords(text: str) -> str:
    """For any text that may hold URLs, such as a cell's code."""
    return _PASSWORD_IN_TEXT.sub(r"\1\2***", spark.without_tokens(text))


def without_secrets(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        for spelling in (secret, quote(secret, safe="")):
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", text)
    return text
