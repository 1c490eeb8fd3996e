"""The audit of the rules that keep a push back. Each must stop all the pushes that it should, and no others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rig import check, check_none

from soak_run.inbox import Inbox
from soak_run.load import Load
from soak_run.log import Ending, Log, Outcome
from soak_run.people import Person
from soak_run.settings import BRIEF_PURPOSE, BRIEF_WINDOW_SECONDS, CAP, CAPPED_PURPOSE


def check_opt_outs(load: Load, log: Log) -> None:
    check_none(
        (fault for outcome in log.outcomes for fault in opt_out_faults(load, outcome)),
        f"opt-outs stopped {len(log.ended(Ending.OPTED_OUT))} pushes: all that they should, and no others",
    )


def opt_out_faults(load: Load, outcome: Outcome) -> Iterator[str]:
    is_refused = has_opted_out(load, outcome)
    if is_refused and load.inbox.attempts(outcome.push):
        yield f"{outcome}, and arrived after an opt-out"
    if is_refused != (outcome.ending is Ending.OPTED_OUT):
        yield f"{outcome}, but its person had {'' if is_refused else 'not '}opted out"


def has_opted_out(load: Load, outcome: Outcome) -> bool:
    person = load.people.by_token.get(outcome.token)
    return person is not None and person.refused_purpose is not None and person.refused_purpose == outcome.sent.purpose


def check_caps(load: Load, log: Log) -> None:
    by_person: dict[Person, list[Outcome]] = defaultdict(list)
    for outcome in log.outcomes:
        if outcome.sent.purpose == CAPPED_PURPOSE and not has_opted_out(load, outcome):
            by_person[load.people.by_token[outcome.token]].append(outcome)
    check_none(
        [
            f"{each}, but has no cap"
            for each in log.ended(Ending.CAPPED)
            if each.sent.purpose not in (CAPPED_PURPOSE, BRIEF_PURPOSE)
        ]
        + [fault for person, outcomes in by_person.items() for fault in cap_faults(person, outcomes, load.inbox)],
        f"each of {len(by_person)} people got exactly the cap of {CAP} notifications",
    )


def cap_faults(person: Person, outcomes: Sequence[Outcome], inbox: Inbox) -> Iterator[str]:
    """She was sent more than the cap. If fewer arrived, a notification was lost, or was counted twice."""
    arrived = {outcome.sent.id for outcome in outcomes if inbox.attempts(outcome.push)}
    if len(arrived) != CAP:
        yield f"{person.user} got {len(arrived)}: {', '.join(sorted(arrived))}"
    for outcome in outcomes:
        if outcome.ending is Ending.CAPPED and outcome.sent.id in arrived:
            yield f"{outcome}, but that notification reached {person.user}"


def check_window(load: Load, log: Log) -> None:
    """Each notification was judged between its sending and its end, and only what is certain from that is a fault."""
    faults: list[str] = []
    counted: list[tuple[float, float]] = []
    for sent, began, ended in load.windows:
        if any(outcome.ending is Ending.CAPPED for outcome in log.by_notification[sent.id]):
            if not counted or began - counted[-1][1] > BRIEF_WINDOW_SECONDS:
                faults.append(f"{sent.id} was capped after the window had ended")
            continue
        if counted and ended - counted[-1][0] < BRIEF_WINDOW_SECONDS:
            faults.append(f"{sent.id} left within the window")
        counted.append((began, ended))
    check_none(faults, f"a brief cap let {len(counted)} of {len(load.windows)} through, one in each window")
    check(1 < len(counted) < len(load.windows), "that cap was reached, and its window ended")


def check_quiet_hours(load: Load, log: Log) -> None:
    held = [(outcome, end) for name, end in load.quiet_until.items() for outcome in log.by_notification[name]]
    check_none(
        (f"{each}" for each, end in held if min((at.time for at in load.inbox.attempts(each.push)), default=0) < end),
        f"each of {len(held)} pushes in quiet hours arrived, and only after their end",
    )
    check(bool(held), "the mix had pushes in quiet hours")


def check_superseding(load: Load, log: Log) -> None:
    collapsing = [outcome for outcome in log.outcomes if outcome.sent.collapse_id]
    latest_to_arrive: dict[tuple[str | None, str], int] = defaultdict(int)
    for outcome in collapsing:
        if load.inbox.attempts(outcome.push):
            key = (outcome.sent.collapse_id, outcome.token)
            latest_to_arrive[key] = max(latest_to_arrive[key], outcome.sent.serial)
    superseded = log.ended(Ending.SUPERSEDED)
    check_none(
        (f"{each}" for each in superseded if latest_to_arrive[each.sent.collapse_id, each.token] <= each.sent.serial),
        f"a later push arrived for each of the {len(superseded)} logged as superseded",
    )
    check_none(
        (fault for each in collapsing if each.push in load.overtaken for fault in overtaken_faults(load, each)),
        f"each of {len(load.overtaken)} pushes seen waiting behind a replacement was superseded, and stayed unsent",
    )


def overtaken_faults(load: Load, outcome: Outcome) -> Iterator[str]:
    if outcome.ending is not Ending.SUPERSEDED:
        yield f"{outcome}"
    if any(arrival.time >= load.overtaken[outcome.push] for arrival in load.inbox.attempts(outcome.push)):
        yield f"{outcome}, and arrived after its replacement"
