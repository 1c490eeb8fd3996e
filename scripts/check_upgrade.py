"""Has today's binary take over each release's database: it must read it whole, finish its work and keep its API.

It runs on SQLite, and also on PostgreSQL when MARTLET_TEST_POSTGRES is set, as scripts/with-postgres does.
MARTLET then has to name a binary with PostgreSQL support.
"""

import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from releases import Release, release_binary, releases_from_arguments
from rig import check_equal, check_none
from upgrade import census, openapi_losses, records, spellings
from upgrade.addressed import AddressedWork
from upgrade.controls import Controls
from upgrade.databases import Database, PostgresDatabase, SQLiteDatabase
from upgrade.deployment import Deployment
from upgrade.half_counted import HalfCountedWork
from upgrade.history import History
from upgrade.history_checks import check_history_is_usable
from upgrade.mentions import Mentions
from upgrade.owners import Owners
from upgrade.people import People
from upgrade.unfinished import UnfinishedWork
from upgrade.unfinished_checks import check_work_ends
from upgrade.webhooks import WebhookReceiver, check_webhooks_arrive


class Scenario(Protocol):
    def prepare(self) -> None:
        """Stores something through the old binary's API."""

    def check(self) -> None:
        """Shows through today's API that it still acts."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. After a failure, the end of the gateways' log is printed before it goes."""
    with tempfile.TemporaryDirectory() as name:
        log = Path(name) / "gateway.log"
        try:
            yield Path(name)
        except BaseException:
            if log.exists():
                print(f"The end of the gateways' log:\n{log.read_text()[-3000:]}")
            raise


def upgrade(release: Release, database: Database, folder: Path) -> None:
    old_binary = release_binary(release.commit)
    with WebhookReceiver() as receiver, ExitStack() as locks:
        deployment = Deployment(release, folder, database.location, receiver.url)
        history, work = History(deployment), UnfinishedWork(deployment)
        at_rest: list[Scenario] = [Owners(deployment)]
        under_way: list[Scenario] = [AddressedWork(deployment)]
        if release.format >= 2:
            at_rest += [People(deployment), Controls(deployment), Mentions(deployment)]
            under_way.append(HalfCountedWork(deployment, database, locks))

        with deployment.rig.simulator(deployment.sandbox_port):
            deployment.wait_for_service_account()
            with deployment.rig.gateway(old_binary) as old:
                old_document = deployment.history.call("GET", "/openapi.json")
                history.fill()
                for scenario in at_rest:
                    scenario.prepare()
                snapshots = [records.Snapshot(release, name, deployment.apps[name]) for name in deployment.still_apps]
                work.start()
                for scenario in under_way:
                    scenario.prepare()
                # A crash leaves more behind than an orderly stop does: a write-ahead log, and pushes that are claimed.
                old.stop(signal.SIGKILL)
            locks.close()
            census.check_everything_is_stored(release, database)

            # From here on nothing looks into the database, whose layout today's binary is free to change.
            deployment.simulator.call("DELETE", "/simulator/rules")
            receiver.start_accepting()
            with deployment.rig.gateway() as today:
                deployment.wait_until_ready()
                check_unchanged(snapshots, "after the upgrade")
                for scenario in under_way:
                    scenario.check()
                check_work_ends(work)
                check_webhooks_arrive(receiver, deployment)
                check_equal(today.stop(signal.SIGTERM), 0, "it stops in good order")

            with deployment.rig.gateway():
                deployment.wait_until_ready()
                check_unchanged(snapshots, "after a second start")
                check_history_is_usable(history)
                for scenario in at_rest:
                    scenario.check()
                spellings.check_all_are_accepted(deployment.history)
                document = deployment.history.call("GET", "/openapi.json")
                losses = openapi_losses.find(old_document, document, spellings.IN_PROSE)
                check_none(losses, "every route and field of the old OpenAPI document is still offered")


def check_unchanged(snapshots: list[records.Snapshot], when: str) -> None:
    changes = (change for snapshot in snapshots for change in snapshot.changes())
    count = sum(len(snapshot.answers) for snapshot in snapshots)
    check_none(changes, f"{when}, all {count} lists and records read as they did")


def main() -> None:
    server = os.environ.get("MARTLET_TEST_POSTGRES")
    for release in releases_from_arguments(__doc__):
        print(f"From {release.version}, on SQLite:")
        with scratch_folder() as folder:
            upgrade(release, SQLiteDatabase(folder), folder)
        if server:
            print(f"From {release.version}, on PostgreSQL:")
            with scratch_folder() as folder, PostgresDatabase(server) as database:
                upgrade(release, database, folder)
    if not server:
        print("PostgreSQL was not checked, because MARTLET_TEST_POSTGRES is not set.")


if __name__ == "__main__":
    main()
