"""Has today's binary take over a release's database: it must read it whole, finish its work and keep its API.

It runs on SQLite, and also on PostgreSQL when MARTLET_TEST_POSTGRES is set, as scripts/with-postgres does.
MARTLET then has to name a binary with PostgreSQL support.
"""

import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from releases import commit_from_arguments, release_binary
from rig import check_equal, check_none
from upgrade import census, openapi_losses, records, spellings
from upgrade.databases import Database, PostgresDatabase, SQLiteDatabase
from upgrade.deployment import Deployment
from upgrade.history import History
from upgrade.history_checks import check_history_is_usable
from upgrade.unfinished import UnfinishedWork
from upgrade.unfinished_checks import check_work_ends
from upgrade.webhooks import WebhookReceiver, check_webhooks_arrive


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


def upgrade(old_binary: Path, database: Database, folder: Path) -> None:
    with WebhookReceiver() as receiver:
        deployment = Deployment(folder, database.location, receiver.url)
        with deployment.rig.simulator(deployment.sandbox_port):
            deployment.wait_for_service_account()
            with deployment.rig.gateway(old_binary) as old:
                old_document = deployment.history.call("GET", "/openapi.json")
                history = History(deployment)
                history.fill()
                snapshot = records.Snapshot(deployment.history)
                work = UnfinishedWork(deployment)
                work.start()
                # A crash leaves more behind than an orderly stop does: a write-ahead log, and pushes that are claimed.
                old.stop(signal.SIGKILL)
            census.check_everything_is_stored(database)

            # From here on nothing looks into the database, whose layout today's binary is free to change.
            deployment.simulator.call("DELETE", "/simulator/rules")
            receiver.start_accepting()
            with deployment.rig.gateway() as today:
                deployment.wait_until_ready()
                check_none(snapshot.changes(), f"all {len(snapshot.answers)} lists and records read as they did")
                check_work_ends(work)
                check_webhooks_arrive(receiver, deployment)
                check_equal(today.stop(signal.SIGTERM), 0, "it stops in good order")

            with deployment.rig.gateway():
                deployment.wait_until_ready()
                check_none(snapshot.changes(), "the records still read as they did after a second start")
                check_history_is_usable(history)
                spellings.check_all_are_accepted(deployment.history)
                document = deployment.history.call("GET", "/openapi.json")
                losses = openapi_losses.find(old_document, document, spellings.IN_PROSE)
                check_none(losses, "every route and field of the old OpenAPI document is still offered")


def main() -> None:
    commit = commit_from_arguments(__doc__)
    old_binary = release_binary(commit)
    print(f"From {commit}, on SQLite:")
    with scratch_folder() as folder:
        upgrade(old_binary, SQLiteDatabase(folder), folder)

    server = os.environ.get("MARTLET_TEST_POSTGRES")
    if not server:
        print("PostgreSQL was not checked, because MARTLET_TEST_POSTGRES is not set.")
        return
    print(f"From {commit}, on PostgreSQL:")
    with scratch_folder() as folder, PostgresDatabase(server) as database:
        upgrade(old_binary, database, folder)


if __name__ == "__main__":
    main()
