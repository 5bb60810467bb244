import socket
import threading
from contextlib import suppress

import pytest
import spark_server


@pytest.fixture(scope="session")
def server():
    return spark_server.shared()


@pytest.fixture
def spark(server):
    """A session as a user would have one."""
    session = server.session()
    yield session
    session.stop()


class Relay:
    """Stands between client and server, to count what passes and to break the connection."""

    def __init__(self, port):
        self._target, self._open = ("127.0.0.1", port), []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"sc://127.0.0.1:{self._listener.getsockname()[1]}"
        self.returned, self.is_down, self.cut_at = 0, False, None
        threading.Thread(target=self._accept, daemon=True).start()

    def session(self):
        return spark_server.Spark(self._listener.getsockname()[1], None).session()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.is_down:
                    client.close()
                    continue
                server = socket.create_connection(self._target)
                self._open += [client, server]
                for ends in ((client, server, False), (server, client, True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, start, end, is_reply):
        with suppress(OSError):
            while data := start.recv(65536):
                if self.cut_at and self.cut_at in data and not is_reply:
                    self.cut_at = None
                    self.cut()
                self.returned += len(data) * is_reply
                end.sendall(data)

    def cut(self):
        ends, self._open = self._open, []
        for end in ends:
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()


@pytest.fixture
def relay(server):
    relay = Relay(server.port)
    yield relay
    relay.close()
