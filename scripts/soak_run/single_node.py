"""The soak run of one gateway on SQLite, which loses its power again and again, on a disk that fills up and fails."""

import bisect
import random
import signal
import sqlite3
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from rig import Connection, Rig, Server, check, until

from soak_run.audit import audit, wait_for_the_end
from soak_run.caller import Caller
from soak_run.disk import Disk
from soak_run.inbox import Inbox, unix_time
from soak_run.leaks import check_flat
from soak_run.load import Load, Step

BUSY_SECONDS = 0.05
"""A gateway counts as sending for this long after one of its pushes has arrived."""

BLIND_KILL_EVERY = 5
"""These kills do not wait for a push, so that some land in a restart's recovery, or between two pushes."""

KILLS_PER_REPORT = 100

DISK_FAULTS = {1: "failing", 3: "full"}
"""By the number of a life, of every ten."""


def soak(rig: Rig, kills: int, life_seconds: float, calm_seconds: float) -> None:
    """The gateway serves for `life_seconds` on average before each kill, and for `calm_seconds` after the last."""
    load = Load(rig)
    disk = Disk(rig.folder)
    rig.environment = disk.environment
    with rig.gateway():
        load.prepare(Connection(rig.port))
    disk.cut_power()

    steps: list[Step] = [(load.send_one, 0.02)] * 4
    steps += load.common_steps()
    with ExitStack() as last_life:
        with load.running(steps, lambda: Caller([Connection(rig.port)], retried_statuses=[503])):
            kill_times = kill_repeatedly(load, disk, kills, life_seconds)
            gateway = last_life.enter_context(rig.gateway())
            if not load.is_over.is_set():
                check_flat([gateway], calm_seconds)
        connection = Connection(rig.port)
        wait_for_the_end(load, connection)
        audit(load, connection)
        check_kills_met_work(kill_times, load.inbox)
        check(len(+disk.faults) == 3, f"the disk had each of its faults: {dict(disk.faults)}")
        check(gateway.stop(signal.SIGTERM) == 0, f"it stopped cleanly, after {len(kill_times)} kills")
    with closing(sqlite3.connect(rig.folder / "martlet.db")) as database:
        check(database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], "integrity_check is clean")


def kill_repeatedly(load: Load, disk: Disk, kills: int, life_seconds: float) -> list[float]:
    """Returns the time of each kill. It stops early if a caller fails."""
    began = time.monotonic()
    simulator = load.rig.to_simulator()
    times: list[float] = []
    while len(times) < kills and not load.is_over.is_set():
        with load.rig.gateway() as gateway:
            time.sleep(random.uniform(0.1, 1.9) * life_seconds)
            if fault := DISK_FAULTS.get(len(times) % 10):
                disk.misbehave(fault, 0.5)
            if len(times) % BLIND_KILL_EVERY != BLIND_KILL_EVERY - 1:
                wait_for_a_push(load, simulator, gateway)
            else:
                # Few kills would fall between a write and its sync by chance.
                disk.misbehave("failing", 0.05)
            if gateway.process.poll() is not None:
                raise SystemExit("The gateway died by itself.")
            times.append(time.time())
        disk.cut_power()
        if len(times) % KILLS_PER_REPORT == 0 or len(times) == kills:
            print(f"{time.monotonic() - began:5.1f} s: {len(times)} kills", flush=True)
    return times


def wait_for_a_push(load: Load, simulator: Connection, gateway: Server) -> None:
    """Returns as soon as a push arrives, or none can come any more."""
    began = time.time()

    def is_over() -> bool:
        latest = simulator.call("GET", "/simulator/pushes?limit=1")["items"]
        has_arrived = any(unix_time(push["received_at"]) >= began for push in latest)
        return has_arrived or load.is_over.is_set() or gateway.process.poll() is not None

    until("a restarted gateway to send", is_over, pause=0.003)


def check_kills_met_work(kill_times: Sequence[float], inbox: Inbox) -> None:
    """Killing an idle gateway proves nothing."""
    arrivals = sorted(arrival.time for attempts in inbox.arrivals.values() for arrival in attempts)
    busy = sum(bisect.bisect(arrivals, kill) > bisect.bisect(arrivals, kill - BUSY_SECONDS) for kill in kill_times)
    check(
        busy >= len(kill_times) / 2,
        f"{busy} of {len(kill_times)} kills came within {BUSY_SECONDS * 1000:.0f} ms of a push (half must)",
    )
