"""What format 2 keeps about people and their devices: choices, quiet hours, caps, badges, opt-outs and browsers."""

from datetime import UTC, datetime, timedelta

from rig import check_equal, token

from upgrade.deployment import DIGEST_CAP, Deployment, outcomes, send_and_wait, wait_for_reason
from upgrade.phone import Phone

CHOICES = {"news": False, "offers": True}
# Each kind of person for whom the gateway counts. The last token is never registered.
COUNTED = {"a user": token(600), "a guest": token(601), "a bare device": token(602), "a bare token": token(603)}
OPTED_OUT = {"the app": token(610), "the backend": token(611), "an import": token(612)}
SLEEPERS = {"a user": token(620), "a guest": token(621)}
LEAVERS = {"signs out": token(630), "signs in": token(631)}
TRACKED_TOKEN = token(640)
TRACEPARENT = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"


class People:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.app = deployment.apps["people"]
        now = datetime.now(UTC)
        self.quiet_hours = {"from": f"{now - timedelta(hours=1):%H:%M}", "to": f"{now + timedelta(hours=3):%H:%M}"}
        self.endpoint = ""
        self.tracked = ""

    def phone(self, name: str) -> Phone:
        return Phone(self.deployment, "people", name)

    def prepare(self) -> None:
        self.make_choices()
        self.count()
        self.opt_out()
        self.fall_asleep()
        subscription = self.deployment.simulator.call("POST", "/simulator/subscriptions")
        self.endpoint = subscription["endpoint"]
        self.phone("browser").call("devices", provider="webpush", subscription=subscription, topics=["public-web"])
        self.phone("tracked").sign_in(TRACKED_TOKEN, "tracked")
        push = {"to": {"users": ["tracked"]}, "body": "Tracked", "track": True}
        self.tracked = send_and_wait(self.app, push, traceparent=TRACEPARENT)["id"]

    def make_choices(self) -> None:
        record = {"tags": {"first_name": "Zoë"}, "time_zone": "Europe/Paris", "locale": "fr", "preferences": CHOICES}
        self.app.call("PATCH", "users/zoe", record)
        self.app.call("PATCH", "users/without-devices", {"preferences": CHOICES})
        self.phone("a user").sign_in(COUNTED["a user"], "zoe")
        self.phone("a guest").register(COUNTED["a guest"])
        self.phone("signs out").sign_in(LEAVERS["signs out"], "leaver")
        self.phone("signs in").register(LEAVERS["signs in"])
        for name in ("a guest", *LEAVERS):
            self.phone(name).call("preferences", preferences=CHOICES)
        send_and_wait(self.app, {"to": {"users": ["zoe"]}, "body": "An offer", "purpose": "offers"})

    def count(self) -> None:
        """Leaves each person one notification short of the cap."""
        self.app.call("POST", "devices", {"token": COUNTED["a bare device"]})
        to = {"tokens": list(COUNTED.values())}
        send_and_wait(self.app, {"to": to, "body": "Unread", "badge_increment": 5})
        for _ in range(DIGEST_CAP - 1):
            send_and_wait(self.app, {"to": to, "body": "Digest", "purpose": "digest"})

    def opt_out(self) -> None:
        self.phone("opted out").register(OPTED_OUT["the app"], opted_out=True)
        self.app.call("POST", "devices", {"token": OPTED_OUT["the backend"], "opted_out": True})
        self.app.call("POST", "devices/import", f"token,opted_out\n{OPTED_OUT['an import']},true\n".encode())

    def fall_asleep(self) -> None:
        self.phone("a user asleep").sign_in(SLEEPERS["a user"], "sleeper")
        self.phone("a guest asleep").register(SLEEPERS["a guest"])
        for name in SLEEPERS:
            self.phone(f"{name} asleep").call("preferences", quiet_hours=self.quiet_hours)
        self.send_to_sleepers()

    def send_to_sleepers(self) -> None:
        push = {"to": {"tokens": list(SLEEPERS.values())}, "body": "At night", "purpose": "news"}
        wait_for_reason(self.app, self.app.call("POST", "notifications", push)["id"], "QuietHours", len(SLEEPERS))

    def check(self) -> None:
        self.check_choices()
        self.check_counts()
        self.check_opt_outs()
        self.check_quiet_hours()
        subscribers = self.deployment.reached(self.app, to={"topics": ["public-web"]})
        check_equal(subscribers, [self.endpoint], "a browser can still decrypt its pushes")
        for name in ("a guest", "tracked"):
            self.phone(name).call("receipts", notification_id=self.tracked, event="opened")
        opened = self.app.call("GET", f"notifications/{self.tracked}")["receipts"]["opened"]
        check_equal(opened, 1, "a first receipt for an old push counts, from the device that it left for")
        self.check_a_no_stays()

    def check_choices(self) -> None:
        for name in ("a user", "a guest"):
            record = self.phone(name).call("preferences")
            check_equal((record["preferences"], record["badge"]), (CHOICES, 5), f"{name} reads her choices and badge")
        self.app.call("POST", "devices", {"token": token(604), "user": "without-devices"})
        choosers = [COUNTED["a user"], COUNTED["a guest"], token(604)]
        found = {purpose: self.reached(choosers, purpose=purpose) for purpose in CHOICES}
        check_equal(found, {"news": [], "offers": choosers}, "what people turned off or on decides what they get")
        push = {"to": {"users": ["zoe"]}, "body": "Hello {{ first_name }}", "personalize": True}
        send_and_wait(self.app, push)
        check_equal(len(self.deployment.arrivals("Hello Zoë")), 1, "a user's tags fill a placeholder")

    def check_counts(self) -> None:
        tokens = list(COUNTED.values())
        send_and_wait(self.app, {"to": {"tokens": tokens}, "body": "One more", "badge_increment": 1})
        badges = {push["token"]: push["payload"]["aps"]["badge"] for push in self.deployment.arrivals("One more")}
        check_equal(badges, dict.fromkeys(tokens, 6), "each kind of person's badge counts on")
        check_equal(self.reached(tokens, purpose="digest"), tokens, "each gets the last push that her cap allows")
        one_too_many = send_and_wait(self.app, {"to": {"tokens": tokens}, "body": "Digest", "purpose": "digest"})
        check_equal(outcomes(self.app, one_too_many["id"]), ["skipped Capped"] * len(tokens), "and not the next")

    def check_opt_outs(self) -> None:
        tokens = list(OPTED_OUT.values())
        check_equal(self.reached(tokens), [], "an opt-out by the app, the backend or an import holds")
        for device_token in tokens:
            self.phone("opted out").register(device_token)
        check_equal(self.reached(tokens), [], "each holds when the app next starts")
        self.phone("opted out").register(OPTED_OUT["the app"], opted_out=False)
        check_equal(self.reached(tokens[:1]), tokens[:1], "the app can lift its own")

    def check_quiet_hours(self) -> None:
        self.send_to_sleepers()
        check_equal(self.deployment.arrivals("At night"), [], "quiet hours hold an old push and a new one")

    def check_a_no_stays(self) -> None:
        self.phone("signs out").call("devices/sign_out")
        self.phone("signs in").sign_in(LEAVERS["signs in"], "newcomer")
        reached = self.reached(list(LEAVERS.values()), purpose="news")
        check_equal(reached, [], "a purpose that was off stays off through a sign-out and a sign-in")

    def reached(self, tokens: list[str], **fields: object) -> list[str]:
        return self.deployment.reached(self.app, to={"tokens": tokens}, **fields)
