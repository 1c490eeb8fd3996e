"""After the upgrade, follows each piece of unfinished work to its end, in the log and at the simulator."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from rig import check, check_equal, check_none, until

from upgrade.deployment import PATIENCE_SECONDS, Deployment
from upgrade.records import differences
from upgrade.unfinished import PACED_RATE, Job, UnfinishedWork

# What a notification says of itself from the start. Its other fields follow its progress.
FIXED_FIELDS = ("id", "label", "created_at", "scheduled_for", "rejected", "request")


def check_work_ends(work: UnfinishedWork) -> None:
    check_schedule_goes_on(work)
    for job in work.jobs.values():
        notification = wait_for_end(job)
        log = list(job.app.items(f"deliveries?notification={job.id}"))
        faults = [*faults_in_records(job, notification, log), *faults_at_provider(job, log, work.deployment)]
        check_none(faults, f'"{job.name}" ends with each recipient once ({len(job.outcomes)} in all)')
    check_second_tries(work)
    check_nothing_left_early(work)
    check_pace(work)
    check_totals(work.deployment)


def wait_for_end(job: Job) -> Any:
    path = f"notifications/{job.id}"
    until(f'"{job.name}" to end', lambda: job.app.call("GET", path)["finished_at"], PATIENCE_SECONDS, pause=0.1)
    return job.app.call("GET", path)


def faults_in_records(job: Job, notification: Any, log: list[Any]) -> Iterator[str]:
    fixed = {name: job.notification_before[name] for name in FIXED_FIELDS}
    counts = {"total": len(job.outcomes), "queued": 0, **Counter(job.outcomes.values())}
    yield from differences(fixed | {"status": "done", "counts": counts}, notification, job.id)

    logged = Counter((delivery["token"], delivery["status"]) for delivery in log)
    expected = Counter(job.outcomes.items())
    yield from (f"the log lacks {outcome}" for outcome in expected - logged)
    yield from (f"the log has {outcome} too often" for outcome in logged - expected)

    by_token = {delivery["token"]: delivery for delivery in log}
    for delivery in job.log_before:
        yield from differences(delivery, by_token.get(delivery["token"]), f"the delivery to {delivery['token']}")


def faults_at_provider(job: Job, log: list[Any], deployment: Deployment) -> Iterator[str]:
    attempts = defaultdict(list)
    for push in deployment.arrivals(job.name):
        attempts[push["token"]].append(push)
    recipients = {token for token, status in job.outcomes.items() if status == "accepted"}
    yield from (f"{token} was sent a push that it should not get" for token in attempts.keys() - recipients)

    may_repeat = recipients - {delivery["token"] for delivery in job.log_before} if job.may_be_in_flight else set()
    for token in recipients:
        accepted = sum(push["status"] == 200 for push in attempts[token])
        if accepted == 0 or (accepted > 1 and token not in may_repeat):
            yield f"{token} got the push {accepted} times"

    for delivery in log:
        if delivery["provider"] == "apns":
            ids = {push["headers"]["apns-id"] for push in attempts[delivery["token"]]}
            if ids - {delivery["provider_id"]}:
                yield f"{delivery['token']} is logged with the apns-id {delivery['provider_id']}, but was sent {ids}"


def check_schedule_goes_on(work: UnfinishedWork) -> None:
    app = work.busy
    path = f"schedules/{work.schedule['id']}"
    fixed = {name: value for name, value in work.schedule.items() if name not in ("next_at", "last_notification_id")}
    check_none(differences(fixed, app.call("GET", path), path), "a running schedule reads as it did")

    # Today's binary is running, so whatever fires from now on is its work.
    last = app.call("GET", path)["last_notification_id"]
    until("the schedule to fire again", lambda: app.call("GET", path)["last_notification_id"] != last, PATIENCE_SECONDS)
    app.call("DELETE", path)

    def firings() -> list[Any]:
        return list(app.items("notifications?label=repeated"))

    until("its notifications to end", lambda: all(each["finished_at"] for each in firings()), PATIENCE_SECONDS)
    log = app.items(f"deliveries?token={work.schedule_token}")
    outcomes = sorted((delivery["notification_id"], delivery["status"]) for delivery in log)
    check_equal(
        outcomes, sorted((each["id"], "accepted") for each in firings()), "it fires again, with one push a time"
    )


def check_second_tries(work: UnfinishedWork) -> None:
    """Production would accept these pushes now, so one that had lost its place would end there."""
    for name, token in work.second_try_tokens.items():
        (delivery,) = work.busy.items(f"deliveries?token={token}")
        check_equal(delivery["environment"], "sandbox", f'"{name}" goes on in the other environment')
        check(delivery["attempts"] >= 3, "it counts its attempts from before the upgrade")
    (device,) = work.busy.items(f"devices?token={work.second_try_tokens['second try']}")
    check_equal(device["environment"], "sandbox", "the device remembers the environment that accepted it")


def check_nothing_left_early(work: UnfinishedWork) -> None:
    due_times = {
        "delayed": datetime.fromisoformat(work.jobs["delayed"].notification_before["scheduled_for"]),
        "local time": work.due_in_the_later_zone,
    }
    for name, due in due_times.items():
        sent_before = {delivery["token"] for delivery in work.jobs[name].log_before}
        pushes = [push for push in work.deployment.arrivals(name) if push["token"] not in sent_before]
        first = min(datetime.fromisoformat(push["received_at"]) for push in pushes)
        check(first >= due, f'"{name}" waits for its time')


def check_pace(work: UnfinishedWork) -> None:
    """The pushes that fell due while no gateway ran must not leave in one burst."""
    arrivals = work.deployment.arrivals("paced")
    times = sorted(datetime.fromisoformat(push["received_at"]).timestamp() for push in arrivals)
    busiest = max(sum(start <= time < start + 1 for time in times) for start in times)
    # A push that is slow to arrive, or is sent again after the kill, can share a second with the next ones.
    check(busiest <= 2 * PACED_RATE + 1, f'"paced" keeps its rate: at most {busiest} pushes arrived in one second')


def check_totals(deployment: Deployment) -> None:
    for name, app in deployment.apps.items():
        logged = Counter(delivery["status"] for delivery in app.items("deliveries"))
        expected = {"totals": dict(logged), "queued": len(list(app.items("deliveries?status=queued")))}
        found = app.call("GET", "stats") | app.call("GET", f"/v1/apps/{name}")
        check_none(differences(expected, found, name), f"the statistics and the queue's depth of {name} fit its log")
