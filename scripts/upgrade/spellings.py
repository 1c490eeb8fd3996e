"""Sends the second spellings that 1.0's OpenAPI document listed, wherever it listed them.

Client generators cannot cope with some of them, so today's document names those only in its descriptions.
"""

from rig import Connection, check_equal, token

from upgrade.deployment import send_and_wait

# The enum values and media types that may move from a schema into its description, because they are sent below.
IN_PROSE = frozenset({"development", "time_sensitive", "text/csv"})


def check_all_are_accepted(app: Connection) -> None:
    check_development(app)
    check_time_sensitive(app)
    check_permission_words(app)
    result = app.call("POST", "devices/import", f"token\n{token(303)}\n".encode(), content_type="text/csv")
    check_equal(result["created"], 1, "an import may be sent as text/csv")


def check_development(app: Connection) -> None:
    development = {"environment": "development"}
    device = app.call("POST", "devices", {"token": token(300), "environment": "production"})
    push = {"to": {"tokens": [token(304)]} | development, "body": "Hi"}
    answers = {
        "a registration": app.call("POST", "devices", {"token": token(301)} | development),
        "a patch": app.call("PATCH", f"devices/{device['id']}", development),
        "a channel": app.call("POST", "channels", development),
        "an audience": send_and_wait(app, push)["deliveries"][0],
    }
    for place, answer in answers.items():
        check_equal(answer["environment"], "sandbox", f"`development` means the sandbox in {place}")


def check_time_sensitive(app: Connection) -> None:
    push = {"to": {"tokens": [token(304)]}, "body": "Hi", "interruption_level": "time_sensitive"}
    payload = app.call("POST", "notifications?dry_run=true", push)["preview"]["apns"]["payload"]
    check_equal(payload["aps"]["interruption-level"], "time-sensitive", "`time_sensitive` goes out in Apple's spelling")
    (item,) = app.call("POST", "notifications/batch", {"notifications": [push]})["items"]
    check_equal(item.get("error"), None, "a batch takes it too")


def check_permission_words(app: Connection) -> None:
    words = {"alert": "enabled", "sound": "disabled", "badge": "not_supported"}
    settings = app.call("POST", "devices", {"token": token(302), "settings": words})["settings"]
    check_equal([settings[name] for name in words], [True, False, None], "permissions may be given in Apple's words")
