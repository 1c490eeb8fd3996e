"""Mixed load against a faulty simulator while gateways fail again and again; then an audit of the log.

One node runs on SQLite, and is killed. Several run on PostgreSQL, through scripts/with-postgres, and are killed,
frozen, and cut off from the database in silence.
"""

import argparse
import os
import random
import tempfile
from pathlib import Path

from rig import Rig
from soak_run import cluster, faults, single_node


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="how long the load lasts (300)")
    parser.add_argument("--nodes", type=int, default=1, help="how many gateways share the database (1)")
    one = parser.add_argument_group("with one node")
    one.add_argument("--kills", type=int, help="how often it is killed (60)")
    several = parser.add_argument_group("with several nodes")
    several.add_argument("--faults", type=int, help="how many there are in all (one for every ten seconds)")
    several.add_argument("--kinds", nargs="+", choices=list(faults.Kind), help="which faults there are (all)")
    several.add_argument("--seed", type=int, help="repeats the faults of an earlier run")
    options = parser.parse_args()

    if options.nodes < 1 or options.seconds <= 0:
        parser.error("--nodes and --seconds must be above zero")
    if options.nodes == 1 and (options.faults, options.kinds, options.seed) != (None, None, None):
        parser.error("--faults, --kinds and --seed are for several nodes")
    if options.nodes > 1 and options.kills is not None:
        parser.error("--kills is for one node; several take --faults")
    if options.nodes > 1 and not os.environ.get("MARTLET_TEST_POSTGRES"):
        parser.error("several nodes need MARTLET_TEST_POSTGRES, which scripts/with-postgres sets")
    return options


def plan_faults(options: argparse.Namespace) -> list[list[faults.Fault]]:
    seed = random.randrange(10**6) if options.seed is None else options.seed
    print(f"The faults are those of --seed {seed}.")
    kinds = [faults.Kind(name) for name in options.kinds or faults.Kind]
    count = max(len(kinds), round(options.seconds / 10)) if options.faults is None else options.faults
    return faults.plan(seed, kinds, count, options.nodes, options.seconds * 0.7)


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        retry = {"initial": "50ms", "max": "500ms", "server_error": "200ms"}
        rig = Rig(Path(folder), apns={"request_timeout": "1s"}, retry=retry)
        with rig.simulator():
            if options.nodes == 1:
                single_node.soak(rig, options.seconds, 60 if options.kills is None else options.kills)
            else:
                cluster.soak(rig, os.environ["MARTLET_TEST_POSTGRES"], plan_faults(options), options.seconds * 0.3)


if __name__ == "__main__":
    main()
