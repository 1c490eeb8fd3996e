"""The two kinds of database, and a way to look into each while no gateway runs."""

import secrets
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Protocol, Self


class Database(Protocol):
    location: str
    """The value of the gateway's `database` setting."""

    def tables(self) -> list[str]: ...

    def column(self, query: str) -> list[str]:
        """The query's only column, as text."""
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
        return self.column("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")

    def column(self, query: str) -> list[str]:
        return psql(self.location, query).splitlines()


def psql(url: str, statement: str) -> str:
    command = ["psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", statement, url]
    return subprocess.check_output(command, text=True, timeout=120)
