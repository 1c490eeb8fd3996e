"""Measures the release binary on loopback, with nginx in the place of APNs and h2load as the callers."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from rig import APP, DIRECT, KEY, MARTLET, Connection, Rig, Server, token, until

CONTENT = {"title": "Your order has shipped", "body": "It should reach you on Thursday.", "data": {"order": 48151623}}
SCATTER = 0x9E3779B97F4A7C15  # Real tokens come in no order.


def device_token(number: int) -> str:
    return f"{number * SCATTER % 2**64:016x}" * 4


class Bench:
    def __init__(self, rig: Rig, nodes: list[Server], devices: int) -> None:
        self.rig, self.nodes, self.devices = rig, nodes, devices
        self.api = Connection(rig.port)

    def measure(self, name: str, pushes: int, work: Callable[[], object]) -> None:
        cpu, start = sum(node.cpu_seconds() for node in self.nodes), time.monotonic()
        work()
        until("the queue to empty", lambda: not self.api.call("GET", APP)["queued"], 600)
        cpu, seconds = sum(node.cpu_seconds() for node in self.nodes) - cpu, time.monotonic() - start
        heap = max(node.heap_mib() for node in self.nodes)
        print(
            f"{name:28} {pushes / seconds:9,.0f}/s {cpu / pushes * 1e6:7.1f} µs CPU each, heap {heap:.0f} MiB",
            flush=True,
        )

    def import_devices(self) -> None:
        file = self.rig.folder / "devices.csv"
        with file.open("w") as rows:
            rows.write("token,user,topics\n")
            for n in range(self.devices):
                rows.write(f"{device_token(n)},u{n * SCATTER % 2**40},{'' if n % (self.devices // 1000) else 'few'}\n")
        command = [MARTLET, "import", str(file), "--url", f"http://127.0.0.1:{self.rig.port}", "--key", KEY]
        start, waits = time.monotonic(), []
        with ThreadPoolExecutor() as pool:
            running = pool.submit(subprocess.run, command, check=True, stdout=subprocess.DEVNULL, env=DIRECT)
            while not running.done():
                waits.append(
                    self.milliseconds("POST", "notifications?wait=30", {"to": {"tokens": [token(1)]}, **CONTENT})
                )
                time.sleep(0.5)
            running.result()
        print(
            f"import: {time.monotonic() - start:.0f} s; the slowest send meanwhile took {max(waits):.0f} ms", flush=True
        )

    def milliseconds(self, method: str, path: str, body: object = None) -> float:
        start = time.monotonic()
        self.api.fetch(method, path, body)
        return (time.monotonic() - start) * 1000

    def send_singles(self, count: int, *options: str) -> None:
        body = self.rig.folder / "body.json"
        body.write_text(json.dumps({"to": {"users": ["u0"]}, **CONTENT}))
        command = ["h2load", *options, f"-n{count // len(self.nodes)}", f"-d{body}", f"-Hauthorization: Bearer {KEY}"]
        urls = [f"http://127.0.0.1:{node.port}{APP}notifications" for node in self.nodes]
        for caller in [subprocess.Popen([*command, url], stdout=subprocess.PIPE, text=True) for url in urls]:
            if " 0 failed" not in (report := caller.communicate()[0]):
                raise SystemExit(report)

    def fan_out(self, to: object, count: int) -> None:
        path = "notifications/" + self.api.call("POST", "notifications", {"to": to, **CONTENT})["id"]
        until("the fan-out", lambda: self.api.call("GET", path)["status"] == "done", 600)
        if (counts := self.api.call("GET", path)["counts"])["accepted"] != count:
            raise SystemExit(f"The fan-out ended with {counts}.")

    def send_to_few(self) -> None:
        for _ in range(20):
            self.fan_out({"topics": ["few"]}, 1000)

    def search(self) -> None:
        device = self.api.call("GET", "devices?token=" + device_token(777))["items"][0]
        newest = self.api.call("GET", "deliveries?limit=1")["items"][0]
        filters = [f"user={device['user']}", f"token={device['token']}", f"device={device['id']}", "user=nobody"]
        filters += [f"notification={newest['notification_id']}", "reason=Unregistered", "until=" + device["created_at"]]
        filters += ["since=" + device["created_at"], "status=accepted", "status=failed", "status=queued"]
        paths = [f"deliveries?{text}" for text in filters] + ["notifications?status=scheduled", "notifications?label=x"]
        for path in [*paths, "devices?tag=a:b", "devices?status=retired", "stats?step=30m", APP]:
            print(f"{path[:40]:42} {self.milliseconds('GET', path):6.1f} ms")

    def run(self, requests: int, log: int) -> None:
        self.import_devices()
        self.measure("single, HTTP/2", requests, lambda: self.send_singles(requests, "-c4", "-m200"))
        self.measure("single, HTTP/1.1", requests, lambda: self.send_singles(requests, "--h1", "-c64"))
        self.measure("fan-out to a topic of 1,000", 20_000, self.send_to_few)
        for _ in range(max(1, log // self.devices)):
            self.measure("fan-out to all", self.devices, lambda: self.fan_out({"all": True}, self.devices))
        self.search()
        cpu = self.nodes[0].cpu_seconds()
        time.sleep(5)
        print(f"idle: {(self.nodes[0].cpu_seconds() - cpu) / 5:.1%} of a core")


def far_end(rig: Rig) -> Server:
    with rig.simulator():  # For the certificate and the key that it writes.
        pass
    return rig.nginx(
        rig.apns_port,
        f"""server {{
            listen 127.0.0.1:{rig.apns_port} ssl http2;
            ssl_certificate simulator.crt; ssl_certificate_key simulator.key;
            http2_max_concurrent_streams 1000; keepalive_requests 1000000000;
            return 200;
        }}""",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=1_000_000, help="a multiple of 1,000")
    parser.add_argument("--requests", type=int, default=90_000)
    parser.add_argument("--log", type=int, default=10_000_000, help="deliveries to log before searching")
    parser.add_argument("--database", default="martlet.db", help="or the URL of an empty PostgreSQL database")
    parser.add_argument("--nodes", type=int, default=1)
    options = parser.parse_args()
    with ExitStack() as stack:
        rig = Rig(Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp"))), database=options.database)
        stack.enter_context(far_end(rig))
        nodes = [stack.enter_context(rig.gateway(another_port=number > 0)) for number in range(options.nodes)]
        Bench(rig, nodes, options.devices).run(options.requests, options.log)


if __name__ == "__main__":
    main()
