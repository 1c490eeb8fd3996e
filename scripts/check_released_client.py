"""Runs each release's client libraries against today's gateway, through the programs in Tests/ReleasedClient."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from releases import PROJECT, Release, extract, releases_from_arguments
from rig import DIRECT, KEY, MARTLET, Connection, Rig, check_equal

CLIENT_KEY = "released-client-key"
USER_TOKEN_SECRET = "released-client-secret-0123456789abcdef"
# BackendScenario.swift sends to these two.
TOKEN = "b1" * 32
UNINSTALLED_TOKEN = "b2" * 32


def build(release: Release, package: Path) -> Path:
    shutil.copytree(PROJECT / "Tests/ReleasedClient", package)
    extract(release.commit, "Sources/MartletClient", package)
    command = ["swift", "build", "--package-path", str(package)]
    if release.is_at_least(1, 1):
        command += ["-Xswiftc", "-DSINCE_1_1"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"The program does not build with the MartletClient of {release.version}:\n{result.stdout}")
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


def check_swift_library(release: Release) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder))
        program = build(release, rig.folder / "package")
        rig.settings["apps"]["shop"] |= {
            "client_key": CLIENT_KEY,
            "user_token_secret": USER_TOKEN_SECRET,
            "client_topics": ["news"],
            "client_tags": ["theme"],
            "purposes": {"orders": {"required": True}, "news": {}, "offers": {"opt_in": True}},
        }
        with rig.simulator(), rig.gateway():
            simulator = rig.to_simulator()
            simulator.call("POST", "/simulator/rules", {"token": UNINSTALLED_TOKEN, "reason": "Unregistered"})
            command = [str(program), f"http://127.0.0.1:{rig.port}", KEY, CLIENT_KEY, USER_TOKEN_SECRET]
            result = subprocess.run(command, env=DIRECT, timeout=600, check=False)
            check_equal(result.returncode, 0, f"the program works with the MartletClient of {release.version}")
            check_payloads(Connection(rig.port), simulator)


def check_web_script(release: Release) -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = extract(release.commit, "Sources/API/Embedded/web/martlet.js", Path(folder))
        command = ["node", "--test", "--test-reporter=spec", str(PROJECT / "Tests/ReleasedClient/martlet-js.test.mjs")]
        environment = DIRECT | {"MARTLET": MARTLET, "RELEASED_MARTLET_JS": str(script)}
        result = subprocess.run(command, env=environment, timeout=600, check=False)
        check_equal(result.returncode, 0, f"pages work with the martlet.js of {release.version}")


def main() -> None:
    for release in releases_from_arguments(__doc__):
        check_swift_library(release)
        if release.is_at_least(1, 1):
            check_web_script(release)


if __name__ == "__main__":
    main()
