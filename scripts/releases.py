"""The binary and the sources of an earlier commit, for the checks that compare today's code with a release."""

import argparse
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LAST_RELEASE = "2bf8de5"  # Martlet 1.0.0


def commit_from_arguments(description: str | None) -> str:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("commit", nargs="?", default=LAST_RELEASE, help="the release's commit (default: %(default)s)")
    return str(parser.parse_args().commit)


def release_binary(commit: str) -> Path:
    result = subprocess.run([PROJECT / "scripts/build-release", commit], stdout=subprocess.PIPE, text=True, check=False)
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
