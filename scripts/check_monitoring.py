"""Has promtool check a running gateway's metrics and the example alert rules, and checks that the two agree."""

import re
import subprocess
import tempfile
from pathlib import Path

from rig import Connection, Rig, token

RULES = Path("config/prometheus-alerts.yaml")

with tempfile.TemporaryDirectory() as folder:
    rig = Rig(Path(folder))
    # The webhook is there for its metric. This script retires no device, so it is never called.
    webhook = {"url": f"https://127.0.0.1:{rig.apns_port}/", "secret": "whsec_" + "A" * 32, "events": "device.retired"}
    rig.settings["apps"]["shop"]["webhooks"] = [webhook]
    with rig.simulator(), rig.gateway():
        gateway = Connection(rig.port)
        gateway.call("POST", "notifications?wait=20", {"to": {"tokens": [token(1)], "users": ["nobody"]}, "body": "Hi"})
        metrics = gateway.fetch("GET", "/metrics").decode()

subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
subprocess.run(["promtool", "check", "rules", RULES], check=True)
if unknown := {name for name in re.findall(r"martlet_\w+", RULES.read_text()) if f"\n{name}" not in metrics}:
    raise SystemExit(f"The rules use metrics that are not served: {unknown}")
