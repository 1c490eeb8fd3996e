"""The requests of a soak run, and the record of what was acknowledged."""

import itertools
import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from rig import Connection, Rig, token

from soak_run.caller import Caller

SUBSCRIBERS = 600
CAMPAIGN_SUBSCRIBERS = 6000
PROVIDER_FAULTS: list[dict[str, object]] = [
    {"reason": "TooManyRequests", "chance": 0.02},
    {"reason": "InternalServerError", "chance": 0.01},
    {"reason": "BadTopic", "chance": 0.005},
    {"reason": "Shutdown", "chance": 0.0005},
    {"action": "stall", "seconds": 2, "chance": 0.002},
    {"action": "refuse_stream", "chance": 0.01},
    {"action": "goaway", "chance": 0.0005},
    {"action": "disconnect", "chance": 0.0005},
]

Step = tuple[Callable[[Caller], object], float]
"""What one caller does again and again, and the seconds for which it pauses in between."""


class Load:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.is_over = threading.Event()
        self.serials = itertools.count()
        self.recipients: dict[str, int] = {}  # The keys are the acknowledged notifications.
        self.cancelled: dict[str, str] = {}  # The values are the statuses with which cancellations were answered.
        self.registered: set[str] = set()
        self.accepted_by_simulator: set[str] = set()
        self.latest_campaign: str | None = None
        self.retries = 0

    def prepare(self, gateway: Connection) -> None:
        """Registers the subscribers, and makes the simulator faulty."""
        for number in range(SUBSCRIBERS):
            gateway.call("POST", "devices", {"token": token(number), "user": f"u{number}", "topics": ["news"]})
        for fault in PROVIDER_FAULTS:
            self.rig.to_simulator().call("POST", "/simulator/rules", fault)

    def prepare_campaigns(self, gateway: Connection) -> None:
        rows = ({"token": token(10**10 + number), "topics": ["sale"]} for number in range(CAMPAIGN_SUBSCRIBERS))
        gateway.call("POST", "devices/import", "\n".join(map(json.dumps, rows)).encode())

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
        while not self.is_over.wait(pause):
            # Most requests stay with the node that last answered, or a frozen one would hold up every caller.
            if pause >= 1 or random.random() < 0.02:
                caller.choose_node()
            action(caller)

    def send(self, caller: Caller, recipients: int, **fields: object) -> str:
        name = str(caller.insist("POST", "notifications", fields)["id"])
        self.recipients[name] = recipients
        return name

    def send_one(self, caller: Caller) -> str:
        number = random.randrange(SUBSCRIBERS)
        to = random.choice([{"users": [f"u{number}"]}, {"tokens": [token(10**9 + number)]}])
        return self.send(caller, 1, to=to, body="One")

    def fan_out(self, caller: Caller) -> None:
        self.send(caller, SUBSCRIBERS, to={"topics": ["news"]}, body="Many")

    def run_campaign(self, caller: Caller) -> None:
        """Sends to an audience of many batches. One goes at a time, so that the simulator's inbox cannot overflow."""
        if self.latest_campaign and caller.insist("GET", f"notifications/{self.latest_campaign}")["status"] != "done":
            return
        self.latest_campaign = self.send(caller, CAMPAIGN_SUBSCRIBERS, to={"topics": ["sale"]}, body="Sale")

    def send_and_cancel(self, caller: Caller) -> None:
        """Cancels a fan-out on any node, before it starts, while it is being sent, or after its end."""
        kinds: list[tuple[str, int, dict[str, int]]] = [
            ("news", SUBSCRIBERS, {}),
            ("news", SUBSCRIBERS, {"delay": 1}),
            ("news", SUBSCRIBERS, {"rate": 300}),
            ("sale", CAMPAIGN_SUBSCRIBERS, {"rate": 1000}),
        ]
        topic, recipients, timing = random.choice(kinds)
        name = self.send(caller, recipients, to={"topics": [topic]}, body="Mistake", **timing)
        time.sleep(random.choice([0, 0.02, 0.2, 1]))
        caller.choose_node()
        self.cancelled[name] = caller.insist("POST", f"notifications/{name}/cancel")["status"]

    def register(self, caller: Caller) -> None:
        written = token(10**6 + next(self.serials))
        caller.insist("POST", "devices", {"token": written, "user": "visitor"})
        self.registered.add(written)

    def read_inbox(self) -> None:
        """This must be called again before the simulator's 10,000 places have filled."""
        pushes = self.rig.to_simulator().call("GET", "/simulator/pushes")["items"]
        self.accepted_by_simulator |= {push["headers"]["apns-id"] for push in pushes if push["status"] == 200}
