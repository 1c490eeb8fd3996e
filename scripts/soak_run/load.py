"""The requests of a soak run, and the record of what was acknowledged."""

import itertools
import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from rig import Connection, Rig, token

from soak_run.caller import Caller
from soak_run.inbox import Inbox, Push, unix_time
from soak_run.people import Audience, People, Person
from soak_run.settings import BRIEF_PURPOSE, CAP, CAPPED_PURPOSE, PROVIDER_FAULTS, QUIET_PURPOSE, UNCAPPED_PURPOSE

SUBSCRIBERS = 200
CAMPAIGN_TOKENS = frozenset(token(10**10 + number) for number in range(6000))
CAMPAIGN = Audience({"topics": ["sale"]}, CAMPAIGN_TOKENS)

Step = tuple[Callable[[Caller], object], float]
"""What one caller does again and again, and the seconds for which it pauses in between."""


@dataclass(frozen=True)
class Sent:
    """A notification that a gateway has acknowledged."""

    id: str
    serial: int
    """It rises from each of a caller's notifications to the next."""
    body: str
    tokens: frozenset[str]
    purpose: str | None
    collapse_id: str | None


class Load:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.inbox = Inbox(rig.to_simulator())
        self.people = People(rig.to_simulator())
        self.is_over = threading.Event()
        self.serials = itertools.count()
        self.subscribers: list[Person] = []
        self.sent: dict[str, Sent] = {}
        self.cancelled: dict[str, str] = {}  # The values are the statuses with which cancellations were answered.
        self.overtaken: dict[Push, float] = {}  # Seen waiting, until that time, after their replacements had left.
        self.quiet_until: dict[str, float] = {}  # By notification.
        self.windows: list[tuple[Sent, float, float]] = []  # When each was sent, and when it was seen to be done.
        self.registered: set[str] = set()
        self.latest_campaign: str | None = None
        self.retries = 0

    def prepare(self, gateway: Connection) -> None:
        """Registers the subscribers, and makes the simulator faulty."""
        self.subscribers = self.people.enrol(Caller([gateway]), SUBSCRIBERS, "news", UNCAPPED_PURPOSE)
        for fault in PROVIDER_FAULTS:
            self.rig.to_simulator().call("POST", "/simulator/rules", fault)

    def prepare_campaigns(self, gateway: Connection) -> None:
        rows = ({"token": each, "topics": ["sale"]} for each in CAMPAIGN_TOKENS)
        gateway.call("POST", "devices/import", "\n".join(map(json.dumps, rows)).encode())

    @property
    def news(self) -> Audience:
        return Audience.of(self.subscribers, "news")

    def common_steps(self) -> list[Step]:
        """Those of every run, beside its single sends."""
        return [
            (self.fan_out, 2),
            (self.exceed_cap, 0.5),
            (self.replace_waiting, 0.5),
            (self.outlast_window, 0.5),
            (self.send_in_quiet_hours, 5),
            (self.register, 0.05),
            (lambda _: self.inbox.read(), 0.5),
        ]

    @contextmanager
    def running(self, steps: Sequence[Step], make_caller: Callable[[], Caller]) -> Iterator[None]:
        """Gives each step a caller, which repeats it until the block ends. A caller's failure is raised then."""
        callers = [make_caller() for _ in steps]
        with ThreadPoolExecutor(len(steps)) as pool:
            results = [pool.submit(self.repeat, step, caller) for step, caller in zip(steps, callers, strict=True)]
            try:
                yield
            finally:
                self.is_over.set()
            for result in results:
                result.result()
        self.retries = sum(caller.retries for caller in callers)

    def repeat(self, step: Step, caller: Caller) -> None:
        action, pause = step
        try:
            while not self.is_over.wait(pause):
                # Most requests stay with the node that last answered, or a frozen one would hold up every caller.
                if pause >= 0.5 or random.random() < 0.02:
                    caller.choose_node()
                action(caller)
        finally:
            self.is_over.set()  # One caller's failure ends the whole load.

    def send(
        self,
        caller: Caller,
        audience: Audience,
        purpose: str | None = None,
        collapse_id: str | None = None,
        **timing: int | None,
    ) -> Sent:
        serial = next(self.serials)
        body = f"Number {serial}"
        request = {"to": audience.to, "body": body, "purpose": purpose, "collapse_id": collapse_id, **timing}
        name = caller.insist("POST", "notifications", request)["id"]
        if name in self.sent:
            raise SystemExit(f"Two notifications were acknowledged with the id {name}.")
        self.sent[name] = Sent(name, serial, body, audience.tokens, purpose, collapse_id)
        return self.sent[name]

    def send_one(self, caller: Caller) -> Sent:
        """Sends to one user, or to one token that is not registered."""
        if random.random() < 0.5:
            person = random.choice(self.subscribers)
            return self.send(caller, Audience.of([person]), random.choice([None, UNCAPPED_PURPOSE]))
        tokens = [token(10**9 + random.randrange(SUBSCRIBERS))]
        return self.send(caller, Audience({"tokens": tokens}, frozenset(tokens)))

    def fan_out(self, caller: Caller) -> None:
        self.send(caller, self.news, random.choice([None, UNCAPPED_PURPOSE]))

    def exceed_cap(self, caller: Caller) -> None:
        """Sends more than the cap allows. The people are new each time, so that caps fill up all through the run."""
        topic = f"group-{next(self.serials)}"
        # Forty people have too many devices for a small audience, so theirs is read while sending proceeds.
        group = self.people.enrol(caller, random.choice([4, 4, 4, 40]), topic, CAPPED_PURPOSE)
        for _ in range(CAP + 2):
            caller.choose_node()
            self.send(caller, Audience.of(group, random.choice([None, topic])), CAPPED_PURPOSE)
            time.sleep(random.choice([0, 0, 0.1]))

    def outlast_window(self, caller: Caller) -> None:
        """Sends to one person under a brief cap, each time when the last has ended."""
        began = time.time()
        sent = self.send(caller, Audience.of(self.subscribers[:1]), BRIEF_PURPOSE)
        while caller.insist("GET", f"notifications/{sent.id}")["status"] != "done":
            time.sleep(0.05)
        self.windows.append((sent, began, time.time()))

    def send_in_quiet_hours(self, caller: Caller) -> None:
        """Gives someone quiet hours that end with a minute, at least ten seconds from now."""
        person = self.people.enrol_one(caller, "none", None)
        end = (time.time() + 70) // 60 * 60
        hours = {key: time.strftime("%H:%M", time.gmtime(at)) for key, at in (("from", end - 3600), ("to", end))}
        caller.insist("PATCH", f"users/{person.user}", {"time_zone": "UTC", "quiet_hours": hours})
        self.quiet_until[self.send(caller, Audience.of([person]), QUIET_PURPOSE).id] = end

    def replace_waiting(self, caller: Caller) -> None:
        """Sends one notification slowly, and then its replacement at once. Notes which pushes that overtook."""
        audience = self.news if random.random() < 0.1 else Audience.of(random.sample(self.subscribers, 4))
        old = self.send(caller, audience, UNCAPPED_PURPOSE, "score", rate=len(audience.tokens) // 3)
        caller.choose_node()
        new = self.send(caller, audience, UNCAPPED_PURPOSE, "score")
        time.sleep(0.5)
        replacements = caller.insist("GET", f"deliveries?notification={new.id}&status=accepted&limit=1000")["items"]
        replaced_tokens = {delivery["token"] for delivery in replacements}
        queued = caller.insist("GET", f"deliveries?notification={old.id}&status=queued&limit=1000")["items"]
        now = time.time()
        for delivery in queued:
            # A push that is already due may have left before its replacement.
            due = unix_time(delivery["next_attempt_at"]) if delivery["next_attempt_at"] else now
            if due > now and delivery["token"] in replaced_tokens:
                self.overtaken[Push(old.body, delivery["token"])] = due

    def run_campaign(self, caller: Caller) -> None:
        """Sends to an audience of many batches. One goes at a time, so that the simulator's inbox cannot overflow."""
        if self.latest_campaign and caller.insist("GET", f"notifications/{self.latest_campaign}")["status"] != "done":
            return
        self.latest_campaign = self.send(caller, CAMPAIGN).id

    def send_and_cancel(self, caller: Caller) -> None:
        """Cancels a fan-out on any node, before it starts, while it is being sent, or after its end."""
        audience, delay, rate = random.choice(
            [(self.news, None, None), (self.news, 1, None), (self.news, None, 300), (CAMPAIGN, None, 1000)]
        )
        name = self.send(caller, audience, delay=delay, rate=rate).id
        time.sleep(random.choice([0, 0.02, 0.2, 1]))
        caller.choose_node()
        self.cancelled[name] = caller.insist("POST", f"notifications/{name}/cancel")["status"]

    def register(self, caller: Caller) -> None:
        written = token(10**8 + next(self.serials))
        caller.insist("POST", "devices", {"token": written, "user": "visitor"})
        self.registered.add(written)
