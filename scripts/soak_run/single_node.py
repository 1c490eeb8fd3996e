"""The soak run of one gateway on SQLite, which is killed again and again."""

import random
import signal
import sqlite3
import time
from contextlib import ExitStack, closing

from rig import Connection, Rig, check

from soak_run.audit import audit, wait_for_the_end
from soak_run.caller import Caller
from soak_run.leaks import check_flat
from soak_run.load import Load, Step


def soak(rig: Rig, seconds: float, kills: int) -> None:
    load = Load(rig)
    with rig.gateway():
        load.prepare(Connection(rig.port))

    steps: list[Step] = [(load.send_one, 0.01)] * 4
    steps += [(load.fan_out, 2), (load.register, 0.05), (lambda _: load.read_inbox(), 3)]
    with ExitStack() as last_life:
        with load.running(steps, lambda: Caller([Connection(rig.port)])):
            for _ in range(kills):
                with rig.gateway() as gateway:
                    time.sleep(random.uniform(0.2, 1.8) * seconds * 0.7 / kills)
                    if gateway.process.poll() is not None:
                        raise SystemExit("The gateway died by itself.")
            gateway = last_life.enter_context(rig.gateway())
            check_flat([gateway], seconds * 0.3)
        connection = Connection(rig.port)
        wait_for_the_end(load, connection)
        audit(load, connection)
        check(gateway.stop(signal.SIGTERM) == 0, f"it stopped cleanly, after {kills} kills")
    with closing(sqlite3.connect(rig.folder / "martlet.db")) as database:
        check(database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], "integrity_check is clean")
