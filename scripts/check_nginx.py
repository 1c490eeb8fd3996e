"""Runs config/nginx.conf in a real nginx before a gateway: a send, and an import and an export over the body limit."""

import subprocess
import tempfile
from pathlib import Path

from rig import DIRECT, KEY, MARTLET, Connection, Rig, check, free_port, token

with tempfile.TemporaryDirectory() as folder:
    rig, port = Rig(Path(folder), trusted_proxies=["127.0.0.1"]), free_port()
    example = Path("config/nginx.conf").read_text().replace(":8080", f":{rig.port}").replace("443", f"127.0.0.1:{port}")
    example = example.replace("/etc/ssl/push/fullchain.pem", "simulator.crt").replace(
        "/etc/ssl/push/privkey.pem", "simulator.key"
    )
    with rig.simulator(), rig.gateway(), rig.nginx(port, example):
        root = rig.folder / "simulator.crt"
        sent = Connection(port, root).call(
            "POST", "notifications?wait=20", {"to": {"tokens": [token(1)]}, "body": "Hi"}
        )
        check(sent["counts"]["accepted"] == 1, "a push goes through nginx")
        options = ["--url", f"https://127.0.0.1:{port}", "--key", KEY, "--ca-file", str(root)]
        rows = "\n".join(token(number) for number in range(70_000)).encode()
        subprocess.run([MARTLET, "import", "-", *options], input=rows, env=DIRECT, check=True)
        exported = subprocess.check_output([MARTLET, "export", "--json", *options], env=DIRECT)
        check(exported.count(b"\n") == 70_000, "an import and an export stream through nginx")
