"""Drives the gorush route with Apprise's gorush:// plugin. Run it through scripts/loopback-only."""

import os
import tempfile
from pathlib import Path

import apprise
from rig import KEY, Rig, check_equal, free_port, token


def notify(url: str) -> bool:
    return bool(apprise.Apprise(url).notify(title="Paid", body="Merci 🎉"))


def main() -> None:
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        rig, port = Rig(Path(folder)), free_port()
        rig.settings["apps"]["shop"]["gorush"] = {"listen": f"127.0.0.1:{port}", "sync": True}
        with rig.simulator():
            simulator = rig.to_simulator()
            simulator.call("DELETE", "/simulator/pushes")  # It answers only once it has written its files.
            with rig.gateway():
                url = f"127.0.0.1:{port}/{token(1)}?platform=ios&topic=com.example.shop&badge=3"
                check_equal(notify(f"gorush://backend:{KEY}@{url}"), True, "Apprise reports a push as sent")
                payload = simulator.call("GET", "/simulator/pushes")["items"][0]["payload"]
                alert = {"title": "Paid", "body": "Merci 🎉"}
                check_equal(payload, {"aps": {"alert": alert, "badge": 3}}, "the push has gorush's payload")
                check_equal(notify(f"gorush://{url}"), False, "Apprise reports a missing key")
                simulator.call("POST", "/simulator/rules", {"reason": "Unregistered"})
                check_equal(notify(f"gorush://backend:{KEY}@{url}"), False, "Apprise reports a dead token")


main()
