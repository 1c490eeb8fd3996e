"""An installation of an app, which calls the gateway with the client key."""

import base64
import hmac
import json
import time
from typing import Any

from upgrade.deployment import USER_TOKEN_SECRET, Deployment


class Phone:
    def __init__(self, deployment: Deployment, app: str, name: str) -> None:
        self.client = deployment.clients[app]
        self.secret = name.replace(" ", "-").ljust(32, "-")

    def call(self, route: str, **fields: object) -> Any:
        return self.client.call("POST", route, {"installation": self.secret, **fields})

    def attempt(self, route: str, **fields: object) -> int | str:
        """Returns the status of a success, or the code of a refusal."""
        status, text = self.client.exchange("POST", route, {"installation": self.secret, **fields}, {})
        return status if status < 300 else str(json.loads(text)["code"])

    def register(self, token: str, **fields: object) -> Any:
        return self.call("devices", token=token, **fields)

    def sign_in(self, token: str, user: str) -> Any:
        return self.register(token, user_token=user_token(user))


def user_token(user: str) -> str:
    def encoded(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = ({"alg": "HS256", "typ": "JWT"}, {"sub": user, "exp": int(time.time()) + 600})
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(hmac.digest(USER_TOKEN_SECRET.encode(), signed, "sha256"))).decode()
