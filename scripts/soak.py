"""Mixed load against a faulty simulator while the gateway is killed again and again; then an audit of the log."""

import argparse
import itertools
import random
import signal
import sqlite3
import statistics
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from rig import Connection, Rig, Server, check, token, until

SUBSCRIBERS = 600
FAULTS: list[dict[str, object]] = [
    {"reason": "TooManyRequests", "chance": 0.02},
    {"reason": "InternalServerError", "chance": 0.01},
    {"reason": "BadTopic", "chance": 0.005},
    {"reason": "Shutdown", "chance": 0.0005},
    {"action": "stall", "seconds": 2, "chance": 0.002},
    {"action": "refuse_stream", "chance": 0.01},
    {"action": "goaway", "chance": 0.0005},
    {"action": "disconnect", "chance": 0.0005},
]


class Load:
    """Callers that repeat each request, under its idempotency key, until it is acknowledged."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.is_over = threading.Event()
        self.serials = itertools.count()
        self.recipients: dict[str, int] = {}  # by acknowledged notification
        self.registered: set[str] = set()
        self.accepted_by_simulator: set[str] = set()

    def repeat(self, step: Callable[[Connection], None], pause: float) -> None:
        connection = Connection(self.rig.port)
        while not self.is_over.wait(pause):
            step(connection)

    def insist(self, connection: Connection, path: str, body: object) -> str:
        key = str(next(self.serials))
        for _ in range(3000):
            try:
                return str(connection.call("POST", path, body, idempotency_key=key)["id"])
            except OSError:
                time.sleep(0.02)
        raise SystemExit("The gateway did not come back.")

    def send_one(self, connection: Connection) -> None:
        number = random.randrange(SUBSCRIBERS)
        to = random.choice([{"users": [f"u{number}"]}, {"tokens": [token(10**9 + number)]}])
        self.recipients[self.insist(connection, "notifications", {"to": to, "body": "One"})] = 1

    def fan_out(self, connection: Connection) -> None:
        body = {"to": {"topics": ["news"]}, "body": "Many"}
        self.recipients[self.insist(connection, "notifications", body)] = SUBSCRIBERS

    def register(self, connection: Connection) -> None:
        written = token(10**6 + next(self.serials))
        self.insist(connection, "devices", {"token": written, "user": "visitor"})
        self.registered.add(written)

    def read_inbox(self) -> None:
        """To call before the simulator's 10,000 places have filled again."""
        pushes = self.rig.to_simulator().call("GET", "/simulator/pushes")["items"]
        self.accepted_by_simulator |= {push["headers"]["apns-id"] for push in pushes if push["status"] == 200}


def check_flat(gateway: Server, seconds: float) -> None:
    samples = []
    for _ in range(60):
        time.sleep(seconds / 60)
        samples.append((gateway.heap_mib(), gateway.descriptors()))
    (heap, descriptors), (later_heap, later_descriptors) = (
        [statistics.median(column) for column in zip(*part, strict=True)] for part in (samples[20:40], samples[40:])
    )
    # SQLite's page cache may still be filling, at the pace at which the file grows.
    check(later_heap <= heap + 8, f"the heap went from {heap:.0f} to {later_heap:.0f} MiB in a life of {seconds:.0f} s")
    check(later_descriptors <= descriptors + 2, f"descriptors went from {descriptors:.0f} to {later_descriptors:.0f}")


def audit(load: Load, gateway: Connection) -> None:
    notifications = {item["id"]: item for item in gateway.items("notifications")}
    check(notifications.keys() == load.recipients.keys(), f"the {len(notifications)} acknowledged are all, and only")
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    reached, accepted = Counter[tuple[str, str]](), set()
    for delivery in gateway.items("deliveries"):
        outcomes[delivery["notification_id"]].update([delivery["status"], "total"])
        reached[delivery["notification_id"], delivery["token"]] += 1
        if delivery["status"] == "accepted":
            accepted.add(delivery["provider_id"])
    is_whole = all(outcomes[name]["total"] == count for name, count in load.recipients.items())
    check(is_whole and max(reached.values()) == 1, f"each of {len(reached)} recipients has one outcome")
    check(
        all(+Counter(item["counts"]) == outcomes[name] for name, item in notifications.items()), "counts equal the log"
    )
    check(accepted <= load.accepted_by_simulator, f"the simulator took each of the {len(accepted)} logged as accepted")
    devices = {device["token"] for device in gateway.items("devices?user=visitor")}
    check(devices == load.registered, f"{len(devices)} registrations were kept")


def soak(rig: Rig, seconds: float, kills: int) -> None:
    load, connection = Load(rig), Connection(rig.port)
    with rig.gateway():
        for number in range(SUBSCRIBERS):
            connection.call("POST", "devices", {"token": token(number), "user": f"u{number}", "topics": ["news"]})
    for fault in FAULTS:
        rig.to_simulator().call("POST", "/simulator/rules", fault)

    steps = [(load.send_one, 0.01)] * 4 + [(load.fan_out, 2), (load.register, 0.05), (lambda _: load.read_inbox(), 3)]
    with ThreadPoolExecutor(len(steps)) as pool:
        callers = [pool.submit(load.repeat, *step) for step in steps]
        try:
            for _ in range(kills):
                with rig.gateway() as gateway:
                    time.sleep(random.uniform(0.2, 1.8) * seconds * 0.7 / kills)
                    if gateway.process.poll() is not None:
                        raise SystemExit("The gateway died by itself.")
            with rig.gateway() as gateway:
                check_flat(gateway, seconds * 0.3)
                load.is_over.set()
                for caller in callers:
                    caller.result()
                connection = Connection(rig.port)
                until("the queue to empty", lambda: not any(connection.items("notifications?status=sending")), pause=1)
                load.read_inbox()
                audit(load, connection)
                check(gateway.stop(signal.SIGTERM) == 0, f"it stopped cleanly, after {kills} kills")
        finally:
            load.is_over.set()
    with closing(sqlite3.connect(rig.folder / "martlet.db")) as database:
        check(database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], "integrity_check is clean")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--kills", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        retry = {"initial": "50ms", "max": "500ms", "server_error": "200ms"}
        rig = Rig(Path(folder), apns={"request_timeout": "1s"}, retry=retry)
        with rig.simulator():
            soak(rig, options.seconds, options.kills)


if __name__ == "__main__":
    main()
