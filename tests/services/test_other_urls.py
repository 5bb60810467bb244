"""A URL that is not Prometheus gets told what to do instead."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from agentgraph_lab import DataError
from agentgraph_lab.sources import open_source

REPLIES = {
    "page": (200, "<html>Sales</html>"),
    "export": (200, "a,b\n1,2\n"),
    "api": (200, '{"status": "success", "data": [{"a": 1}]}'),
    "broken": (400, '{"status": "error"}'),
    "private": (403, ""),
    "moved": (302, ""),
    "busy": (503, ""),
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        status, text = REPLIES.get(self.path.split("/")[1], (404, ""))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    "path", [*REPLIES, "missing", "export?token=s3cret", "export?file-id=s3cret", "@ann/sales"]
)
def test_the_message_says_how_to_load_it(site, path):
    with pytest.raises(DataError, match=r"pd\.read_csv") as caught:
        open_source(f"{site}/{path}")
    assert "s3cret" not in str(caught.value) and "None" not in str(caught.value)
