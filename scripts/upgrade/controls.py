"""What format 2 keeps to hold pushes back: a paused app, paused notifications, and the mark of a newer push."""

from rig import Connection, check_equal, token

from upgrade.deployment import Deployment, outcomes, send_and_wait

TOKEN = token(700)


class Controls:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.app = deployment.apps["people"]
        self.paused_app = deployment.apps["paused"]
        self.ids: dict[str, str] = {}

    def prepare(self) -> None:
        for app in (self.app, self.paused_app):
            app.call("POST", "devices", {"token": TOKEN, "user": "patient"})
            app.call("POST", "pause")
        self.enqueue(self.paused_app, "in a paused app")
        # The app's pause keeps these two from leaving before they have pauses of their own.
        self.enqueue(self.app, "paused")
        self.enqueue(self.app, "overtaken", collapse_id="score")
        for name in ("paused", "overtaken"):
            self.app.call("POST", f"notifications/{self.ids[name]}/pause")
        self.app.call("POST", "resume")
        send_and_wait(self.app, {"to": {"users": ["patient"]}, "body": "The newer score", "collapse_id": "score"})

    def enqueue(self, app: Connection, name: str, **fields: object) -> None:
        push = {"to": {"users": ["patient"]}, "body": name, "label": name, **fields}
        self.ids[name] = app.call("POST", "notifications", push)["id"]

    def check(self) -> None:
        check_equal(self.paused_app.call("GET", "/v1/apps/paused")["paused"], True, "a paused app is still paused")
        check_equal(self.arrived(), [], "nothing that was paused has left")
        self.paused_app.call("POST", "resume")
        for name in ("paused", "overtaken"):
            self.app.call("POST", f"notifications/{self.ids[name]}/resume")
        check_equal(outcomes(self.paused_app, self.ids["in a paused app"]), ["accepted"], "the app can be resumed")
        check_equal(outcomes(self.app, self.ids["paused"]), ["accepted"], "so can a notification")
        overtaken = outcomes(self.app, self.ids["overtaken"])
        check_equal(overtaken, ["cancelled Superseded"], "a push that was overtaken before the upgrade gives way")
        check_equal(self.arrived(), ["in a paused app", "paused"], "the other two arrive, once each")
        actions = [entry["action"] for entry in self.paused_app.items("/v1/audit?app=paused")]
        check_equal(actions, ["app.resume", "app.pause"], "the audit log goes on after its old entries")

    def arrived(self) -> list[str]:
        return [name for name in self.ids for _ in self.deployment.arrivals(name)]
