"""Mixed load against a faulty simulator while gateways fail again and again; then an audit of the log.

The load goes to APNs, FCM and Web Push, with purposes, opt-outs, caps, quiet hours, and pushes that replace others.

One node runs on SQLite, and loses its power, on a disk that fills up and fails. Several run on PostgreSQL, through
scripts/with-postgres, and are killed, frozen, and cut off from the database in silence.
"""

import argparse
import os
import random
import shutil
import tempfile
from pathlib import Path

from soak_run import cluster, faults, single_node
from soak_run.settings import make_rig

DEFAULT_SECONDS = 300
DEFAULT_KILLS = 60
FAULTY_SHARE = 0.7
"""The faults fall in this part of the load. The rest is calm, and shows whether a gateway leaks."""

QUICK_LIFE_SECONDS = 0.25
QUICK_CALM_SECONDS = 20
"""The mean time before each kill, and the calm after the last, when only --kills is given."""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, help=f"how long the load lasts ({DEFAULT_SECONDS})")
    parser.add_argument("--nodes", type=int, default=1, help="how many gateways share the database (1)")
    one = parser.add_argument_group("with one node")
    one.add_argument(
        "--kills", type=int, help=f"how often it is killed ({DEFAULT_KILLS}); without --seconds, about twice a second"
    )
    several = parser.add_argument_group("with several nodes")
    several.add_argument("--faults", type=int, help="how many there are in all (one for every ten seconds)")
    several.add_argument("--kinds", nargs="+", choices=list(faults.Kind), help="which faults there are (all)")
    several.add_argument("--seed", type=int, help="repeats the faults of an earlier run")
    options = parser.parse_args()

    if any(value is not None and value <= 0 for value in (options.nodes, options.seconds, options.kills)):
        parser.error("--nodes, --seconds and --kills must be above zero")
    if options.nodes == 1 and (options.faults, options.kinds, options.seed) != (None, None, None):
        parser.error("--faults, --kinds and --seed are for several nodes")
    if options.nodes > 1 and options.kills is not None:
        parser.error("--kills is for one node; several take --faults")
    if options.nodes > 1 and not os.environ.get("MARTLET_TEST_POSTGRES"):
        parser.error("several nodes need MARTLET_TEST_POSTGRES, which scripts/with-postgres sets")
    return options


def plan_faults(options: argparse.Namespace, seconds: float) -> list[list[faults.Fault]]:
    seed = random.randrange(10**6) if options.seed is None else options.seed
    print(f"The faults are those of --seed {seed}.")
    kinds = [faults.Kind(name) for name in options.kinds or faults.Kind]
    count = max(len(kinds), round(seconds / 10)) if options.faults is None else options.faults
    return faults.plan(seed, kinds, count, options.nodes, seconds * FAULTY_SHARE)


def soak(options: argparse.Namespace, folder: Path) -> None:
    seconds = options.seconds or DEFAULT_SECONDS
    calm_seconds = seconds * (1 - FAULTY_SHARE)
    rig = make_rig(folder)
    with rig.simulator():
        if options.nodes > 1:
            cluster.soak(rig, os.environ["MARTLET_TEST_POSTGRES"], plan_faults(options, seconds), calm_seconds)
        elif options.kills and not options.seconds:
            single_node.soak(rig, options.kills, QUICK_LIFE_SECONDS, QUICK_CALM_SECONDS)
        else:
            kills = options.kills or DEFAULT_KILLS
            single_node.soak(rig, kills, seconds * FAULTY_SHARE / kills, calm_seconds)


def main() -> None:
    options = parse_options()
    folder = Path(tempfile.mkdtemp(prefix="martlet-soak.", dir="/var/tmp"))
    print(f"The run's files are in {folder}, and stay there unless it passes.", flush=True)
    soak(options, folder)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
