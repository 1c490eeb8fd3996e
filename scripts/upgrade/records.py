"""Reads everything that the API tells of an app, and compares two such readings."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, urlencode

from releases import Release
from rig import Connection

# These hold the caller's own data, in which a new member is a change. Elsewhere it is a new field of the API.
CALLERS_DATA = {"tags", "preferences", "request", "notification"}

AUDIT = "/v1/audit"

# For each list, the parameters by which it is searched, with the field of its records that each one matches.
SEARCHES: dict[str, dict[str, str]] = {
    "devices": {"user": "user", "token": "token", "status": "status", "reason": "reason", "topic": "topics"},
    "deliveries": {
        "notification": "notification_id",
        "device": "device_id",
        "token": "token",
        "user": "user",
        "status": "status",
        "reason": "reason",
    },
    "notifications": {"status": "status", "label": "label"},
    "schedules": {},
    "channels": {},
}
SEARCHES_OF_FORMAT_2 = SEARCHES | {
    "deliveries": SEARCHES["deliveries"] | {"purpose": "purpose"},
    "notifications": SEARCHES["notifications"] | {"purpose": "purpose", "sent_by": "sent_by", "trace_id": "trace_id"},
    "users": {},
    AUDIT: {"action": "action"},
}
PATHS_OF_FORMAT_2 = ["devices/summary", "notifications?broadcast=true", "notifications?broadcast=false"]


class Snapshot:
    """Every list, every search that finds something, every record by its id, and the statistics."""

    def __init__(self, release: Release, name: str, app: Connection) -> None:
        self.name = name
        self.app = app
        self.searches = SEARCHES_OF_FORMAT_2 if release.format >= 2 else SEARCHES
        paths = {*self.paths(), *(PATHS_OF_FORMAT_2 if release.format >= 2 else ())}
        self.answers = {path: self.read(path) for path in sorted(paths)}

    def changes(self) -> Iterator[str]:
        for path, answer in self.answers.items():
            yield from differences(answer, self.read(path), f"{self.name}: {path}")

    def read(self, path: str) -> Any:
        route, _, query = path.partition("?")
        if route == AUDIT:
            path = f"{AUDIT}?app={self.name}&{query}".removesuffix("&")
        return list(self.app.items(path)) if route in self.searches else self.app.call("GET", path)

    def paths(self) -> Iterator[str]:
        for name, parameters in self.searches.items():
            yield name
            for record in self.read(name):
                if "id" in record:
                    yield f"{name}/{quote(record['id'], safe='')}"
                for parameter, field in parameters.items():
                    yield from (f"{name}?{urlencode({parameter: value})}" for value in search_terms(record, field))
                if name == "devices":
                    for tag, value in record["tags"].items():
                        yield f"{name}?{urlencode({'tag': f'{tag}:{value}'})}"
        yield "deliveries?status=queued"
        now = datetime.now(UTC).replace(microsecond=0)
        period = {"since": (now - timedelta(hours=1)).isoformat(), "until": (now + timedelta(hours=1)).isoformat()}
        yield f"deliveries?{urlencode(period)}"
        # The log is added up twice, by the minute and by the hour.
        yield f"stats?{urlencode(period | {'step': '1m'})}"
        yield f"stats?{urlencode(period | {'step': '1h'})}"


def search_terms(record: Any, field: str) -> list[str]:
    value = record[field]
    # A broadcast is logged with its channel's id as its token, but a search takes only a device's token.
    if value is None or (field == "token" and value.startswith("c_")):
        return []
    return value if isinstance(value, list) else [value]


def differences(old: Any, new: Any, place: str) -> Iterator[str]:
    """Where `new` does not say what `old` said. It may have more fields, and may word a hint differently."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name not in new:
                yield f"{place}: {name} is gone"
            elif name == "hint":
                if value and not new[name]:
                    yield f"{place}: the hint is gone"
            elif name in CALLERS_DATA:
                if value != new[name]:
                    yield f"{place}/{name}: {value!r} became {new[name]!r}"
            else:
                yield from differences(value, new[name], f"{place}/{name}")
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{place}: {len(old)} items became {len(new)}"
            return
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from differences(old_item, new_item, f"{place}/{index}")
    elif old != new:
        yield f"{place}: {old!r} became {new!r}"
