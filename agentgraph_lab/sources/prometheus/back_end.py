"""Prometheus's URLs, as a kind of data."""

from agentgraph_lab.errors import InputError
from agentgraph_lab.sources.back_end import BackEnd
from agentgraph_lab.sources.database.address import without_passwords
from agentgraph_lab.sources.prometheus.server import has_credentials, is_prometheus, server_of
from agentgraph_lab.sources.telemetry import open_telemetry


def _place(url: str) -> str:
    return server_of(url).base


def _storable(url: str) -> str:
    # With a variable in it, a URL cannot be parsed yet.
    if without_passwords(url) != url if "${" in url else has_credentials(url):
        raise InputError("A workspace keeps no password. Give ${PROMETHEUS_URL}, and set that.")
    return url


PROMETHEUS = BackEnd(
    "metrics", is_prometheus, open_telemetry, _place, _storable, stands_alone=False
)
