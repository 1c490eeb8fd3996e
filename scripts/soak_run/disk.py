"""The faults of a single gateway's disk. bad_disk.c is the gateway's side of them."""

import random
import struct
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

SECTOR = 512
HEADER = struct.Struct("<qq")


class Disk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.faults: Counter[str] = Counter()
        library = folder / "bad_disk.so"
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("bad_disk.c")], check=True
        )
        self.environment = {"LD_PRELOAD": str(library), "BAD_DISK": str(folder)}

    def misbehave(self, fault: str, seconds: float) -> None:
        """The fault is "full" or "failing"."""
        self.faults[fault] += 1
        (self.folder / fault).touch()
        time.sleep(seconds)
        (self.folder / fault).unlink()

    def cut_power(self) -> None:
        """To call after a kill. Each sector that was not synced is kept or lost, so writes are dropped or torn."""
        share = random.choice([0.1, 0.5, 1])
        for undo in self.folder.glob("*.undo"):
            records = list(read_records(undo.read_bytes()))
            undo.unlink()
            if not undo.with_suffix("").exists():
                continue
            self.faults["power cuts that lost writes"] += bool(records)
            with undo.with_suffix("").open("r+b") as file:
                for offset, old in reversed(records):
                    for start in range(-(offset % SECTOR), len(old), SECTOR):
                        if random.random() < share:
                            file.seek(offset + max(0, start))
                            file.write(old[max(0, start) : start + SECTOR])
        (self.folder / "martlet.db-shm").unlink(missing_ok=True)


def read_records(undo: bytes) -> Iterator[tuple[int, bytes]]:
    """The kill may have cut the last one short. Its write had then not begun."""
    position = 0
    while position + HEADER.size <= len(undo):
        offset, count = HEADER.unpack_from(undo, position)
        position += HEADER.size + count
        if position <= len(undo):
            yield offset, undo[position - count : position]
