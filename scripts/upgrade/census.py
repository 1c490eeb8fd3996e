"""Shows that the old binary really left what the upgrade is meant to be tried on."""

from releases import Release
from rig import check_none

from upgrade import expected_rows
from upgrade.databases import Database

# The gateway fills and empties this table in one step, to learn whether a full disk has room again.
ALWAYS_EMPTY = {"write_probe"}


def check_everything_is_stored(release: Release, database: Database) -> None:
    def is_empty(rows: str) -> bool:
        return database.column(f"SELECT count(*) FROM {rows}") == ["0"]

    tables = sorted(set(database.tables()) - ALWAYS_EMPTY)
    check_none(filter(is_empty, tables), f"the old binary left rows in each of its {len(tables)} tables")
    expected = expected_rows.BY_FORMAT[release.format]
    missing = (f"there is not {state}" for state, rows in expected.items() if is_empty(rows))
    check_none(missing, f"it left each of the {len(expected)} kinds of row that the upgrade must carry over")
