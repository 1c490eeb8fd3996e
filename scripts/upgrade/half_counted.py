"""Counts that format 2 has taken only part of the way when the old binary is killed."""

from contextlib import ExitStack

from rig import check_equal, token

from upgrade.databases import Database
from upgrade.deployment import DIGEST_CAP, Deployment, outcomes, send_and_wait, wait_for_attempts, wait_for_counts
from upgrade.phone import Phone

QUICK_TOKEN, SLOW_TOKEN, TRACKED_TOKEN = token(800), token(801), token(802)
DIGEST = {"to": {"users": ["two-devices"]}, "purpose": "digest", "badge_increment": 1}


class HalfCountedWork:
    def __init__(self, deployment: Deployment, database: Database, locks: ExitStack) -> None:
        """`locks` is to be closed once the old binary is dead."""
        self.deployment = deployment
        self.app = deployment.busy
        self.database = database
        self.locks = locks
        self.digest = ""
        self.tracked = ""

    def prepare(self) -> None:
        self.reach_one_device_of_two()
        self.report_receipt_beside_a_lock()

    def reach_one_device_of_two(self) -> None:
        """The last notification that the cap allows has been counted for the user, but one of its pushes waits."""
        for device_token in (QUICK_TOKEN, SLOW_TOKEN):
            self.app.call(
                "POST", "devices", {"token": device_token, "user": "two-devices", "environment": "production"}
            )
        for _ in range(DIGEST_CAP - 1):
            send_and_wait(self.app, DIGEST | {"body": "An earlier digest"})
        self.deployment.add_rule(token=SLOW_TOKEN, reason="TooManyRequests")
        self.digest = self.app.call("POST", "notifications", DIGEST | {"body": "The last digest"})["id"]
        wait_for_counts(self.app, self.digest, accepted=1)
        wait_for_attempts(self.app, self.digest, 1)

    def report_receipt_beside_a_lock(self) -> None:
        """On PostgreSQL, a change to a notification whose row is locked waits in `notification_deltas`."""
        phone = Phone(self.deployment, "busy", "contended")
        phone.register(TRACKED_TOKEN, environment="production")
        push = {"to": {"tokens": [TRACKED_TOKEN]}, "body": "Tracked", "track": True, "label": "contended"}
        self.tracked = send_and_wait(self.app, push)["id"]
        self.locks.enter_context(self.database.locking("notifications WHERE label = 'contended'"))
        phone.call("receipts", notification_id=self.tracked, event="opened")

    def check(self) -> None:
        check_equal(outcomes(self.app, self.digest), ["accepted"] * 2, "a retry is not counted against its cap again")
        badges = {push["payload"]["aps"]["badge"] for push in self.deployment.arrivals("The last digest")}
        stored = self.app.call("GET", "users/two-devices")["badge"]
        check_equal((badges, stored), ({DIGEST_CAP}, DIGEST_CAP), "nor does it add to the badge again")
        opened = self.app.call("GET", f"notifications/{self.tracked}")["receipts"]["opened"]
        check_equal(opened, 1, "a receipt that came just before the kill is counted once")
