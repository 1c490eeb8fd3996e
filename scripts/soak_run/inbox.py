"""Everything that reached the simulator, which itself keeps only the latest pushes."""

import sys
from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

from rig import Connection

READ_SIZES = (500, 2000, 10_000)
"""The last is all that the simulator keeps."""


class Push(NamedTuple):
    """One notification for one device. The body tells which notification, since no two have the same."""

    body: str
    token: str


class Arrival(NamedTuple):
    """One attempt at a push, and the simulator's answer."""

    time: float
    status: int
    apns_id: str | None

    @property
    def is_accepted(self) -> bool:
        return self.status < 300


class Inbox:
    def __init__(self, simulator: Connection) -> None:
        self.simulator = simulator
        self.arrivals: dict[Push, list[Arrival]] = defaultdict(list)
        self.read_until = 0.0

    def read(self) -> None:
        """Adds what has arrived since the last call. Ends the script if the simulator has already dropped some."""
        for size in READ_SIZES:
            items = self.simulator.call("GET", f"/simulator/pushes?limit={size}")["items"]
            if len(items) < size or unix_time(items[-1]["received_at"]) < self.read_until:
                break
        else:
            raise SystemExit("The simulator's inbox overflowed between two readings, so no audit is possible.")
        for item in reversed(items):
            arrival = Arrival(unix_time(item["received_at"]), item["status"], item["headers"].get("apns-id"))
            if arrival.time < self.read_until:
                continue
            self.read_until = arrival.time
            attempts = self.arrivals[Push(sys.intern(body_of(item)), sys.intern(item["token"]))]
            if arrival not in attempts:
                attempts.append(arrival)

    def attempts(self, push: Push) -> list[Arrival]:
        return self.arrivals.get(push, [])


def body_of(item: Any) -> str:
    match item["payload"]:
        case (
            {"aps": {"alert": {"body": str(body)}}}
            | {"message": {"notification": {"body": str(body)}}}
            | {"notification": {"body": str(body)}}
        ):
            return body
    raise SystemExit(f"A push arrived without its body: {item}")


def unix_time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
