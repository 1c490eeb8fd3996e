"""The two kinds of database, and ways to reach into each behind the gateway's back."""

import secrets
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Protocol, Self

PSQL = ["psql", "--no-psqlrc", "--tuples-only", "--no-align"]


class Database(Protocol):
    location: str
    """The value of the gateway's `database` setting."""

    def tables(self) -> list[str]: ...

    def column(self, query: str) -> list[str]:
        """The query's only column, as text."""
        ...

    def locking(self, rows: str) -> AbstractContextManager[None]:
        """Holds a lock on the rows, as another node would. They are given as a table with a condition."""
        ...


class SQLiteDatabase:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "martlet.db"
        self.location = str(self.file)

    def tables(self) -> list[str]:
        return self.column("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")

    def column(self, query: str) -> list[str]:
        # Opening the file itself would recover its write-ahead log, which today's binary has to do.
        with tempfile.TemporaryDirectory() as folder:
            for file in self.file.parent.glob(f"{self.file.name}*"):
                shutil.copy(file, folder)
            with closing(sqlite3.connect(Path(folder) / self.file.name)) as connection:
                return [str(value) for (value,) in connection.execute(query)]

    def locking(self, rows: str) -> AbstractContextManager[None]:
        """SQLite has neither other nodes nor locks on rows."""
        return nullcontext()


class PostgresDatabase:
    """A database of its own on the server, which is dropped at the end."""

    def __init__(self, server: str) -> None:
        self.name = f"upgrade_{secrets.token_hex(4)}"
        self.location = f"{server}/{self.name}"
        self.maintenance = f"{server}/postgres"

    def __enter__(self) -> Self:
        psql(self.maintenance, f"CREATE DATABASE {self.name}")
        return self

    def __exit__(self, *_: object) -> None:
        psql(self.maintenance, f"DROP DATABASE {self.name} WITH (FORCE)")

    def tables(self) -> list[str]:
        """A partitioned table stands for its partitions, some of which are made before they are needed."""
        return self.column(
            "SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace"
            " AND relkind IN ('r', 'p') AND NOT relispartition"
        )

    def column(self, query: str) -> list[str]:
        return psql(self.location, query).splitlines()

    @contextmanager
    def locking(self, rows: str) -> Iterator[None]:
        command = [*PSQL, "--quiet", "--set=ON_ERROR_STOP=1", self.location]
        # Leaving this block closes psql's input, which ends its transaction.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
            assert session.stdin and session.stdout
            print(f"BEGIN; SELECT count(*) FROM (SELECT FROM {rows} FOR UPDATE) AS held;", file=session.stdin)
            session.stdin.flush()
            if session.stdout.readline().strip() in ("", "0"):
                raise SystemExit(f"Could not lock {rows}.")
            yield


def psql(url: str, statement: str) -> str:
    command = [*PSQL, "--command", statement, url]
    return subprocess.check_output(command, text=True, timeout=120)
