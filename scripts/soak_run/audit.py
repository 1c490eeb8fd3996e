"""The verdict of a soak run: the log, beside what was acknowledged and what the simulator took."""

from collections import Counter, defaultdict
from typing import Any

from rig import Connection, check_none, until

from soak_run.load import Load


def wait_for_the_end(load: Load, gateway: Connection) -> None:
    def is_idle() -> bool:
        unfinished = ("notifications?status=scheduled", "notifications?status=sending", "deliveries?status=queued")
        is_busy = any(any(gateway.items(path)) for path in unfinished)
        load.read_inbox()
        return not is_busy

    until("the queue to empty", is_idle, pause=0.5)


def audit(load: Load, gateway: Connection) -> None:
    notifications = {item["id"]: item for item in gateway.items("notifications")}
    check_none(
        [f"{name} was lost" for name in load.recipients.keys() - notifications.keys()]
        + [f"{name} was never acknowledged" for name in notifications.keys() - load.recipients.keys()],
        f"the {len(load.recipients)} acknowledged are all, and only",
    )
    check_none(
        (f"{item}" for item in notifications.values() if not has_finished(load, item)), "every notification finished"
    )

    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    reached = Counter[tuple[str, str]]()
    accepted = set()
    for delivery in gateway.items("deliveries"):
        outcomes[delivery["notification_id"]].update([delivery["status"], "total"])
        reached[delivery["notification_id"], delivery["token"]] += 1
        if delivery["status"] == "accepted":
            accepted.add(delivery["provider_id"])
    check_none(
        [f"{name} has {count} outcomes for {token}" for (name, token), count in reached.items() if count > 1]
        + [
            f"{name} has {outcomes[name]['total']} outcomes for {load.recipients[name]} recipients"
            for name, item in notifications.items()
            if not is_whole(item, outcomes[name]["total"], load.recipients[name])
        ],
        f"each of {len(reached)} recipients has one outcome",
    )
    check_none(
        (
            f"{name} counts {item['counts']}, and the log has {dict(outcomes[name])}"
            for name, item in notifications.items()
            if +Counter(item["counts"]) != outcomes[name]
        ),
        "counts equal the log",
    )
    if load.cancelled:
        stopped = {name: counts["cancelled"] for name, counts in outcomes.items() if counts["cancelled"]}
        check_none(
            stopped.keys() - load.cancelled.keys(),
            f"{len(load.cancelled)} cancellations stopped {sum(stopped.values())} pushes, and none of the others'",
        )
    check_none(
        accepted - load.accepted_by_simulator, f"the simulator took each of the {len(accepted)} logged as accepted"
    )
    devices = {device["token"] for device in gateway.items("devices?user=visitor")}
    check_none(devices ^ load.registered, f"{len(load.registered)} registrations were kept")


def has_finished(load: Load, notification: Any) -> bool:
    """One whose cancellation was acknowledged must stay cancelled, and any other must be done."""
    ending = "cancelled" if load.cancelled.get(notification["id"], "done") != "done" else "done"
    return notification["status"] == ending and not notification["counts"]["queued"]


def is_whole(notification: Any, logged: int, recipients: int) -> bool:
    """Only a cancellation may leave recipients out of the log, and the coverage must then say so."""
    if notification["status"] == "cancelled" and notification["coverage"] < 1:
        return logged <= recipients
    return logged == recipients
