"""check_upgrade.py COMMIT: today's binary must open that commit's database whole, finish its work, and keep its API."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rig import Connection, Rig, check, token, until

LISTS = ("devices", "deliveries?status=accepted", "notifications?status=done", "schedules")
PROSE = {"description", "summary", "example", "title", "version", "tags", "operationId"}


def build(commit: str, folder: Path) -> Path:
    source = subprocess.check_output(["git", "archive", commit])
    subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
    subprocess.run(["make", "-C", folder, "build"], check=True, stdout=subprocess.DEVNULL)
    return folder / ".build/release/martlet"


def losses(old: Any, new: Any, path: str = "", ignored: set[str] | None = None) -> Iterator[str]:
    """What `old` has and `new` lacks or has changed. Additions are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() - (set() if path.endswith("/properties") else ignored or set()):
            yield from losses(old[name], new[name], f"{path}/{name}", ignored) if name in new else [f"{path}/{name}"]
    elif isinstance(old, list) and isinstance(new, list):
        for index, item in enumerate(old):
            if all(any(losses(item, other, path, ignored)) for other in new):
                yield f"{path}/{index}"
    elif old != new:
        yield path or "/"


def fill(rig: Rig, gateway: Connection) -> list[str]:
    """Returns the notifications that are left unfinished."""
    for number in range(300):
        device = {"token": token(number), "user": f"zoë{number}", "topics": ["news"], "tags": {"n": str(number)}}
        gateway.call("POST", "devices", device)
    push = {"to": {"topics": ["news"]}, "body": "Hi", "label": "before"}
    gateway.call("POST", "notifications?wait=30", push, idempotency_key="kept")
    gateway.call("POST", "devices/sign_out", {"token": token(1)})
    gateway.call("POST", "schedules", {"cron": "@yearly", "notification": push})
    rig.to_simulator().call("POST", "/simulator/rules", {"action": "stall"})
    return [gateway.call("POST", "notifications", push | more)["id"] for more in ({}, {"delay": 3})]


with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
    rig = Rig(Path(name))
    with rig.simulator():
        with rig.gateway(build(sys.argv[1], rig.folder)):
            gateway = Connection(rig.port)
            unfinished = fill(rig, gateway)
            document = gateway.call("GET", "/openapi.json")
            records = {path: list(gateway.items(path)) for path in LISTS}
        rig.to_simulator().call("DELETE", "/simulator/rules")
        with rig.gateway():
            gateway = Connection(rig.port)
            until("the work to end", lambda: len(list(gateway.items("notifications?status=done"))) == 3)
            counts = [gateway.call("GET", f"notifications/{each}")["counts"]["accepted"] for each in unfinished]
            # The device that signed out has left the topic.
            check(counts == [299, 299], f"what was waiting and what was scheduled have been sent {counts}")
            lost = list(losses(records, {path: list(gateway.items(path)) for path in LISTS}))
            check(not lost, f"every record reads as it did {lost or ''}")
            lost = list(losses(document, gateway.call("GET", "/openapi.json"), ignored=PROSE))
            check(not lost, f"every route and field is still offered {lost or ''}")
