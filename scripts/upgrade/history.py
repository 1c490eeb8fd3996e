"""Gives the app `history` a past through the old binary's API: records of every kind, none of which will change."""

from datetime import UTC, datetime, timedelta
from typing import Any

from rig import token, until

from upgrade.deployment import Deployment, fcm_token, send_and_wait, wait_for_attempts

# The generator of P-256, which is as good a public key as any.
PUBLIC_KEY = "BGsX0fLhLEJH+Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWT+NC4v4af5uO5+tKfA+eFivOM1drMV7Oy7ZAaDe/UfU="
INSTALLATIONS = {"opener": "installation-of-the-opener-0123456789", "reader": "installation-of-the-reader-0123456789"}

KEYED_PUSH = {"to": {"topics": ["news"]}, "title": "Päid", "data": {"order": 7, "price": 1.5}, "label": "keyed"}
KEYED_BATCH = {
    "notifications": [
        {"to": {"users": ["zoë"]}, "body": "With its own key", "idempotency_key": "entry"},
        {"to": {"users": ["zoë"]}, "body": "With the header's key"},
    ]
}

DEVICES: dict[str, dict[str, object]] = {
    "complete": {
        "user": "zoë",
        "topics": ["news", "été"],
        "tags": {"plan": "pro", "seats": 3},
        "locale": "fr-CA",
        "time_zone": "America/Toronto",
        "app_version": "1.2.3",
        "public_key": PUBLIC_KEY,
        "settings": {"authorization": "provisional", "alert": True, "sound": False},
    },
    "android": {"token": fcm_token(1), "provider": "fcm", "user": "zoë", "topics": ["news"]},
    "voip": {"user": "zoë", "kind": "voip"},
    "activity": {"user": "zoë", "kind": "liveactivity", "activity": "order-7"},
    "sandbox": {"user": 42, "environment": "sandbox", "topics": ["news"]},
    "muted": {"user": "muted", "topics": ["news"], "settings": {"authorization": "denied"}},
    "opener": {"user": "opener", "topics": ["news"], "installation": INSTALLATIONS["opener"]},
    "reader": {"user": "reader", "topics": ["news"], "installation": INSTALLATIONS["reader"]},
    "uninstalled": {"user": "uninstalled", "topics": ["news"]},
    "unknown": {"user": "unknown", "topics": ["news"]},
    "uninstalled android": {"token": fcm_token(2), "provider": "fcm", "topics": ["news"]},
    "new token": {"user": "new token", "topics": ["news"]},
    "new user": {"user": "first owner", "topics": ["news"]},
    "signed out": {"user": "signed out", "topics": ["news"]},
    "erased": {"user": "erased", "topics": ["news"]},
    "unlucky": {"user": "unlucky"},
    # This one comes last, so that the highest id ever given out belongs to no device.
    "deleted": {"user": "deleted", "topics": ["news"]},
}


