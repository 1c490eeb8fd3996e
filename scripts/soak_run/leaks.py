"""Checks that gateways under a steady load use no more and more memory or descriptors."""

import statistics
import time
from collections.abc import Sequence

from rig import Server, check


def check_flat(gateways: Sequence[Server], seconds: float) -> None:
    histories: list[list[tuple[float, int]]] = [[] for _ in gateways]
    for _ in range(60):
        time.sleep(seconds / 60)
        for gateway, samples in zip(gateways, histories, strict=True):
            if gateway.process.poll() is not None:
                raise SystemExit("A gateway died by itself.")
            samples.append((gateway.heap_mib(), gateway.descriptors()))
    for samples in histories:
        heap, descriptors = medians(samples[20:40])
        later_heap, later_descriptors = medians(samples[40:])
        # SQLite's page cache may still be filling, at the pace at which the file grows.
        check(later_heap <= heap + 8, f"the heap went from {heap:.0f} to {later_heap:.0f} MiB in {seconds:.0f} s")
        check(
            later_descriptors <= descriptors + 2, f"descriptors went from {descriptors:.0f} to {later_descriptors:.0f}"
        )


def medians(samples: Sequence[tuple[float, int]]) -> list[float]:
    return [statistics.median(column) for column in zip(*samples, strict=True)]
