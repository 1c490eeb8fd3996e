"""What the scripts share: the release binary as a gateway and as a simulator, on loopback."""

import http.client
import json
import os
import signal
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

MARTLET = os.environ.get("MARTLET", ".build/release/martlet")
KEY = "script-key-0123456789"
APP = "/v1/apps/shop/"
DIRECT = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}


def until(what: str, check: Callable[[], object], seconds: float = 60, pause: float = 0.02) -> None:
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {what}.")
        time.sleep(pause)


def check(condition: bool, finding: str) -> None:
    print(("ok      " if condition else "FAILED  ") + finding)
    if not condition:
        raise SystemExit(1)


def check_equal(found: object, expected: object, finding: str) -> None:
    """Like `check`, and shows both values when they differ."""
    if found != expected:
        finding += f"\n    expected {str(expected)[:2000]}\n    found    {str(found)[:2000]}"
    check(found == expected, finding)


def check_none(faults: Iterable[str], finding: str) -> None:
    """Like `check`, and lists the first of the faults when there are any."""
    listed = list(faults)
    if listed:
        finding += f"; faults: {len(listed)}" + "".join(f"\n    {fault}" for fault in listed[:40])
    check(not listed, finding)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def token(number: int) -> str:
    return f"{number:016x}".rjust(64, "c")


class Connection:
    """One HTTP/1.1 connection, made again after a failure."""

    def __init__(
        self, port: int, root: Path | None = None, key: str = KEY, app: str = "shop", timeout: float = 60
    ) -> None:
        self.key = key
        self.prefix = f"/v1/apps/{app}/"
        self.http = (
            http.client.HTTPSConnection(
                "127.0.0.1", port, timeout=timeout, context=ssl.create_default_context(cafile=root)
            )
            if root
            else http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)
        )

    def call(self, method: str, path: str, body: object = None, **headers: str) -> Any:
        text = self.fetch(method, path, body, **headers)
        return json.loads(text) if text else None

    def fetch(self, method: str, path: str, body: object = None, **headers: str) -> bytes:
        """Raises OSError when the connection fails, and ends the script unless the answer is a success."""
        status, text = self.exchange(method, path, body, headers)
        if status >= 300:
            raise SystemExit(f"{method} {path} was answered {status}: {text.decode()}")
        return text

    def status(self, method: str, path: str, body: object = None) -> int:
        return self.exchange(method, path, body, {})[0]

    def exchange(self, method: str, path: str, body: object, headers: dict[str, str]) -> tuple[int, bytes]:
        """A path without a leading slash is the app's. A body of bytes is sent as it is, and any other as JSON."""
        sent = {"authorization": f"Bearer {self.key}"} | {name.replace("_", "-"): headers[name] for name in headers}
        try:
            content = body if body is None or isinstance(body, bytes) else json.dumps(body)
            self.http.request(method, path if path.startswith("/") else self.prefix + path, content, sent)
            answer = self.http.getresponse()
            return answer.status, answer.read()
        except (OSError, http.client.HTTPException) as error:
            self.http.close()
            raise OSError(str(error)) from error

    def items(self, path: str) -> Iterator[Any]:
        cursor = ""
        while cursor is not None:
            page = self.call("GET", f"{path}{'&' if '?' in path else '?'}limit=1000&cursor={cursor}")
            yield from page["items"]
            cursor = page["next_cursor"]


class Server:
    """A child process that listens on a port. With `ready_text`, it has started only once its log says that too."""

    def __init__(
        self, port: int, log: Path, *command: object, ready_text: str | None = None, env: dict[str, str] | None = None
    ) -> None:
        self.port = port
        with log.open("a") as output:
            self.process = subprocess.Popen(
                [str(word) for word in command], stdout=output, stderr=output, env=DIRECT | (env or {})
            )

        def is_ready() -> bool:
            return self.listens() and (ready_text is None or ready_text in log.read_text())

        until(f"{command[0]} to start", lambda: is_ready() or self.process.poll() is not None)
        if self.process.poll() is not None:
            raise SystemExit(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)

    def listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self, how: signal.Signals) -> int:
        self.process.send_signal(how)
        return self.process.wait()

    def heap_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) / 1024

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


class Rig:
    """A folder with the configuration of a gateway that sends to a simulator."""

    def __init__(self, folder: Path, apns: dict[str, object] | None = None, **settings: object) -> None:
        self.folder, self.port, self.apns_port = folder, free_port(), free_port()
        credential = {"team_id": "SIMTEAM001", "key_id": "SIMULATOR1", "key_file": "AuthKey_SIMULATOR1.p8"}
        server = {"environments": ["production"], "production": {"url": f"https://127.0.0.1:{self.apns_port}"}}
        app = {"bundle_id": "com.example.shop", "ca_file": "simulator.crt", **credential, **server, **(apns or {})}
        self.environment: dict[str, str] = {}  # Added to each gateway's.
        keys = {"script": {"key": KEY, "scopes": ["admin"]}}
        self.settings: dict[str, Any] = {"api_keys": keys, "apps": {"shop": {"apns": app}}, **settings}

    def simulator(self, sandbox_port: int | None = None) -> Server:
        options = ["--data", str(self.folder), "--listen", f"127.0.0.1:{self.apns_port}"]
        if sandbox_port is not None:
            options += ["--sandbox-listen", f"127.0.0.1:{sandbox_port}"]
        log = self.folder / "simulator.log"
        # It listens before it has written the keys that a gateway needs for FCM and Web Push.
        return Server(self.apns_port, log, MARTLET, "simulate", *options, ready_text="The simulator is running")

    def gateway(self, binary: object = MARTLET, another_port: bool = False) -> Server:
        return self.gateway_at(free_port() if another_port else self.port, self.folder / "gateway.log", binary)

    def gateway_at(self, port: int, log: Path, binary: object = MARTLET, **own_settings: object) -> Server:
        """Starts a gateway on this port. Its own settings take the place of the rig's."""
        configuration = self.folder / f"martlet-{port}.yaml"
        configuration.write_text(json.dumps({"listen": f"127.0.0.1:{port}", **self.settings, **own_settings}))
        return Server(port, log, binary, "serve", "--config", configuration, env=self.environment)

    def nginx(self, port: int, servers: str) -> Server:
        paths = "".join(f"{use}_temp_path {use}; " for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        file = self.folder / "nginx.conf"
        file.write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths} {servers} }}"
        )
        return Server(port, self.folder / "nginx.log", "/usr/sbin/nginx", "-p", self.folder, "-c", file, "-e", "stderr")

    def to_simulator(self) -> Connection:
        return Connection(self.apns_port, self.folder / "simulator.crt")
