"""A relay on loopback in front of a test's own server, which can drop its connections."""

import socket
from contextlib import suppress
from threading import Thread
from urllib.parse import urlsplit


class FaultyLine:
    """`drops` is asked about all that a client sends. `url` reaches the server through here."""

    def __init__(self, url):
        self.drops = lambda sent: False
        self._port, self._open = urlsplit(url).port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.url += "?sslmode=disable" if url.startswith("postgres") else "?ssl_mode=disabled"
        Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _end(self._listener, *self._open)

    def cut(self):
        _end(*self._open)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._port))
                self._open += [client, server]
                for ends in ((client, server, True), (server, client, False)):
                    ends[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, sender, receiver, from_client):
        with suppress(OSError):
            while (sent := sender.recv(65_536)) and not (from_client and self.drops(sent)):
                receiver.sendall(sent)
        _end(sender, receiver)


def _end(*sockets):
    for one in sockets:
        with suppress(OSError):
            one.shutdown(socket.SHUT_RDWR)
        one.close()
