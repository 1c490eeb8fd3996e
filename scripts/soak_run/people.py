"""The users of a soak run, each of whom has a device with every provider."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from rig import Connection, token

from soak_run.caller import Caller

OPT_OUT_EVERY = 4


@dataclass(frozen=True)
class Person:
    user: str
    tokens: tuple[str, ...]
    refused_purpose: str | None
    """She turned it off before anything was sent to her."""


@dataclass(frozen=True)
class Audience:
    to: dict[str, list[str]]
    tokens: frozenset[str]
    """The devices that `to` should reach."""

    @classmethod
    def of(cls, people: Sequence[Person], topic: str | None = None) -> "Audience":
        """Names the people one by one, unless they are the subscribers of `topic`."""
        to = {"topics": [topic]} if topic else {"users": [person.user for person in people]}
        return cls(to, frozenset(each for person in people for each in person.tokens))


class People:
    def __init__(self, simulator: Connection) -> None:
        self.simulator = simulator
        self.numbers = itertools.count()
        self.by_token: dict[str, Person] = {}

    def enrol(self, caller: Caller, count: int, topic: str, purpose: str) -> list[Person]:
        """Registers new people, who subscribe to the topic. Every fourth turns the purpose off."""
        return [self.enrol_one(caller, topic, None if n % OPT_OUT_EVERY else purpose) for n in range(count)]

    def enrol_one(self, caller: Caller, topic: str, refused_purpose: str | None) -> Person:
        number = next(self.numbers)
        user = f"u{number}"
        devices = [
            {"provider": "apns", "token": token(number)},
            {"provider": "fcm", "token": f"soak:APA91b{token(number)}"},
            {"provider": "webpush", "subscription": self.simulator.call("POST", "/simulator/subscriptions")},
        ]
        answers = [caller.insist("POST", "devices", {**device, "user": user, "topics": [topic]}) for device in devices]
        if refused_purpose:
            caller.insist("PATCH", f"users/{user}", {"preferences": {refused_purpose: False}})
        person = Person(user, tuple(answer["token"] for answer in answers), refused_purpose)
        self.by_token.update(dict.fromkeys(person.tokens, person))
        return person
