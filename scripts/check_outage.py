"""Crashes PostgreSQL under two gateways with work waiting. Run it through scripts/with-postgres."""

import os
import subprocess
import tempfile
from pathlib import Path

from rig import Connection, Rig, check, token, until

control = os.environ["MARTLET_TEST_PG_CTL"].split()
with tempfile.TemporaryDirectory() as folder:
    rig = Rig(Path(folder), database=os.environ["MARTLET_TEST_POSTGRES"] + "/postgres")
    with rig.simulator(), rig.gateway() as first, rig.gateway(another_port=True) as second:
        nodes = [Connection(first.port), Connection(second.port)]
        rig.to_simulator().call("POST", "/simulator/rules", {"action": "stall"})
        push = {"to": {"tokens": [token(number) for number in range(5000)]}, "body": "Hi"}
        sent = [node.call("POST", "notifications", push)["id"] for node in nodes]

        subprocess.run([*control, "stop"], check=True)
        rig.to_simulator().call("DELETE", "/simulator/rules")
        until("/readyz to fail", lambda: all(node.status("GET", "/readyz") == 503 for node in nodes))
        check(nodes[0].status("POST", "notifications", push) == 503, "without the database, writes get 503")

        subprocess.run([*control, "start"], check=True)
        until("/readyz to pass", lambda: all(node.status("GET", "/readyz") == 200 for node in nodes))
        for name in sent:
            until("the work to end", lambda: nodes[1].call("GET", f"notifications/{name}")["status"] == "done")  # noqa: B023
        statuses = [delivery["status"] for delivery in nodes[0].items("deliveries")]
        check(statuses == ["accepted"] * 10_000, "both came back by themselves, and each push has one outcome")