class History:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.app = deployment.history
        self.devices: dict[str, Any] = {}
        """The devices as they were first registered, by their names in DEVICES."""
        self.ids: dict[str, str] = {}
        """The ids of the notifications, schedules and channels that are used again after the upgrade."""
        self.batch_ids: list[str] = []
        self.replacement_token = token(100)

    def fill(self) -> None:
        self.register_devices()
        self.send_with_keys()
        self.report_receipts()
        self.reach_every_outcome()
        self.change_bindings()
        self.create_channels()
        self.plan_the_distant_future()

    def register_devices(self) -> None:
        self.app.call("POST", "devices/import", f"token,user,status\n{token(101)},opted out,retired\n".encode())
        for number, (name, fields) in enumerate(DEVICES.items()):
            self.devices[name] = self.app.call("POST", "devices", {"token": token(number)} | fields)
        # The gateway keeps what an app chose for itself apart from what the backend chose for it.
        choices = {"topics": ["public-old"], "tags": {"theme": "dark"}}
        self.deployment.client.call("POST", "devices", self.credentials("reader") | choices)

    def credentials(self, name: str) -> dict[str, object]:
        return {"token": self.devices[name]["token"], "installation": INSTALLATIONS[name]}

    def send_with_keys(self) -> None:
        """The first send also retires three devices, each for another reason."""
        self.deployment.add_rule(token=self.devices["uninstalled"]["token"], reason="Unregistered")
        self.deployment.add_rule(token=self.devices["unknown"]["token"], reason="BadDeviceToken")
        self.deployment.add_rule(token=self.devices["uninstalled android"]["token"], reason="UNREGISTERED")
        self.ids["keyed"] = send_and_wait(self.app, KEYED_PUSH, idempotency_key="single")["id"]
        batch = self.app.call("POST", "notifications/batch", KEYED_BATCH, idempotency_key="batch")
        self.batch_ids = [item["id"] for item in batch["items"]]
        until("the batch to finish", lambda: not list(self.app.items("notifications?status=sending")))

    def report_receipts(self) -> None:
        push = {"to": {"users": list(INSTALLATIONS)}, "body": "Tracked", "track": True}
        self.ids["tracked"] = send_and_wait(self.app, push)["id"]
        self.report("opener", "received")
        self.report("opener", "opened")
        self.report("reader", "received")

    def report(self, name: str, event: str) -> None:
        receipt = {"installation": INSTALLATIONS[name], "notification_id": self.ids["tracked"], "event": event}
        self.deployment.client.call("POST", "receipts", receipt)

    def reach_every_outcome(self) -> None:
        self.deployment.add_rule(token=token(102), reason="DeviceTokenNotForTopic")
        audience = {"tokens": [token(102), "nonsense", token(103)], "users": ["nobody", "muted", "erased", "zoë"]}
        send_and_wait(self.app, {"to": audience, "body": "Mixed", "where": {"not": {"locales": ["fr"]}}})
        send_and_wait(self.app, {"to": {"users": ["zoë"]}, "body": "Sealed", "encrypt": True})

        self.deployment.add_rule(token=token(104), reason="TooManyRequests")
        refused = {"to": {"tokens": [token(104)]}, "body": "Refused for now"}
        send_and_wait(self.app, refused | {"ttl": 1})
        cancelled = self.app.call("POST", "notifications", refused)["id"]
        wait_for_attempts(self.app, cancelled, 1)
        self.app.call("POST", f"notifications/{cancelled}/cancel")
        until("the cancellation to end", lambda: self.app.call("GET", f"notifications/{cancelled}")["finished_at"])

    def change_bindings(self) -> None:
        """The log must go on showing each token and user as it was when the push was sent."""
        replacement = {"token": self.replacement_token, "previous_token": self.devices["new token"]["token"]}
        self.app.call("POST", "devices", replacement)
        self.app.call("PATCH", f"devices/{self.devices['new user']['id']}", {"user": "second owner"})
        self.app.call("POST", "devices/sign_out", {"token": self.devices["signed out"]["token"]})
        self.app.call("DELETE", f"devices/{self.devices['deleted']['id']}")
        self.app.call("DELETE", "users/erased")

    def create_channels(self) -> None:
        self.app.call("POST", "channels", {"environment": "production"})
        channel = self.app.call("POST", "channels", {"environment": "sandbox", "store_latest": True})
        self.ids["channel"] = channel["id"]
        self.broadcast()

    def broadcast(self) -> Any:
        update = {"event": "update", "state": {"score": "2-1"}}
        return send_and_wait(self.app, {"to": {"channel": self.ids["channel"]}, "live_activity": update, "ttl": 600})

    def plan_the_distant_future(self) -> None:
        """None of this falls due while the check runs, so it must still be waiting, unchanged, after the upgrade."""
        next_week = datetime.now(UTC) + timedelta(days=7)
        push = {"to": {"topics": ["news"]}, "body": "Not yet"}
        timings = {
            "send_at": {"send_at": next_week.isoformat(timespec="seconds")},
            "local_time": {
                "local_time": f"{next_week:%Y-%m-%d}T09:00",
                "time_zone": "Asia/Tokyo",
                "label": "next week",
            },
        }
        for name, timing in timings.items():
            self.ids[name] = self.app.call("POST", "notifications", push | timing)["id"]
        cron = f"0 9 {next_week.day} {next_week.month} *"
        self.app.call("POST", "schedules", {"cron": cron, "time_zone": "Europe/Paris", "notification": push})
        self.app.call("POST", "schedules", {"every": 86_400, "notification": push})
        self.ids["deleted schedule"] = self.app.call("POST", "schedules", {"cron": cron, "notification": push})["id"]
        self.app.call("DELETE", f"schedules/{self.ids['deleted schedule']}")

        # After a second server error in a row, a push waits for as long as `retry.server_error` says.
        self.deployment.add_rule(token=self.devices["unlucky"]["token"], reason="InternalServerError", times=2)
        self.ids["retry"] = self.app.call("POST", "notifications", {"to": {"users": ["unlucky"]}, "body": "Late"})["id"]
        wait_for_attempts(self.app, self.ids["retry"], 2)
