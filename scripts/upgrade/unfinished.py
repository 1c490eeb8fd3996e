"""Has the old binary start work of every kind, and holds each piece up so that it is unfinished at the upgrade."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from rig import Connection, token, until

from upgrade.deployment import MAX_QUEUED, PATIENCE_SECONDS, Deployment, fcm_token, wait_for_attempts, wait_for_counts

# Timed work falls due this long after it is made. The old binary must have been stopped by then.
LEAD_SECONDS = 15
CAMPAIGN_DEVICES = 2500
SENT_BEFORE_THE_PAUSE = 150
PACED_RATE = 2


@dataclass
class Job:
    """One unfinished notification. Its name is also its label and its text, by which its pushes are recognised."""

    name: str
    app: Connection
    id: str
    outcomes: dict[str, str]
    """The status with which each token must end."""
    may_be_in_flight: bool
    """A push that was on its way when the old binary was killed may be sent again, as the manual says."""
    notification_before: Any = None
    log_before: list[Any] = field(default_factory=list)


class UnfinishedWork:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.busy = deployment.busy
        self.jobs: dict[str, Job] = {}
        self.schedule: Any = None
        self.schedule_token = token(260)
        self.second_try_tokens = {"second try": token(210), "second try of a fan-out": token(1000)}
        self.due_in_the_later_zone = datetime.max.replace(tzinfo=UTC)

    def start(self) -> None:
        # The simulator uses the first rule that fits. The fan-outs' rules fit any token, so they follow the others.
        self.start_retries()
        self.start_second_tries()
        self.start_fan_outs()
        self.start_push_in_flight()
        self.start_schedule()
        self.start_local_time()
        self.start_timed_sends()
        for job in self.jobs.values():
            job.notification_before = job.app.call("GET", f"notifications/{job.id}")
            job.log_before = list(job.app.items(f"deliveries?notification={job.id}"))

    def send(
        self, name: str, app: Connection, tokens: Iterable[str], may_be_in_flight: bool = False, **fields: object
    ) -> Job:
        """Sends a notification that must in the end be accepted for each of `tokens`."""
        notification = app.call("POST", "notifications", {"body": name, "label": name, **fields})
        job = Job(name, app, notification["id"], dict.fromkeys(tokens, "accepted"), may_be_in_flight)
        self.jobs[name] = job
        return job

    def register(self, device_token: str, user: str, **fields: object) -> None:
        self.busy.call("POST", "devices", {"token": device_token, "user": user, **fields})

    def start_retries(self) -> None:
        for name, device_token, provider, reason in (
            ("retry for APNs", token(200), "apns", "TooManyRequests"),
            ("retry for FCM", fcm_token(200), "fcm", "UNAVAILABLE"),
        ):
            self.register(device_token, name, provider=provider)
            self.deployment.add_rule(token=device_token, reason=reason)
            job = self.send(name, self.busy, [device_token], to={"users": [name]})
            wait_for_attempts(self.busy, job.id, 1)

    def start_second_tries(self) -> None:
        """Production does not know these tokens, and the sandbox, which is asked next, is too busy to say."""
        for device_token in self.second_try_tokens.values():
            self.deployment.add_rule(token=device_token, environment="production", reason="BadDeviceToken", times=1)
            self.deployment.add_rule(token=device_token, environment="sandbox", reason="TooManyRequests")
        registered = self.second_try_tokens["second try"]
        self.register(registered, "developer")
        small = self.send("second try", self.busy, [registered], to={"users": ["developer"]})
        wait_for_attempts(self.busy, small.id, 2)

        unregistered = [token(number) for number in range(1000, 1120)]
        large = self.send("second try of a fan-out", self.busy, unregistered, to={"tokens": unregistered})
        wait_for_counts(self.busy, large.id, accepted=len(unregistered) - 1)
        wait_for_attempts(self.busy, large.id, 2)

    def start_fan_outs(self) -> None:
        """The sandbox takes some pushes and then refuses the key. The route pauses, and its queue fills half-way."""
        app = self.deployment.campaign
        devices = {f"fan{number}": token(10_000 + number) for number in range(CAMPAIGN_DEVICES)}
        rows = "".join(f"{device_token},{user},fans\n" for user, device_token in devices.items())
        app.call("POST", "devices/import", f"token,user,topics\n{rows}".encode())
        self.deployment.add_rule(environment="sandbox", action="answer", times=SENT_BEFORE_THE_PAUSE)
        self.deployment.add_rule(environment="sandbox", reason="InvalidProviderToken")

        # The named users are spread over the topic, which must not reach them a second time.
        audience = {"users": list(devices)[::50], "topics": ["fans"]}
        job = self.send("fan-out to a topic", app, devices.values(), to=audience)
        wait_for_counts(app, job.id, accepted=SENT_BEFORE_THE_PAUSE, total=MAX_QUEUED // 2)

        def is_paused() -> bool:
            return any(route["state"] == "paused" for route in app.call("GET", "/v1/apps/campaign")["health"])

        until("the campaign's route to pause", is_paused, PATIENCE_SECONDS)
        users = list(devices)[: MAX_QUEUED // 2]
        self.send("fan-out to users", app, (devices[user] for user in users), to={"users": users})
        # A device that registers after a fan-out has begun is left out of it.
        app.call("POST", "devices", {"token": token(9999), "topics": ["fans"]})

    def start_push_in_flight(self) -> None:
        self.deployment.add_rule(token=token(220), action="stall")
        self.send("in flight", self.busy, [token(220)], may_be_in_flight=True, to={"tokens": [token(220)]})
        self.register(token(221), "in flight")
        self.deployment.add_rule(token=token(221), action="stall")
        self.send("in flight to a user", self.busy, [token(221)], may_be_in_flight=True, to={"users": ["in flight"]})

    def start_schedule(self) -> None:
        self.register(self.schedule_token, "regular")
        push = {"to": {"users": ["regular"]}, "body": "repeated", "label": "repeated"}
        path = "schedules/" + self.busy.call("POST", "schedules", {"every": 5, "notification": push})["id"]
        until("the schedule to fire", lambda: self.busy.call("GET", path)["last_notification_id"], PATIENCE_SECONDS)
        self.schedule = self.busy.call("GET", path)

    def start_local_time(self) -> None:
        """Kathmandu is a quarter of an hour ahead of Kolkata, so its push leaves at once while the others wait."""
        early, late, replaced, replacement, signed_out = (token(number) for number in range(230, 235))
        self.register(early, "early", topics=["morning"], time_zone="Asia/Kathmandu")
        for user, device_token in (("late", late), ("replaced", replaced), ("signed out", signed_out)):
            self.register(device_token, user, topics=["morning"], time_zone="Asia/Kolkata")
        due = datetime.now(ZoneInfo("Asia/Kolkata")).replace(microsecond=0) + timedelta(seconds=LEAD_SECONDS)
        self.due_in_the_later_zone = due
        job = self.send(
            "local time",
            self.busy,
            [early, late, replacement],
            to={"topics": ["morning"]},
            local_time=f"{due:%Y-%m-%dT%H:%M:%S}",
        )
        wait_for_counts(self.busy, job.id, accepted=1, total=4)
        self.busy.call("POST", "devices", {"token": replacement, "previous_token": replaced})
        self.busy.call("POST", "devices/sign_out", {"token": signed_out})
        job.outcomes[signed_out] = "cancelled"

    def start_timed_sends(self) -> None:
        self.register(token(240), "patient", topics=["later"])
        self.send("delayed", self.busy, [token(240)], to={"topics": ["later"]}, delay=LEAD_SECONDS)
        tokens = [token(2000 + number) for number in range(PACED_RATE * LEAD_SECONDS)]
        paced = self.send("paced", self.busy, tokens, may_be_in_flight=True, to={"tokens": tokens}, rate=PACED_RATE)
        wait_for_counts(self.busy, paced.id, accepted=1)
