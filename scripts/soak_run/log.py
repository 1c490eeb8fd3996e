"""The gateway's delivery log, read whole for the audit."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from rig import Connection

from soak_run.inbox import Push
from soak_run.load import Sent


class Ending(StrEnum):
    """The ways in which a push of this load may end. Any other, such as an expiry, is a loss."""

    ACCEPTED = "accepted"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"
    OPTED_OUT = "opted-out"
    CAPPED = "capped"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Outcome:
    sent: Sent
    token: str
    provider: str
    status: str
    reason: str | None
    apns_id: str | None

    @classmethod
    def read(cls, delivery: Any, sent: Sent) -> "Outcome":
        return cls(
            sent,
            token=sys.intern(delivery["token"] or ""),
            provider=sys.intern(delivery["provider"] or ""),
            status=sys.intern(delivery["status"]),
            reason=delivery["reason"],
            apns_id=delivery["provider_id"] if delivery["provider"] == "apns" else None,
        )

    def __str__(self) -> str:
        return f"{self.sent.id} to {self.token} is {self.status}" + (f", with {self.reason}" if self.reason else "")

    @property
    def push(self) -> Push:
        return Push(self.sent.body, self.token)

    @property
    def ending(self) -> Ending:
        match self.status, self.reason:
            case "accepted", _:
                return Ending.ACCEPTED
            case "failed", _:
                return Ending.FAILED
            case "cancelled", "Cancelled":
                return Ending.CANCELLED
            case "cancelled", "Superseded":
                return Ending.SUPERSEDED
            case "skipped", "OptedOut":
                return Ending.OPTED_OUT
            case "skipped", "Capped":
                return Ending.CAPPED
        return Ending.OTHER


class Log:
    def __init__(self, gateway: Connection, sent: Mapping[str, Sent]) -> None:
        self.outcomes = [Outcome.read(item, sent[item["notification_id"]]) for item in gateway.items("deliveries")]
        self.by_notification: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in self.outcomes:
            self.by_notification[outcome.sent.id].append(outcome)

    def ended(self, ending: Ending) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.ending is ending]
