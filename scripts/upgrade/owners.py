"""Whose device it is. The releases recorded neither how an installation got its user, nor what was imported."""

from rig import check_equal, token

from upgrade.deployment import Deployment
from upgrade.phone import Phone

# Each way in which an installation got a user, which is also that user's id, with the first of its three tokens.
SIGNED_IN = {"user-token": 400, "named-installation": 410, "named-token": 420}
# The same for the phones that no installation has registered, with what a sign-out that names the token must answer.
UNCLAIMED = {
    "imported": (430, 204),
    "imported-with-a-time": (431, 204),
    "imported-and-registered": (432, "token_in_use"),
    "registered": (433, "token_in_use"),
}
SIGNED_OUT_TOKEN = token(440)


class Owners:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.app = deployment.apps["owners"]

    def phone(self, name: str) -> Phone:
        return Phone(self.deployment, "owners", name)

    def prepare(self) -> None:
        tokens = {user: token(number) for user, (number, _) in UNCLAIMED.items()}
        times = {"imported": "", "imported-with-a-time": "2024-01-05T10:00:00Z", "imported-and-registered": ""}
        rows = "".join(f"{tokens[user]},{user},{time}\n" for user, time in times.items())
        self.app.call("POST", "devices/import", f"token,user,registered_at\n{rows}".encode())

        self.phone("user-token").sign_in(token(SIGNED_IN["user-token"]), "user-token")
        for user, number in SIGNED_IN.items():
            phone = self.phone(user)
            phone.register(token(number))
            installation = {"installation": phone.secret} if user == "named-installation" else {}
            owner = {} if user == "user-token" else {"user": user}
            self.app.call("POST", "devices", {"token": token(number), "topics": [f"for-{user}"]} | owner | installation)

        self.phone("signed-out").sign_in(SIGNED_OUT_TOKEN, "signed-out")
        self.phone("signed-out").call("devices/sign_out")
        for user in ("imported-and-registered", "registered"):
            self.app.call("POST", "devices", {"token": tokens[user], "user": user})

    def check(self) -> None:
        for user, number in SIGNED_IN.items():
            self.check_is_signed_in(user, *(token(number + offset) for offset in range(3)))
        self.phone("signed-out").register(SIGNED_OUT_TOKEN)
        check_equal(self.reached_as("signed-out"), [], "an installation that signed out is still signed out")
        for user, (number, answer) in UNCLAIMED.items():
            found = (
                self.phone(f"app on {user}").attempt("devices/sign_out", token=token(number)),
                self.reached_as(user),
            )
            expected = (answer, [] if answer == 204 else [token(number)])
            check_equal(found, expected, f'a sign-out that names the token of "{user}" gets {answer}')

    def check_is_signed_in(self, user: str, first: str, replacement: str, another: str) -> None:
        phone = self.phone(user)
        answer = phone.attempt("preferences", badge=7)
        found = (answer, self.app.call("GET", f"users/{user}")["badge"])
        check_equal(found, (200, 7), f'the installation of "{user}" counts as signed in, and reaches her record')
        phone.register(replacement, previous_token=first)
        phone.register(another)
        check_equal(self.reached_as(user), [replacement, another], "its new tokens get her pushes")
        subscribers = self.deployment.reached(self.app, to={"topics": [f"for-{user}"]})
        check_equal(subscribers, [replacement], "the one that replaces the old keeps the backend's topic")
        phone.call("devices/sign_out")
        check_equal(self.reached_as(user), [], "it can sign her out")

    def reached_as(self, user: str) -> list[str]:
        return self.deployment.reached(self.app, to={"users": [user]})
