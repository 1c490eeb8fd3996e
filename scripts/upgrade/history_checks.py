"""After the upgrade, uses what the app `history` has stored and no list shows: keys, secrets, indexes and counters."""

from rig import check, check_equal, token, until

from upgrade.deployment import send_and_wait
from upgrade.history import KEYED_BATCH, KEYED_PUSH, History


def check_history_is_usable(history: History) -> None:
    check_keys_replay(history)
    check_ids_are_new(history)
    check_receipts(history)
    check_installations(history)
    check_audiences(history)
    check_cancelling(history)
    check_erasure(history)


def check_keys_replay(history: History) -> None:
    app = history.app
    before = len(list(app.items("notifications")))
    replayed = app.call("POST", "notifications", KEYED_PUSH, idempotency_key="single")
    check_equal(replayed["id"], history.ids["keyed"], "an idempotency key answers its first notification")
    batch = app.call("POST", "notifications/batch", KEYED_BATCH, idempotency_key="batch")
    check_equal([item.get("id") for item in batch["items"]], history.batch_ids, "so do the keys of a batch")
    status, _ = app.exchange("POST", "notifications", KEYED_PUSH | {"title": "Other"}, {"idempotency-key": "single"})
    check_equal(status, 422, "the key is refused with another body")
    check_equal(len(list(app.items("notifications"))), before, "no replay made a notification")


def check_ids_are_new(history: History) -> None:
    device = history.app.call("POST", "devices", {"token": token(110)})
    check(device["id"] not in {old["id"] for old in history.devices.values()}, "no device's id is given out again")
    schedule = history.app.call("POST", "schedules", {"every": 86_400, "notification": KEYED_PUSH})
    check(schedule["id"] != history.ids["deleted schedule"], "a deleted schedule's id is not given out again")


def check_receipts(history: History) -> None:
    history.report("opener", "opened")
    history.report("reader", "received")
    history.report("reader", "opened")
    receipts = history.app.call("GET", f"notifications/{history.ids['tracked']}")["receipts"]
    counts = (receipts["received"], receipts["opened"])
    check_equal(counts, (2, 2), "a new receipt for an old push counts, and a repeated one does not")


def check_installations(history: History) -> None:
    client = history.deployment.client
    stranger = history.credentials("reader") | {"installation": "another-installation-0123456789012345"}
    check_equal(client.status("POST", "devices", stranger), 409, "a device still belongs to its installation")
    device = client.call("POST", "devices", history.credentials("reader") | {"topics": ["public-new"], "tags": {}})
    stored = history.app.call("GET", f"devices/{device['id']}")
    interests = (sorted(stored["topics"]), stored["tags"])
    check_equal(interests, (["news", "public-new"], {}), "an app replaces its own choices, and not the backend's")


def check_audiences(history: History) -> None:
    devices = history.devices
    sent = send_and_wait(history.app, {"to": {"topics": ["news"]}, "body": "After the upgrade"})
    unchanged = ("complete", "android", "sandbox", "muted", "opener", "reader")
    expected = sorted([history.replacement_token, *(devices[name]["token"] for name in unchanged)])
    arrived = sorted(push["token"] for push in history.deployment.arrivals("After the upgrade"))
    check_equal(arrived, expected, "a topic reaches its active subscribers, and nobody who has left it")
    check_equal(sent["counts"]["accepted"], len(expected), "the providers accept those pushes")
    newest = history.app.call("GET", "deliveries?limit=1")["items"][0]
    check_equal(newest["notification_id"], sent["id"], "new deliveries are listed before the old ones")
    check_equal(history.broadcast()["counts"]["accepted"], 1, "an old channel takes a broadcast")
    restored = history.app.call("POST", "devices/restore", {"reason": "Unregistered"})["restored"]
    check_equal(restored, 1, "a retired device is restored by its reason")


def check_cancelling(history: History) -> None:
    app = history.app
    waiting = [history.ids[name] for name in ("send_at", "local_time", "retry")]
    statuses = [app.call("POST", f"notifications/{each}/cancel")["status"] for each in waiting]
    check_equal(statuses, ["cancelled"] * len(waiting), "what waits for the distant future can be cancelled")
    until("the queue to empty", lambda: not list(app.items("deliveries?status=queued")))
    log = [(each["status"], each["attempts"]) for each in app.items(f"deliveries?notification={history.ids['retry']}")]
    check_equal(log, [("cancelled", 2)], "the cancelled retry is logged once, with its earlier attempts")


def check_erasure(history: History) -> None:
    app = history.app
    device = history.devices["new token"]
    app.call("DELETE", "users/new%20token")
    log = app.items(f"deliveries?notification={history.ids['keyed']}")
    traces = [(each["token"], each["user"]) for each in log if each["device_id"] == device["id"]]
    check_equal(traces, [(None, None)], "erasing a user blanks a token that was replaced before the upgrade")
