"""The soak run of several gateways on PostgreSQL, each of which fails by a plan of its own."""

import signal
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack

from rig import Connection, Rig, check
from upgrade.databases import PostgresDatabase

from soak_run.audit import audit, wait_for_the_end
from soak_run.caller import Caller
from soak_run.faults import Fault
from soak_run.leaks import check_flat
from soak_run.load import Load, Step
from soak_run.node import Node

LOG_LINES_SHOWN = 25


def soak(rig: Rig, server: str, plans: Sequence[Sequence[Fault]], calm_seconds: float) -> None:
    """Runs a node for each of the plans. After the last fault, the load goes on for `calm_seconds`."""
    with PostgresDatabase(server) as database, ExitStack() as stack:
        nodes = [stack.enter_context(Node(rig, f"node-{n + 1}", database.location)) for n in range(len(plans))]
        try:
            run(Load(rig), nodes, plans, calm_seconds)
        except (SystemExit, OSError):
            for node in nodes:
                print(
                    f"\nThe end of {node.name}'s log:", *node.log.read_text().splitlines()[-LOG_LINES_SHOWN:], sep="\n"
                )
            raise


def run(load: Load, nodes: Sequence[Node], plans: Sequence[Sequence[Fault]], calm_seconds: float) -> None:
    ports = [node.port for node in nodes]
    load.prepare(Connection(ports[0]))
    load.prepare_campaigns(Connection(ports[0]))

    steps: list[Step] = [(load.send_one, 0.02)] * 6
    steps += [*load.common_steps(), (load.run_campaign, 5), (load.send_and_cancel, 1)]
    with load.running(steps, lambda: Caller.of_cluster(ports)):
        inflict_all(load, nodes, plans)
        check_flat([node.server for node in nodes], calm_seconds)
    print(f"Callers repeated a request on another node {load.retries} times.")

    for node in nodes:
        require_service(load, node)
    connection = Connection(ports[0])
    wait_for_the_end(load, connection)
    audit(load, connection)
    for node, plan in zip(nodes, plans, strict=True):
        check(node.server.stop(signal.SIGTERM) == 0, f"{node.name} stopped cleanly, after {len(plan)} faults")


def inflict_all(load: Load, nodes: Sequence[Node], plans: Sequence[Sequence[Fault]]) -> None:
    began = time.monotonic()
    with ThreadPoolExecutor(len(nodes)) as pool:
        results = [pool.submit(inflict, load, node, plan, began) for node, plan in zip(nodes, plans, strict=True)]
        try:
            for result in as_completed(results):
                result.result()
        except BaseException:
            load.is_over.set()
            raise


def inflict(load: Load, node: Node, plan: Sequence[Fault], began: float) -> None:
    """The node must recover from each fault before the next, or a kill could hide that it was stuck."""
    for fault in plan:
        if load.is_over.wait(began + fault.start - time.monotonic()):
            return
        print(f"{time.monotonic() - began:5.1f} s {node.name}: {fault}", flush=True)
        node.suffer(fault)
        ended = time.monotonic()
        require_service(load, node)
        now = time.monotonic()
        print(f"{now - began:5.1f} s {node.name}: serves again, {now - ended:.1f} s later", flush=True)


def require_service(load: Load, node: Node) -> None:
    """Waits until this very node has stored a send, and has read it back."""
    caller = Caller.of_cluster([node.port])
    try:
        caller.insist("GET", f"notifications/{load.send_one(caller).id}")
    except SystemExit as failure:
        raise SystemExit(f"{node.name} did not recover. {failure}") from None
