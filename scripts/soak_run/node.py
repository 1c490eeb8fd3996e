"""One gateway of a cluster, and the ways in which it can be made to fail."""

import signal
import time
from typing import Self
from urllib.parse import urlsplit

from rig import Rig, Server, free_port

from soak_run.faults import Fault, Kind
from soak_run.relay import Relay


class Node:
    """It reaches the database through a relay of its own, and keeps its port from one life to the next."""

    def __init__(self, rig: Rig, name: str, database: str) -> None:
        url = urlsplit(database)
        self.rig = rig
        self.name = name
        self.log = rig.folder / f"{name}.log"
        self.relay = Relay(url.port or 5432)
        self.port = free_port()
        user, separator, _ = url.netloc.rpartition("@")
        self.database = url._replace(netloc=f"{user}{separator}127.0.0.1:{self.relay.port}").geturl()
        self.server = self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.relay:
            self.server.stop(signal.SIGKILL)

    def start(self) -> Server:
        return self.rig.gateway_at(self.port, self.log, database=self.database)

    def suffer(self, fault: Fault) -> None:
        """Returns when the process is running again. It may not have recovered by then."""
        if self.server.process.poll() is not None:
            raise SystemExit(f"{self.name} died by itself.")
        match fault.kind:
            case Kind.KILL:
                self.server.stop(signal.SIGKILL)
                time.sleep(fault.seconds)
                self.server = self.start()
            case Kind.FREEZE | Kind.LONG_FREEZE:
                self.server.process.send_signal(signal.SIGSTOP)
                time.sleep(fault.seconds)
                self.server.process.send_signal(signal.SIGCONT)
            case Kind.SILENCE:
                self.relay.silence()
