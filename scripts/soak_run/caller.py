"""A client that repeats each request until it is acknowledged."""

import json
import random
import time
import uuid
from collections.abc import Sequence
from typing import Any

from rig import Connection

PATIENCE_SECONDS = 60


class Caller:
    """It stays with one node until that fails, and then tries the next with the same idempotency key."""

    def __init__(self, connections: Sequence[Connection], retried_statuses: Sequence[int] = ()) -> None:
        self.connections = connections
        self.retried_statuses = retried_statuses
        self.current = 0
        self.retries = 0

    @classmethod
    def of_cluster(cls, ports: Sequence[int]) -> "Caller":
        """A node of a cluster may be frozen, or answer 503 while it is without its database."""
        return cls([Connection(port, timeout=2) for port in ports], retried_statuses=[503])

    def choose_node(self) -> None:
        self.current = random.randrange(len(self.connections))

    def insist(self, method: str, path: str, body: object = None) -> Any:
        headers = {"idempotency-key": uuid.uuid4().hex} if method == "POST" else {}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                status, text = self.connections[self.current].exchange(method, path, body, headers)
            except OSError as error:
                failure = str(error)
            else:
                if status < 300:
                    return json.loads(text)
                failure = f"{status} {text.decode()}"
                if status not in self.retried_statuses:
                    raise SystemExit(f"{method} {path} was answered {failure}")
            if time.monotonic() > deadline:
                raise SystemExit(f"{method} {path} kept failing for {PATIENCE_SECONDS} s, at last with: {failure}")
            self.retries += 1
            self.current = (self.current + 1) % len(self.connections)
            time.sleep(0.02)
