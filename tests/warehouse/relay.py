"""Stands between Assay and a server on loopback, so that a test can cut the line or make it fall silent."""

import socket
import threading
from concurrent.futures import Future
from contextlib import suppress


class Line:
    """One link. Once it holds a message, nothing more passes along it, not even one end's closing."""

    def __init__(self, near, far):
        self.near, self.far, self.held, self.answered = near, far, None, threading.Event()

    def deliver(self):
        """The server gets the held message and acts on it. Its answer is lost."""
        self.far.sendall(self.held)
        assert self.answered.wait(30)

    def cut_client_off(self):
        _close(self.near)

    def cut(self):
        # The server's end first, so that it is already letting go when the client notices.
        _close(self.far)
        _close(self.near)


class Relay:
    def __init__(self, server_port):
        # While it is `down`, it hangs up on each new link.
        self.silent, self.down = False, False
        self._server_port, self._lines, self._watched = server_port, [], {}
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def hold(self, words):
        """Holds back the next message to the server that has these bytes in it. Gives a future of its line."""
        self._watched[words] = held = Future()
        return held

    def drop_links(self):
        while self._lines:
            self._lines.pop().cut()

    def stop(self):
        _close(self._listener)
        self.drop_links()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self.down:
                    _close(near)
                    continue
                line = Line(near, socket.create_connection(("127.0.0.1", self._server_port)))
                self._lines.append(line)
                for carry in (self._carry_out, self._carry_back):
                    threading.Thread(target=carry, args=[line], daemon=True).start()

    def _carry_out(self, line):
        with suppress(OSError):
            while data := line.near.recv(65536):
                if words := next((each for each in list(self._watched) if each in data), None):
                    line.held = data
                    self._watched.pop(words).set_result(line)
                    return
                if not self.silent:
                    line.far.sendall(data)
        _close(line.far)

    def _carry_back(self, line):
        with suppress(OSError):
            while data := line.far.recv(65536):
                if line.held:
                    line.answered.set()
                elif not self.silent:
                    line.near.sendall(data)


def _close(link):
    """Closing alone would not wake a thread that is waiting on it."""
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
    link.close()
