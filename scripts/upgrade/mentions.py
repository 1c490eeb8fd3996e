"""Users who have no device, and whom only format 2's stored requests name. Export and erasure must find them."""

import json
from dataclasses import dataclass

from rig import check_equal

from upgrade.deployment import Deployment, send_and_wait

NEXT_WEEK = 7 * 86_400
NOBODY = {"topics": ["nobody"]}


@dataclass
class Mention:
    user: str
    fields: dict[str, object]
    """The part of a request that names her."""
    is_for_her: bool
    """The text of a request that only excludes her is not hers: it is neither exported nor erased."""

    @property
    def text(self) -> str:
        return f"Text number {MENTIONS.index(self)}"


MENTIONS = [
    Mention("named-in-to", {"to": {"users": ["named-in-to"]}}, is_for_her=True),
    Mention("named-in-where", {"to": {"all": True}, "where": {"users": ["named-in-where"]}}, is_for_her=True),
    Mention("named-in-not", {"to": NOBODY, "where": {"not": {"users": ["named-in-not"]}}}, is_for_her=False),
]


class Mentions:
    def __init__(self, deployment: Deployment) -> None:
        self.app = deployment.apps["people"]
        self.notifications: dict[str, list[str]] = {}
        """For each user, one that is done, one that was cancelled before it started, and one that is scheduled."""

    def prepare(self) -> None:
        for mention in MENTIONS:
            push = mention.fields | {"body": mention.text}
            done = send_and_wait(self.app, push)
            cancelled, scheduled = (
                self.app.call("POST", "notifications", push | {"delay": NEXT_WEEK}) for _ in range(2)
            )
            self.app.call("POST", f"notifications/{cancelled['id']}/cancel")
            self.app.call("POST", "schedules", {"every": NEXT_WEEK, "notification": push})
            self.notifications[mention.user] = [each["id"] for each in (done, cancelled, scheduled)]
        # This puts her id into the audit log.
        self.app.call("GET", "users/named-in-to/export")

    def check(self) -> None:
        scheduled = [each["id"] for each in self.app.items("notifications?status=scheduled&user=named-in-to")]
        check_equal(scheduled, self.notifications["named-in-to"][-1:], "a scheduled notification is found by its user")
        for mention in MENTIONS:
            self.check_export(mention)
            self.check_erasure(mention)

    def check_export(self, mention: Mention) -> None:
        export = self.app.call("GET", f"users/{mention.user}/export")
        ids = sorted(each["id"] for each in export["notifications"])
        found = {
            "notifications": ids,
            "schedules": len(export["schedules"]),
            "text": mention.text in json.dumps(export),
        }
        expected = {
            "notifications": sorted(self.notifications[mention.user]),
            "schedules": 1,
            "text": mention.is_for_her,
        }
        check_equal(found, expected, f'the export of "{mention.user}" has the requests that name her')

    def check_erasure(self, mention: Mention) -> None:
        self.app.call("DELETE", f"users/{mention.user}")
        records = [self.app.call("GET", f"notifications/{each}") for each in self.notifications[mention.user]]
        for path in ("schedules", "deliveries", "/v1/audit"):
            records += self.app.items(path)
        left = json.dumps(records)
        found = {"id": mention.user in left, "text": mention.text in left}
        check_equal(
            found, {"id": False, "text": not mention.is_for_her}, "erasure takes her id and what was hers alone"
        )
