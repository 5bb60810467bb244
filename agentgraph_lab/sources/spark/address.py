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
_URL_IN_TEXT = re.compile(r"""\bsc://[^\s'"]+""", re.IGNORECASE)
# A value that is only a variable, as ${TOKEN} or {token}, is no secret.
_OPTION_IN_TEXT = re.compile(r"([;?&]([\w.-]+)=)(?!\$?\{\w+\}(?:;|$))[^;]+")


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


def storable_url(item: object) -> str:
    """For a workspace, which may name a secret only by a variable."""
    if isinstance(item, str) and without_tokens(item) == item:
        return item
    raise DataError(
        "A workspace keeps no Spark session, DataFrame or token. Give a URL, with a variable for "
        "any token: 'sc://HOST:PORT/DATABASE;token=${SPARK_TOKEN}'."
    )


def without_tokens(text: str) -> str:
    """For any text that may hold URLs, such as a cell's code."""

    def masked(option: re.Match[str]) -> str:
        return option[0] if _PUBLIC.fullmatch(option[2].lower()) else f"{option[1]}***"

    return _URL_IN_TEXT.sub(lambda url: _OPTION_IN_TEXT.sub(masked, url[0]), text)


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
