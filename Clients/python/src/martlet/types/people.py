"""Users and their inboxes."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, Required, TypedDict

from .common import Paging, TagValue, UserID
from .devices import Device
from .outcomes import Delivery, Notification
from .sending import Schedule

QuietHours = TypedDict("QuietHours", {"from": str, "to": str}, total=False)


class UserPatch(TypedDict, total=False):
    tags: Mapping[str, TagValue | None] | None
    time_zone: str | None
    locale: str | None
    preferences: Mapping[str, bool | None] | None
    quiet_hours: QuietHours | None
    badge: int | None


class UserBatchEntry(UserPatch, total=False):
    id: Required[UserID]


class PatchedUser(TypedDict):
    id: str


class User(TypedDict):
    id: str
    tags: dict[str, str]
    time_zone: str | None
    locale: str | None
    preferences: dict[str, bool]
    quiet_hours: QuietHours | None
    badge: int
    devices: NotRequired[list[Device]]


class InboxItem(TypedDict):
    id: str
    created_at: str
    read_at: str | None
    purpose: str | None
    title: str | None
    subtitle: str | None
    body: str | None
    link: str | None
    attachment_url: str | None
    thread_id: str | None
    data: dict[str, Any]


class InboxQuery(Paging, total=False):
    unread: bool | None


class InboxRead(TypedDict, total=False):
    ids: Sequence[str] | None
    thread_id: str | None
    up_to: str | None


class FormerToken(TypedDict):
    token: str | None
    device_id: str
    ended_at: str


class SetAside(TypedDict):
    device_id: str | None
    topics: list[str]
    tags: dict[str, str]


class CountedPush(TypedDict):
    purpose: str
    at: str


class AuditedAction(TypedDict):
    action: str
    at: str


class UserExport(TypedDict):
    user: User
    former_tokens: list[FormerToken]
    set_aside: list[SetAside]
    counted_for_caps: list[CountedPush]
    audited: list[AuditedAction]
    devices: list[Device]
    deliveries: list[Delivery]
    notifications: list[Notification]
    schedules: list[Schedule]
    inbox: list[InboxItem]
    lists: list[str]
