"""Whether a session's server is still there."""

from typing import Any

from agentgraph_lab.sources.spark import failures
from agentgraph_lab.sources.spark.objects import is_classic

_RECONNECT_SECONDS = 3
_TLS = "TLS failed; with a token, the client uses it for every host but localhost"
_CAUSES = {"refused": "connection refused", "resol": "unknown host", "ssl": _TLS, "tls": _TLS}


def probe(session: Any, title: str, seconds: float) -> None:
    """PySpark retries for ten minutes, so its channel is asked directly. Any reply will do."""
    if is_classic(session):
        if session.sparkContext._jsc is None:
            raise failures.session_ended(title)
        return
    if session.is_stopped:
        raise failures.session_ended(title)
    channel = getattr(session.client, "_channel", None)
    if channel is None:
        return
    status, details = _ask(channel, timeout=seconds)
    if status == "DEADLINE_EXCEEDED":
        raise failures.silent(title, f"no reply in {seconds:g} seconds")
    if status == "UNAVAILABLE":
        status, _ = _ask(channel, timeout=_RECONNECT_SECONDS, wait_for_ready=True)
        if status in ("UNAVAILABLE", "DEADLINE_EXCEEDED"):
            causes = (cause for sign, cause in _CAUSES.items() if sign in details.lower())
            raise failures.silent(title, next(causes, "no connection"))


def _ask(channel: Any, **options: Any) -> tuple[str, str]:
    from grpc import RpcError

    try:
        channel.unary_unary("/grpc.health.v1.Health/Check")(b"", **options)
    except RpcError as error:
        return error.code().name, error.details() or ""
    return "OK", ""
