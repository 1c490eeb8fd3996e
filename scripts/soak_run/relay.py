"""A TCP relay on loopback whose open connections can be made to fall silent."""

import socket
import threading
from contextlib import suppress
from typing import Self

ABANDONED_SECONDS = 30
"""How long the server is left with a silent connection that the client has given up. It is twice a node's lease."""


class Link:
    """One relayed connection. Once it is silent, neither end gets the other's bytes, or hears that it has closed."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.client = client
        self.server = server
        self.is_silent = False
        self.is_over = threading.Event()
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=self.run, daemon=True).start()

    def run(self) -> None:
        answers = threading.Thread(target=self.forward, args=(self.server, self.client), daemon=True)
        answers.start()
        self.forward(self.client, self.server)
        self.is_over.wait(ABANDONED_SECONDS)
        self.hang_up()
        answers.join()
        self.client.close()
        self.server.close()

    def forward(self, source: socket.socket, destination: socket.socket) -> None:
        # A reset is how a killed node or an ended session hangs up.
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.is_silent:
                    destination.sendall(data)
        if not self.is_silent:
            self.hang_up()

    def hang_up(self) -> None:
        self.is_over.set()
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Relay:
    """The kernel goes on acknowledging what is sent to a silent link, so TCP's own time-outs never notice one."""

    def __init__(self, server_port: int) -> None:
        self.server_port = server_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = int(self.listener.getsockname()[1])
        self.links: list[Link] = []
        self.acceptor = threading.Thread(target=self.accept, daemon=True)
        self.acceptor.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.acceptor.join()
        self.listener.close()
        for link in self.links:
            link.hang_up()

    def accept(self) -> None:
        while True:
            try:
                client, _ = self.listener.accept()
            except OSError:
                return  # The relay is closing.
            try:
                self.links.append(Link(client, socket.create_connection(("127.0.0.1", self.server_port))))
            except OSError:
                client.close()

    def silence(self) -> None:
        """Silences the open connections for good. Later ones work."""
        for link in self.links:
            link.is_silent = True
