"""The verdict of a soak run: the log, beside what was acknowledged and what the simulator received."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rig import Connection, check, check_none, until

from soak_run.inbox import Inbox
from soak_run.load import Load
from soak_run.log import Ending, Log, Outcome
from soak_run.rules import check_caps, check_opt_outs, check_quiet_hours, check_superseding, check_window
from soak_run.settings import FINAL_REFUSAL, PROVIDERS


def wait_for_the_end(load: Load, gateway: Connection) -> None:
    def is_idle() -> bool:
        unfinished = ("notifications?status=scheduled", "notifications?status=sending", "deliveries?status=queued")
        is_busy = any(any(gateway.items(path)) for path in unfinished)
        load.inbox.read()
        return not is_busy

    while time.time() < max(load.quiet_until.values(), default=0):
        load.inbox.read()
        time.sleep(0.5)
    until("the queue to empty", is_idle, pause=0.5)


def audit(load: Load, gateway: Connection) -> None:
    notifications = {item["id"]: item for item in gateway.items("notifications")}
    check_none(
        [f"{name} was lost" for name in load.sent.keys() - notifications.keys()]
        + [f"{name} was never acknowledged" for name in notifications.keys() - load.sent.keys()],
        f"the {len(load.sent)} acknowledged are all, and only",
    )
    check_none(
        (f"{item}" for item in notifications.values() if not has_finished(load, item)), "every notification finished"
    )
    devices = {device["token"] for device in gateway.items("devices?user=visitor")}
    check_none(devices ^ load.registered, f"{len(load.registered)} registrations were kept")

    log = Log(gateway, load.sent)
    check_none(
        (fault for item in notifications.values() for fault in recipient_faults(load, log, item)),
        f"each of {len(log.outcomes)} recipients has one outcome, and counts equal the log",
    )
    check_arrivals(log, load.inbox)
    check_cancellations(load, log)
    check_opt_outs(load, log)
    check_caps(load, log)
    check_window(load, log)
    check_quiet_hours(load, log)
    check_superseding(load, log)
    check_mix(load, log)


def has_finished(load: Load, notification: Any) -> bool:
    """One whose cancellation was acknowledged must stay cancelled, and any other must be done."""
    ending = "cancelled" if load.cancelled.get(notification["id"], "done") != "done" else "done"
    return notification["status"] == ending and not notification["counts"]["queued"]


def recipient_faults(load: Load, log: Log, notification: Any) -> Iterator[str]:
    name = notification["id"]
    expected = load.sent[name].tokens
    outcomes = log.by_notification[name]
    reached = Counter(outcome.token for outcome in outcomes)
    yield from (f"{name} has {count} outcomes for {token}" for token, count in reached.items() if count > 1)
    yield from (f"{name} was not meant for {token}" for token in reached.keys() - expected)
    # Only a cancellation may leave recipients out of the log, and the coverage must then say so.
    if notification["status"] != "cancelled" or notification["coverage"] == 1:
        yield from (f"{name} has no outcome for {token}" for token in expected - reached.keys())
    logged = Counter(outcome.status for outcome in outcomes) + Counter(total=len(outcomes))
    if +Counter(notification["counts"]) != logged:
        yield f"{name} counts {notification['counts']}, and the log has {dict(logged)}"


def check_arrivals(log: Log, inbox: Inbox) -> None:
    check_none(
        (f"{outcome}" for outcome in log.ended(Ending.OTHER)), "no push ended in a way that the load gave no cause for"
    )
    accepted = log.ended(Ending.ACCEPTED)
    repeated = sum(sum(each.is_accepted for each in attempts) > 1 for attempts in inbox.arrivals.values())
    check_none(
        (f"{outcome}" for outcome in accepted if not was_accepted(outcome, inbox)),
        f"the simulator took each of the {len(accepted)} logged as accepted; it took {repeated} more than once",
    )
    failed = log.ended(Ending.FAILED)
    check_none(
        (f"{outcome}" for outcome in failed if not was_refused(outcome, inbox)),
        f"the simulator refused for good each of the {len(failed)} logged as failed",
    )
    unlogged = inbox.arrivals.keys() - {outcome.push for outcome in log.outcomes}
    check_none((f"{push}" for push in unlogged), "every push that arrived is in the log")


def was_accepted(outcome: Outcome, inbox: Inbox) -> bool:
    return any(each.is_accepted and each.apns_id == outcome.apns_id for each in inbox.attempts(outcome.push))


def was_refused(outcome: Outcome, inbox: Inbox) -> bool:
    return any(each.status == FINAL_REFUSAL for each in inbox.attempts(outcome.push))


def check_cancellations(load: Load, log: Log) -> None:
    stopped = log.ended(Ending.CANCELLED)
    if not load.cancelled and not stopped:
        return
    check_none(
        (f"{outcome}" for outcome in stopped if outcome.sent.id not in load.cancelled),
        f"{len(load.cancelled)} cancellations stopped {len(stopped)} pushes, and none of the others'",
    )


def check_mix(load: Load, log: Log) -> None:
    """A check passes without proving anything if its case never came up, so each must have, with every provider."""
    counts = Counter((outcome.ending, outcome.provider) for outcome in log.outcomes)
    for ending in (Ending.ACCEPTED, Ending.OPTED_OUT, Ending.CAPPED, Ending.SUPERSEDED):
        check_none(
            (f"none with {provider}" for provider in PROVIDERS if not counts[ending, provider]),
            f"the mix had {ending} pushes: " + ", ".join(f"{counts[ending, each]} {each}" for each in PROVIDERS),
        )
    check(bool(load.overtaken), "the mix had pushes that were seen waiting after their replacements had left")
