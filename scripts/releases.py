"""The releases with their binaries and sources, for the checks that compare today's code with each of them."""

import argparse
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Release:
    version: str
    commit: str
    format: int
    """The format of the database that it writes."""

    def is_at_least(self, *version: int) -> bool:
        return tuple(map(int, self.version.split("."))) >= version


RELEASES = [Release("1.0.0", "2bf8de5", format=1), Release("1.1.0", "6adacf3", format=2)]


def releases_from_arguments(description: str | None) -> list[Release]:
    by_name = {name: release for release in RELEASES for name in (release.version, release.commit)}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("release", nargs="*", help="a release's version or commit (default: every release)")
    names = parser.parse_args().release
    if unknown := [name for name in names if name not in by_name]:
        parser.error(f"{unknown[0]} is no release. Choose from {', '.join(by_name)}.")
    return [by_name[name] for name in names] or RELEASES


def release_binary(commit: str) -> Path:
    """A debug build, which takes a third of the time and stores the same data."""
    command = [str(PROJECT / "scripts/build-release"), "--debug", commit]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"There is no binary of {commit}.")
    return Path(result.stdout.strip())


def extract(commit: str, path: str, folder: Path) -> Path:
    """Writes the project's `path`, as it was at `commit`, to the same place under `folder`, and returns that."""
    archive = subprocess.run(["git", "-C", PROJECT, "archive", commit, path], stdout=subprocess.PIPE, check=False)
    if archive.returncode != 0:
        raise SystemExit(f"Could not read {path} at {commit}. If this clone is shallow, run: git fetch --unshallow")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / path
