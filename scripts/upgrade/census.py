"""Shows that the old binary really left what the upgrade is meant to be tried on.

This is the only part that knows the database's layout, and it knows format 1: migrations/0001_initial.sql, with the
numbers that 1.0 stores for words. A release with a later format needs its own conditions here.
"""

from rig import check_none

from upgrade.databases import Database

# The gateway fills and empties this table in one step, to learn whether a full disk has room again.
ALWAYS_EMPTY = {"write_probe"}

# The lowest four bits of a queue's lane are its kind, the next four its environment, and the next four its provider.
EXPECTED_ROWS = {
    "a fan-out that is half-way through a topic": "fan_outs WHERE after_device > 0 AND after_device < last_device",
    "a fan-out that is half-way through its named users": "fan_outs WHERE entry > 0 AND after_device = 0",
    "a named device that its fan-out has still to pass": (
        "fan_out_reached JOIN fan_outs USING (notification_id) WHERE after_device > 0 AND device_id > after_device"
    ),
    "a retry for APNs": "queue WHERE attempts > 0 AND provider_status = 429 AND (lane & 15) = 0",
    "a retry for FCM": "queue WHERE attempts > 0 AND ((lane >> 8) & 15) = 1",
    "a retry that waits out a server error": "queue WHERE attempts = 2 AND provider_status = 500",
    "a second try of a small send": "queue WHERE (lane & 15) = 2",
    "a second try of a fan-out": "queue WHERE (lane & 15) = 3",
    "a waiting push to an unregistered token": "queue WHERE token IS NOT NULL",
    "a waiting push whose device has a new token": (
        "queue JOIN devices ON devices.id = device_id"
        " WHERE queue.binding < devices.binding AND queue.binding >= owner_binding"
    ),
    "a waiting push whose user has signed out": (
        "queue JOIN devices ON devices.id = device_id WHERE queue.binding < owner_binding"
    ),
    "a send that is about to start": "notifications WHERE label = 'delayed' AND status = 3",
    "a local_time send that has not started": "notifications WHERE label = 'next week' AND status = 3",
    "a local_time send between two zones": "notifications WHERE label = 'local time' AND accepted > 0 AND queued > 0",
    "a send that is being paced": "notifications WHERE label = 'paced' AND progress IS NOT NULL AND queued > 0",
    "a schedule that has not fired": "schedules WHERE last_notification IS NULL",
    "a schedule that has fired": "schedules WHERE last_notification IS NOT NULL",
    "a request with rejected tokens": "requests WHERE rejected IS NOT NULL",
    "an FCM device": "devices WHERE provider = 1",
    "a retired device": "devices WHERE retired_at IS NOT NULL",
    "an erased binding": "former_bindings WHERE token IS NULL",
    "a receipt for an opened push": "receipts WHERE opened_at IS NOT NULL",
    "a receipt for an unopened push": "receipts WHERE opened_at IS NULL",
    "a delivery to a muted device": "deliveries WHERE muted = 1",
    "a webhook that has failed": "events WHERE failures > 0",
    **{
        f"a delivery that is {status}": f"deliveries WHERE status = {code}"
        for code, status in enumerate(["accepted", "failed", "expired", "cancelled", "skipped"])
    },
    **{
        f"a waiting {kind} webhook": f"events WHERE kind = {code}"
        for code, kind in enumerate(["device.retired", "delivery.failed", "notification.done", "app.health"])
    },
}


def check_everything_is_stored(database: Database) -> None:
    def is_empty(rows: str) -> bool:
        return database.column(f"SELECT count(*) FROM {rows}") == ["0"]

    tables = sorted(set(database.tables()) - ALWAYS_EMPTY)
    check_none(filter(is_empty, tables), f"the old binary left rows in each of its {len(tables)} tables")
    missing = (f"there is not {state}" for state, rows in EXPECTED_ROWS.items() if is_empty(rows))
    check_none(missing, f"it left each of the {len(EXPECTED_ROWS)} kinds of row that the upgrade must carry over")
