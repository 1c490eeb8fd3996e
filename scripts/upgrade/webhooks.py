"""A webhook receiver that is down until the upgrade, and the check that it is then told everything."""

import base64
import hmac
import json
import threading
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from rig import check, check_none, until

from upgrade.deployment import PATIENCE_SECONDS, WEBHOOK_SECRET, Deployment

# An event's app, its type, and what it is about.
Subject = tuple[str, str, str]


@dataclass
class Call:
    id: str
    event: Any
    is_signed: bool


class WebhookReceiver:
    def __init__(self) -> None:
        self.refused: list[Call] = []
        self.accepted: list[Call] = []
        self.is_accepting = False
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                length = int(self.headers["content-length"])
                body = self.rfile.read(length)
                if len(body) < length:
                    return  # The old binary was killed in the middle of this call, so the event is still to come.
                name = self.headers["webhook-id"]
                expected = signature(name, self.headers["webhook-timestamp"], body)
                call = Call(name, json.loads(body), expected in self.headers["webhook-signature"].split())
                self.send_response(receiver.take(call))
                self.send_header("content-length", "0")
                self.end_headers()

            def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
                """Calls are not printed. Errors still are."""

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/hook"

    def __enter__(self) -> Self:
        threading.Thread(target=self.server.serve_forever).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def start_accepting(self) -> None:
        self.is_accepting = True

    def take(self, call: Call) -> int:
        """Returns the status to answer with."""
        if self.is_accepting:
            self.accepted.append(call)
            return 200
        self.refused.append(call)
        return 503


def signature(name: str, timestamp: str, body: bytes) -> str:
    """As Standard Webhooks describes it."""
    key = base64.b64decode(WEBHOOK_SECRET.removeprefix("whsec_"))
    digest = hmac.digest(key, f"{name}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(digest).decode()


def subject(app: str, kind: str, data: Any) -> Subject:
    if kind == "delivery.failed":
        return app, kind, f"{data['notification_id']} {data['token']}"
    if kind == "app.health":
        return app, kind, data["state"]
    return app, kind, data["id"]


def expected_subjects(deployment: Deployment) -> set[Subject]:
    causes = {
        "device.retired": "devices?status=retired",
        "delivery.failed": "deliveries?status=failed",
        "notification.done": "notifications?status=done",
    }
    subjects = {("campaign", "app.health", "paused")}
    for name, app in deployment.apps.items():
        for kind, path in causes.items():
            # A device that was imported as opted out has never been active, so nothing announces it.
            records = (record for record in app.items(path) if record.get("reason") != "OptedOut")
            subjects.update(subject(name, kind, record) for record in records)
    return subjects


def check_webhooks_arrive(receiver: WebhookReceiver, deployment: Deployment) -> None:
    expected = expected_subjects(deployment)

    def ids_by_subject() -> dict[Subject, set[str]]:
        ids = defaultdict(set)
        for call in receiver.accepted:
            ids[subject(call.event["app"], call.event["type"], call.event["data"])].add(call.id)
        return ids

    try:
        until("the webhooks", lambda: expected <= ids_by_subject().keys(), PATIENCE_SECONDS)
    finally:
        # After a time-out too, since this names the events that did not come.
        missing = (str(each) for each in expected - ids_by_subject().keys())
        check_none(missing, f"each of {len(expected)} events reaches the webhook")

    # A route may pause more than once. Everything else happens once, so a second id would be a second event.
    repeated = (str(each) for each, ids in ids_by_subject().items() if len(ids) > 1 and each[1] != "app.health")
    check_none(repeated, "no event comes under two ids")
    check(all(call.is_signed for call in receiver.accepted), "each call is signed")

    def identities(calls: list[Call]) -> set[str]:
        return {f"{call.id} {call.event['type']} {call.event['timestamp']}" for call in calls}

    check(bool(receiver.refused), "the old binary had tried some of them")
    check_none(identities(receiver.refused) - identities(receiver.accepted), "those keep their ids and their times")
