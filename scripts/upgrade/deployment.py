"""The settings that the old binary and today's share, and the connections to whichever of them is running."""

import json
import secrets
from pathlib import Path
from typing import Any

from releases import Release
from rig import Connection, Rig, free_port, until

CLIENT_KEY = "upgrade-client-key"
USER_TOKEN_SECRET = "upgrade-user-token-secret-0123456789"
WEBHOOK_SECRET = "whsec_dXBncmFkZS1jaGVjay13ZWJob29rcw=="
# A fan-out is read only while its app's queue is less than half full, which is how one is caught half-read.
MAX_QUEUED = 1600
# How long a condition is awaited. On PostgreSQL, what a killed node had claimed is freed only when its lease ends.
PATIENCE_SECONDS = 180
DIGEST_CAP = 2
PURPOSES = {
    "news": {},
    "offers": {"opt_in": True},
    "digest": {"caps": [{"count": DIGEST_CAP, "per": "30d"}]},
}


class Deployment:
    """Several apps, so that each can be in a state of its own.

    `busy` has retries and timed sends under way. `campaign` sends only to the sandbox, where its fan-outs can be held
    up without the others' pushes. Nothing changes by itself in the rest, so their answers can be compared exactly:
    `history` and `owners`, and from format 2 on `people` and `paused`.
    """

    def __init__(self, release: Release, folder: Path, database: str, webhook_url: str) -> None:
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
        app: dict[str, object] = {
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
        for_clients = {
            "client_key": CLIENT_KEY,
            "user_token_secret": USER_TOKEN_SECRET,
            "client_topics": ["public-*"],
            "client_tags": ["theme"],
        }
        apps = self.rig.settings["apps"] = {
            "history": app | for_clients,
            "owners": app | for_clients,
            "busy": app | for_clients,
            "campaign": app | {"apns": sandbox_only | {"environments": ["sandbox"]}},
        }
        if release.format >= 2:
            webpush = {
                "key_file": "vapid.pem",
                "subject": "mailto:ops@shop.example",
                "origins": ["https://shop.example"],
                "hosts": [f"127.0.0.1:{self.rig.apns_port}"],
                "ca_file": "simulator.crt",
            }
            apps["people"] = app | for_clients | {"purposes": PURPOSES, "webpush": webpush}
            apps["paused"] = app
            apps["busy"]["purposes"] = PURPOSES
        self.apps = {name: Connection(self.rig.port, app=name) for name in apps}
        self.clients = {name: Connection(self.rig.port, key=CLIENT_KEY, app=name) for name in apps}
        self.still_apps = [name for name in apps if name not in ("busy", "campaign")]
        self.history = self.apps["history"]
        self.busy = self.apps["busy"]
        self.campaign = self.apps["campaign"]
        self.client = self.clients["history"]

    @property
    def simulator(self) -> Connection:
        return self.rig.to_simulator()

    def wait_for_service_account(self) -> None:
        """The simulator writes this file, which the gateway needs to start, only after it has begun to listen."""
        file = self.rig.folder / "service-account.json"
        until("the simulator's service account", lambda: file.exists() and file.read_text().rstrip().endswith("}"))

    def wait_until_ready(self) -> None:
        """Drops the connections to the gateway that ran before, and waits for the one that has taken its place."""
        for connection in (*self.apps.values(), *self.clients.values()):
            connection.http.close()
        until("the gateway to be ready", lambda: self.history.status("GET", "/readyz") == 200, PATIENCE_SECONDS)

    def add_rule(self, **rule: object) -> None:
        self.simulator.call("POST", "/simulator/rules", rule)

    def pushes(self, newest: int = 10_000) -> list[Any]:
        """The latest attempts that the simulator has seen, whether it accepted them or not. It keeps 10,000."""
        return list(self.simulator.call("GET", f"/simulator/pushes?limit={newest}")["items"])

    def arrivals(self, body: str, among: list[Any] | None = None) -> list[Any]:
        """Every attempt to send a push with this text. Listing all pushes is slow, so a caller may bring its own."""
        pushes = self.pushes() if among is None else among
        return [push for push in pushes if json.dumps(body) in json.dumps(push["payload"])]

    def reached(self, app: Connection, **push: object) -> list[str]:
        """Sends an alert while nothing else is being sent, and returns the tokens at which it arrives, in order."""
        body = f"probe {secrets.token_hex(8)}"
        send_and_wait(app, {"body": body, **push})
        return sorted(arrival["token"] for arrival in self.arrivals(body, among=self.pushes(newest=100)))


def fcm_token(number: int) -> str:
    return f"device{number}:APA91bMadeUpForTheUpgradeCheck"


def send_and_wait(app: Connection, push: object, **headers: str) -> Any:
    """Returns the finished notification with its first deliveries."""
    notification = app.call("POST", "notifications?wait=30", push, **headers)
    if notification["status"] != "done":
        raise SystemExit(f"{push} did not finish: {notification}")
    return notification


def outcomes(app: Connection, notification: str) -> list[str]:
    """Waits for the notification to end, and returns each delivery's status with its reason, if it has one."""
    path = f"notifications/{notification}"
    until(f"{notification} to end", lambda: app.call("GET", path)["finished_at"], PATIENCE_SECONDS)
    log = app.items(f"deliveries?notification={notification}")
    return sorted(f"{delivery['status']} {delivery['reason'] or ''}".strip() for delivery in log)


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


def wait_for_reason(app: Connection, notification: str, reason: str, count: int) -> None:
    """Waits until that many of the notification's pushes are queued with this reason."""

    def are_waiting() -> bool:
        queued = app.items(f"deliveries?status=queued&notification={notification}")
        return sum(delivery["reason"] == reason for delivery in queued) >= count

    until(f"{notification} to wait with {reason}", are_waiting, PATIENCE_SECONDS)
