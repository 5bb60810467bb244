"""A Spark Connect URL, and the part of it that may be shown and stored."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote

from agentgraph_lab.errors import DataError
from agentgraph_lab.settings import environment

_URL = re.compile(
    r"sc://(?P<host>[\w.-]+|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?"
    r"(?:/(?P<database>[\w.%-]*)/?)?(?P<options>(?:;[\w.-]+=[^;]*)*);?",
    re.IGNORECASE,
)
# The client sends any other option as a header, which is how proxies are signed in to.
_PUBLIC = re.compile(r"use_ssl|user_id|user_agent|session_id|grpc_keepalive_\w+")
_DEFAULT_PORT = 15002


@dataclass(frozen=True)
class Address:
    """`database` is empty, a name, or a catalogue and a name."""

    server: str
    database: tuple[str, ...]
    options: Mapping[str, str]
    secrets: Mapping[str, str] = field(repr=False)

    @property
    def hidden(self) -> list[str]:
        return [secret for secret in self.secrets.values() if secret]

    @property
    def location(self) -> str:
        path = ".".join(quote(part, "") for part in self.database)
        options = "".join(f";{key}={quote(value, '')}" for key, value in self.options.items())
        return f"sc://{self.server}/{path}{options}".removesuffix("/")


def address_of(url: str) -> Address:
    """One with no token takes that of SPARK_REMOTE, if it names the same server."""
    address = _parsed(url)
    if address is None:
        raise DataError(
            "A Spark URL is sc://HOST:PORT, then /DATABASE and ;OPTION=VALUE if need be."
        )
    own = _parsed(environment().get("SPARK_REMOTE") or "")
    if own and own.server == address.server and not address.secrets:
        options = {**address.options, **{k: v for k, v in own.options.items() if k == "use_ssl"}}
        return replace(address, options=options, secrets=own.secrets)
    return address


def has_token(url: str) -> bool:
    address = _parsed(url)
    return address is None or bool(address.secrets)


def _parsed(url: str) -> Address | None:
    parts = _URL.fullmatch(url.strip())
    if parts is None or int(parts["port"] or 0) > 65_535:
        return None
    pairs = (option.partition("=") for option in parts["options"].split(";")[1:])
    options = {key.lower(): unquote(value) for key, _, value in pairs}
    return Address(
        f"{parts['host'].lower()}:{parts['port'] or _DEFAULT_PORT}",
        tuple(unquote(part) for part in (parts["database"] or "").split(".") if part),
        {key: value for key, value in options.items() if _PUBLIC.fullmatch(key)},
        {key: value for key, value in options.items() if not _PUBLIC.fullmatch(key)},
    )
