"""The settings that the old binary and today's share, and the connections to whichever of them is running."""

import json
from pathlib import Path
from typing import Any

from rig import Connection, Rig, free_port, until

CLIENT_KEY = "upgrade-client-key"
WEBHOOK_SECRET = "whsec_dXBncmFkZS1jaGVjay13ZWJob29rcw=="
# A fan-out is read only while its app's queue is less than half full, which is how one is caught half-read.
MAX_QUEUED = 1600
# How long a condition is awaited. On PostgreSQL, what a killed node had claimed is freed only when its lease ends.
PATIENCE_SECONDS = 180


class Deployment:
    """Three apps, so that each can be in a state of its own.

    Nothing changes by itself in `history`, so all its answers can be compared exactly. `busy` has retries and timed
    sends under way. `campaign` sends only to the sandbox, where its fan-outs can be held up without the others' pushes.
    """

    def __init__(self, folder: Path, database: str, webhook_url: str) -> None:
        self.sandbox_port = free_port()
        apns: dict[str, object] = {
            "environments": ["production", "sandbox"],
            "sandbox": {"url": f"https://127.0.0.1:{self.sandbox_port}"},
            "request_timeout": "120s",
        }
        self.rig = Rig(
            folder,
            apns,
            database=database,
            limits={"max_queued": MAX_QUEUED},
            retry={"initial": "250ms", "max": "2s", "server_error": "6h"},
        )
        complete_apns = self.rig.settings["apps"]["shop"]["apns"]
        app = {
            "apns": complete_apns,
            "fcm": {
                "service_account_file": "service-account.json",
                "url": f"https://127.0.0.1:{self.rig.apns_port}",
                "ca_file": "simulator.crt",
                "retry_wait": "1s",
            },
            "webhooks": [{"url": webhook_url, "secret": WEBHOOK_SECRET}],
        }
        sandbox_only = {name: value for name, value in complete_apns.items() if name != "production"}
        self.rig.settings["apps"] = {
            "history": app | {"client_key": CLIENT_KEY, "client_topics": ["public-*"], "client_tags": ["theme"]},
            "busy": app,
            "campaign": app | {"apns": sandbox_only | {"environments": ["sandbox"]}},
        }
        self.apps = {name: Connection(self.rig.port, app=name) for name in self.rig.settings["apps"]}
        self.history = self.apps["history"]
        self.busy = self.apps["busy"]
        self.campaign = self.apps["campaign"]
        self.client = Connection(self.rig.port, key=CLIENT_KEY, app="history")

    @property
    def simulator(self) -> Connection:
        return self.rig.to_simulator()

    def wait_for_service_account(self) -> None:
        """The simulator writes this file, which the gateway needs to start, only after it has begun to listen."""
        file = self.rig.folder / "service-account.json"
        until("the simulator's service account", lambda: file.exists() and file.read_text().rstrip().endswith("}"))

    def wait_until_ready(self) -> None:
        """Drops the connections to the gateway that ran before, and waits for the one that has taken its place."""
        for connection in (*self.apps.values(), self.client):
            connection.http.close()
        until("the gateway to be ready", lambda: self.history.status("GET", "/readyz") == 200, PATIENCE_SECONDS)

    def add_rule(self, **rule: object) -> None:
        self.simulator.call("POST", "/simulator/rules", rule)

    def arrivals(self, body: str) -> list[Any]:
        """Every attempt that the simulator has seen to send a push with this text, whether it was accepted or not."""
        pushes = self.simulator.call("GET", "/simulator/pushes")["items"]
        return [push for push in pushes if json.dumps(body) in json.dumps(push["payload"])]


def fcm_token(number: int) -> str:
    return f"device{number}:APA91bMadeUpForTheUpgradeCheck"


def send_and_wait(app: Connection, push: object, **headers: str) -> Any:
    """Returns the finished notification with its first deliveries."""
    notification = app.call("POST", "notifications?wait=30", push, **headers)
    if notification["status"] != "done":
        raise SystemExit(f"{push} did not finish: {notification}")
    return notification


def wait_for_counts(app: Connection, notification: str, **counts: int) -> None:
    """Waits until the notification has at least these counts."""

    def has_counts() -> bool:
        found = app.call("GET", f"notifications/{notification}")["counts"]
        return all(found[status] >= count for status, count in counts.items())

    until(f"{notification} to count {counts}", has_counts, PATIENCE_SECONDS)


def wait_for_attempts(app: Connection, notification: str, attempts: int) -> None:
    """Waits until one of the notification's pushes is queued again after that many attempts."""

    def is_waiting() -> bool:
        queued = app.items(f"deliveries?status=queued&notification={notification}")
        return any(delivery["attempts"] >= attempts for delivery in queued)

    until(f"{notification} to wait after {attempts} attempts", is_waiting, PATIENCE_SECONDS)
