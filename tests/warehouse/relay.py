"""Stands between Assay and a server on loopback, so that a test can cut the line or make it fall silent."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, server_port):
        self.silent, self._server_port, self._links = False, server_port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def drop_links(self):
        while self._links:
            _close(self._links.pop())

    def stop(self):
        _close(self._listener)
        self.drop_links()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self._server_port))
                self._links += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.silent:
                    sink.sendall(data)


def _close(link):
    """Closing alone would not wake a thread that is waiting on it."""
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
    link.close()
