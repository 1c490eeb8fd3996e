"""Delayed requests and schedules to a device or a token, whose user changes under the old binary while they wait.

The releases did not record whom such a request was for, so the upgrade has to work that out.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any
from urllib.parse import urlencode

from rig import check_none, token, until

from upgrade.deployment import PATIENCE_SECONDS, Deployment, outcomes
from upgrade.unfinished import LEAD_SECONDS


@dataclass(frozen=True)
class Story:
    """The users that one device has in turn, before and after the requests are accepted. None is nobody."""

    name: str
    before: tuple[str | None, ...]
    after: tuple[str | None, ...]
    arrives: bool


STORIES = [
    Story("the user stays", before=("ann",), after=("ann",), arrives=True),
    Story("the user had changed already", before=("bea", "cat"), after=(), arrives=True),
    Story("a guest stays", before=(None,), after=(), arrives=True),
    Story("a guest signs in", before=(None,), after=("dee",), arrives=True),
    Story("another user signs in", before=("eve",), after=("fay",), arrives=False),
    Story("the user signs out", before=("gia",), after=(None,), arrives=False),
    Story("a guest signs in and hands over", before=(None,), after=("hal", "ida"), arrives=False),
]
TOKENS = {story: token(500 + number) for number, story in enumerate(STORIES)}
# A device that only gets a new token has the same user, though it looks much the same in the database.
REFRESHED = Story("the token changes", before=("joy",), after=(), arrives=True)
OLD_TOKEN, NEW_TOKEN = token(520), token(521)


@dataclass
class Request:
    story: Story
    text: str
    id: str
    is_schedule: bool


class AddressedWork:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.app = deployment.busy
        self.requests: list[Request] = []

    def prepare(self) -> None:
        devices = {story: self.pass_through(TOKENS[story], story.before) for story in STORIES}
        refreshed = self.pass_through(OLD_TOKEN, REFRESHED.before)
        for is_schedule in (False, True):
            self.ask(REFRESHED, "devices", refreshed["id"], is_schedule)
        for story, is_schedule in product(STORIES, (False, True)):
            self.ask(story, "devices", devices[story]["id"], is_schedule)
            self.ask(story, "tokens", TOKENS[story], is_schedule)
        self.app.call("POST", "devices", {"token": NEW_TOKEN, "previous_token": OLD_TOKEN})
        for story in STORIES:
            self.pass_through(TOKENS[story], story.after)

    def pass_through(self, device_token: str, users: tuple[str | None, ...]) -> Any:
        """Gives the token each of the users in turn, and returns its device."""
        device = self.app.call("POST", "devices", {"token": device_token})
        for user in users:
            if user:
                device = self.app.call("POST", "devices", {"token": device_token, "user": user})
            elif device["user"]:
                self.app.call("POST", "devices/sign_out", {"token": device_token})
        return device

    def ask(self, story: Story, kind: str, name: str, is_schedule: bool) -> None:
        text = f"{'a schedule' if is_schedule else 'a delayed request'} to {kind} when {story.name}"
        push = {"to": {kind: [name]}, "body": text, "label": text}
        if is_schedule:
            answer = self.app.call("POST", "schedules", {"every": LEAD_SECONDS, "notification": push})
        else:
            answer = self.app.call("POST", "notifications", push | {"delay": LEAD_SECONDS})
        self.requests.append(Request(story, text, answer["id"], is_schedule))

    def check(self) -> None:
        check_none(self.leaks(), "a device's later user has in her export nothing that waits for an earlier one")
        faults = [fault for request in self.requests for fault in self.faults_in_log(request)]
        pushes = self.deployment.pushes()
        faults += [fault for request in self.requests for fault in self.faults_at_provider(request, pushes)]
        check_none(faults, f"each of {len(self.requests)} requests to a device or a token is for the user who had it")
        check_none(self.leaks(), "nor has she any of them once they have ended")

    def leaks(self) -> Iterator[str]:
        for story in STORIES:
            if not story.arrives and (user := story.after[-1]):
                export = json.dumps(self.app.call("GET", f"users/{user}/export"))
                yield from (f"{user} has {each.text}" for each in self.requests if json.dumps(each.text) in export)

    def faults_in_log(self, request: Request) -> Iterator[str]:
        expected = ["accepted" if request.story.arrives else "cancelled UserChanged"]
        for notification in self.firings(request) if request.is_schedule else [request.id]:
            if (found := outcomes(self.app, notification)) != expected:
                yield f"{request.text} ended as {found}, not as {expected}"

    def faults_at_provider(self, request: Request, pushes: list[Any]) -> Iterator[str]:
        arrived = {push["token"] for push in self.deployment.arrivals(request.text, among=pushes)}
        recipient = NEW_TOKEN if request.story == REFRESHED else TOKENS[request.story]
        if arrived != ({recipient} if request.story.arrives else set()):
            yield f"{request.text} arrived at {arrived or 'no token'}"

    def firings(self, schedule: Request) -> list[str]:
        """Waits for the schedule to fire, and deletes it."""
        path = f"schedules/{schedule.id}"
        until(f"{path} to fire", lambda: self.app.call("GET", path)["last_notification_id"], PATIENCE_SECONDS)
        self.app.call("DELETE", path)
        return [each["id"] for each in self.app.items(f"notifications?{urlencode({'label': schedule.text})}")]
