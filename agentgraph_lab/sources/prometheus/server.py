"""A Prometheus server: where it is, how to sign in, and what its replies mean."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

from agentgraph_lab.errors import ConnectionLost, DataError, QueryError
from agentgraph_lab.settings import environment
from agentgraph_lab.sources.watchdog import run_remotely

_CONNECT_SECONDS = 10
# Ours comes first, with its own message. The server's is for when we are gone.
_SERVER_GRACE_SECONDS = 2
_LABEL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SECRET = re.compile(r"(?i)token|passw|pwd|secret|key|auth|sig")
_FORM = "A Prometheus URL is http://HOST:PORT, with ?LABEL=VALUE after it to narrow the series."
_NO_DOWNLOAD = (
    "A URL is only ever read as Prometheus. If this is a download or a web page, load it with "
    "pd.read_csv or pd.read_html, and pass the DataFrame."
)
# The pages of the server's own interface, whose address is what a browser shows.
_PAGE = re.compile(r"/(?:api/v1(?:/query|/query_range)?|graph|query|alerts|targets)$")
_OF_A_PAGE = re.compile(r"g\d+\..*|query|start|end|step|time|search")
_SETTINGS = "Set PROMETHEUS_URL, with PROMETHEUS_TOKEN or PROMETHEUS_USER and PROMETHEUS_PASSWORD."


def is_prometheus(item: object) -> bool:
    """Whether it is an HTTP address that does not end like the name of a file."""
    if not isinstance(item, str) or not re.match(r"(?i)\s*https?://", item):
        return False
    return not re.search(r"://[^/]*/[^?#]*\.[A-Za-z]\w{0,7}(?:[?#]|$)", item.strip())


@dataclass(frozen=True)
class Reply:
    data: Any
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Server:
    """`labels` narrow every query. `secrets` are struck from whatever the server says."""

    base: str
    labels: tuple[tuple[str, str], ...] = ()
    authorization: str | None = field(default=None, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def location(self) -> str:
        return f"{self.base}?{urlencode(self.labels)}" if self.labels else self.base

    def get(
        self, path: str, params: Mapping[str, Any], seconds: float, cancel: Event | None = None
    ) -> Reply:
        import httpx

        headers = {"Authorization": self.authorization} if self.authorization else {}
        patience = seconds + _SERVER_GRACE_SECONDS
        if path == "query_range":
            params = {**params, "timeout": f"{patience:.0f}s"}
        timeout = httpx.Timeout(patience, connect=_CONNECT_SECONDS)
        url, is_plain = f"{self.base}/api/v1/{path}", self.base.startswith("http:")
        # Loading the certificates takes longer than most queries.
        with httpx.Client(headers=headers, timeout=timeout, verify=not is_plain) as client:
            try:
                response = run_remotely(
                    lambda: client.get(url, params=params), client.close, seconds, cancel
                )
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise ConnectionLost(
                    f"Prometheus at {self.base} does not answer ({type(error).__name__}). "
                    "Check that it is running."
                ) from None
        try:
            body = response.json()
        except ValueError:
            body = None
        return self._reply(response.status_code, body if isinstance(body, dict) else {})

    def _reply(self, status: int, body: Mapping[str, Any]) -> Reply:
        if status in (401, 403):
            sent = "The credentials that were sent are not accepted."
            remedy = sent if self.authorization else f"No credentials were sent. {_SETTINGS}"
            raise DataError(f"{self.base} refused access ({status}). {remedy}")
        if body.get("status") == "success" and "data" in body:
            return Reply(body["data"], tuple(map(self._struck, body.get("warnings") or ())))
        if body.get("status") == "error" and "errorType" in body:
            problem = self._struck(f"{body.get('errorType')}: {body.get('error')}")
            raise QueryError(f"Prometheus could not run the query. {problem}")
        if status >= 500 or status == 429:
            raise ConnectionLost(f"Prometheus at {self.base} is not available (HTTP {status}).")
        raise self.not_prometheus(status)

    def not_prometheus(self, status: int = 200) -> DataError:
        moved = ", a redirect, as to https or to a sign-in page" if 300 <= status < 400 else ""
        return DataError(
            f"{self.base} does not answer as Prometheus does (HTTP {status}{moved}). "
            "For Prometheus, give the address that /api/v1 follows."
        )

    def _struck(self, text: object) -> str:
        shown = str(text)
        for secret in filter(None, self.secrets):
            shown = shown.replace(secret, "***")
        return shown[:600]


def on_opening(error: Exception) -> DataError:
    """Until a server has answered as Prometheus, the URL may have been meant as anything."""
    return DataError(f"{error} {_NO_DOWNLOAD}")


def server_of(url: str) -> Server:
    """The credentials in the settings go only to the server in PROMETHEUS_URL."""
    parts, settings = _parts(url), environment()
    path, is_page = _PAGE.subn("", parts.path.rstrip("/"))
    labels = tuple(
        p for p in parse_qsl(parts.query) if not (is_page and _OF_A_PAGE.fullmatch(p[0]))
    )
    if any(_SECRET.search(name) for name, _ in labels):
        raise DataError(f"{_FORM} Credentials do not go there. {_SETTINGS} {_NO_DOWNLOAD}")
    if not all(_LABEL.fullmatch(name) for name, _ in labels):
        raise DataError(f"{_FORM} {_NO_DOWNLOAD}")
    user, password, token = unquote(parts.username or ""), unquote(parts.password or ""), ""
    own = _parts(settings["PROMETHEUS_URL"]) if settings.get("PROMETHEUS_URL") else None
    if not password and own and _place(own) == _place(parts):
        user = user or unquote(own.username or "") or settings.get("PROMETHEUS_USER", "")
        password = unquote(own.password or "") or settings.get("PROMETHEUS_PASSWORD", "")
        token = settings.get("PROMETHEUS_TOKEN", "")
    if not (token.isascii() and token.isprintable()):
        raise DataError("PROMETHEUS_TOKEN has characters that no token has. Set it again.")
    basic = base64.b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
    authorization = f"Bearer {token}" if token else f"Basic {basic}" if basic else None
    base = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
    return Server(base, labels, authorization, (token, basic, password))


def has_credentials(url: str) -> bool:
    return "@" in url


def _parts(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        # An @ further on means that a / or ? in a password was not escaped.
        if parts.hostname and parts.port != 0 and url.count("@") == parts.netloc.count("@"):
            return parts
    except ValueError:
        pass
    raise DataError(f"{_FORM} In a password, write / ? and # as %2F %3F and %23. {_NO_DOWNLOAD}")


def _place(parts: SplitResult) -> tuple[str, str, int | None]:
    return parts.scheme, (parts.hostname or "").replace("localhost", "127.0.0.1"), parts.port
