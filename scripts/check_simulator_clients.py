"""Drives the simulator with firebase-admin and aioapns. Run it through scripts/loopback-only."""

import asyncio
import datetime
import logging
import os
import socket
import ssl
import tempfile
import uuid
from pathlib import Path
from typing import Any

import aioapns
import firebase_admin
from firebase_admin import credentials, exceptions, messaging
from rig import Connection, Rig, check_equal, token

ANDROID_TOKEN = "dQx1Ab2Cd3E:APA91b" + token(1)
INSTALLATION_ID = "cMadeUpInstallation_-9"


def last_push(simulator: Connection) -> Any:
    return simulator.call("GET", "/simulator/pushes?limit=1")["items"][0]


def refusal(message: messaging.Message) -> type | None:
    try:
        messaging.send(message)
    except exceptions.FirebaseError as error:
        return type(error)
    return None


def check_firebase_admin(rig: Rig, simulator: Connection) -> None:
    os.environ["REQUESTS_CA_BUNDLE"] = os.environ["SSL_CERT_FILE"] = str(rig.folder / "simulator.crt")
    # The library has no setting for its host.
    messaging._MessagingService.FCM_URL = f"https://127.0.0.1:{rig.apns_port}/v1/projects/{{0}}/messages:send"
    firebase_admin.initialize_app(credentials.Certificate(rig.folder / "service-account.json"))

    display = messaging.AndroidNotification(channel_id="orders", vibrate_timings_millis=[100, 250])
    full = messaging.Message(
        fid=INSTALLATION_ID,
        notification=messaging.Notification(title="Paid", body="Thanks"),
        data={"google_maps_url": "x"},
        android=messaging.AndroidConfig(ttl=datetime.timedelta(seconds=90.5), notification=display),
        apns=messaging.APNSConfig(payload=messaging.APNSPayload(messaging.Aps(badge=3))),
    )
    messaging.send(full)
    push = last_push(simulator)
    found = (push["token"], push["status"], push["payload"]["message"]["notification"]["title"])
    check_equal(found, (INSTALLATION_ID, 200, "Paid"), "firebase-admin logs in, and sends to a fid over HTTP/1.1")

    messaging.send(messaging.Message(topic="news", data={"a": "b"}))
    check_equal(last_push(simulator)["token"], "news", "it sends to a topic")

    many = [messaging.Message(token=ANDROID_TOKEN + str(number)) for number in range(20)]
    check_equal(messaging.send_each(many).success_count, 20, "it sends from many threads")
    check_equal(asyncio.run(messaging.send_each_async(many)).success_count, 20, "it sends over HTTP/2")

    reserved = messaging.Message(token=ANDROID_TOKEN, data={"google.x": "x"})
    check_equal(refusal(reserved), exceptions.InvalidArgumentError, "it understands the refusal of a reserved key")
    simulator.call("POST", "/simulator/rules", {"reason": "UNREGISTERED", "times": 1})
    check_equal(refusal(messaging.Message(token=ANDROID_TOKEN)), messaging.UnregisteredError, "and of a dead token")


async def check_aioapns(rig: Rig, simulator: Connection) -> None:
    logging.getLogger("aioapns").setLevel(logging.ERROR)  # It warns of every push that waits for a stream.
    client = aioapns.APNs(
        key=(rig.folder / "AuthKey_SIMULATOR1.p8").read_text(),
        key_id="SIMULATOR1",
        team_id="SIMTEAM001",
        topic="com.example.shop",
        # Like Apple, the simulator allows a new connection one stream, which aioapns does not wait to learn.
        max_connections=1,
        ssl_context=ssl.create_default_context(cafile=rig.folder / "simulator.crt"),
    )
    client.pool.protocol_class.APNS_SERVER = "127.0.0.1"
    client.pool.protocol_class.APNS_PORT = rig.apns_port

    async def send(identifier: str | None = None) -> tuple[str, str | None]:
        request = aioapns.NotificationRequest(token(1), {"aps": {"alert": "Hi"}}, identifier, time_to_live=60)
        result = await asyncio.wait_for(client.send_notification(request), 30)
        return result.status, result.description

    identifier = str(uuid.uuid4()).upper()
    check_equal(await send(identifier), ("200", None), "aioapns sends, with an upper-case apns-id")
    check_equal(last_push(simulator)["headers"]["apns-id"], identifier, "the simulator has that push")
    check_equal(await asyncio.gather(*(send() for _ in range(50))), [("200", None)] * 50, "it sends 50 at once")
    simulator.call("POST", "/simulator/rules", {"reason": "Unregistered", "times": 1})
    check_equal(await send(), ("410", "Unregistered"), "it understands the refusal of a dead token")
    client.pool.close()


def main() -> None:
    check_equal([name for _, name in socket.if_nameindex()], ["lo"], "there is no network but loopback")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder))
        with rig.simulator():
            simulator = rig.to_simulator()
            simulator.call("DELETE", "/simulator/pushes")  # It answers only once it has written its files.
            check_firebase_admin(rig, simulator)
            asyncio.run(check_aioapns(rig, simulator))


main()
