"""Builds Tests/ReleasedClient with a release's MartletClient, and runs that program against today's gateway."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from releases import PROJECT, commit_from_arguments, extract
from rig import DIRECT, KEY, Connection, Rig, check_equal

CLIENT_KEY = "released-client-key"
USER_TOKEN_SECRET = "released-client-secret-0123456789abcdef"
# BackendScenario.swift sends to these two.
TOKEN = "b1" * 32
UNINSTALLED_TOKEN = "b2" * 32


def build(commit: str, package: Path) -> Path:
    shutil.copytree(PROJECT / "Tests/ReleasedClient", package)
    extract(commit, "Sources/MartletClient", package)
    command = ["swift", "build", "--package-path", str(package)]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"The program does not build with the library of {commit}:\n{result.stdout}")
    return package / ".build/debug/ReleasedClient"


def check_payloads(gateway: Connection, simulator: Connection) -> None:
    """The library's ReceivedPush looks for these keys on the device, where the program cannot follow a push."""
    pushes = simulator.call("GET", "/simulator/pushes")["items"]
    tracked = [push["payload"]["martlet"]["id"] for push in pushes if "martlet" in push["payload"]]
    opened = [each["id"] for each in gateway.items("notifications") if each["receipts"]["opened"]]
    check_equal(tracked, opened, "a tracked push carries its id where the library looks for it")
    (payload,) = (push["payload"] for push in pushes if push["token"] == TOKEN)
    check_equal(payload["link"], "shop://orders/7", "so does a push with a link")
    check_equal(payload["data"]["attachment-url"], "https://shop.example/7.png", "and one with an attachment")


def main() -> None:
    commit = commit_from_arguments(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder))
        program = build(commit, rig.folder / "package")
        rig.settings["apps"]["shop"] |= {
            "client_key": CLIENT_KEY,
            "user_token_secret": USER_TOKEN_SECRET,
            "client_topics": ["news"],
            "client_tags": ["theme"],
        }
        with rig.simulator(), rig.gateway():
            simulator = rig.to_simulator()
            simulator.call("POST", "/simulator/rules", {"token": UNINSTALLED_TOKEN, "reason": "Unregistered"})
            command = [str(program), f"http://127.0.0.1:{rig.port}", KEY, CLIENT_KEY, USER_TOKEN_SECRET]
            result = subprocess.run(command, env=DIRECT, timeout=600, check=False)
            check_equal(result.returncode, 0, f"the program works with the library of {commit}")
            check_payloads(Connection(rig.port), simulator)


if __name__ == "__main__":
    main()
