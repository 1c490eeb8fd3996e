"""Draws the faults of a cluster's soak run from a seed."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    KILL = "kill"
    FREEZE = "freeze"
    LONG_FREEZE = "long_freeze"
    SILENCE = "silence"


SECONDS = {Kind.KILL: (0, 2), Kind.FREEZE: (1, 7), Kind.LONG_FREEZE: (17, 22), Kind.SILENCE: (0, 0)}
"""The least and the most for which the process is away. A long freeze outlasts the lease of 15 seconds."""

WEIGHTS = {Kind.KILL: 4, Kind.FREEZE: 3, Kind.LONG_FREEZE: 1, Kind.SILENCE: 2}


@dataclass(frozen=True)
class Fault:
    kind: Kind
    start: float
    """The seconds from the beginning of the load. It comes later if its node has not recovered from the last one."""
    seconds: float

    def __str__(self) -> str:
        return f"{self.kind} for {self.seconds:.1f} s" if self.seconds else self.kind


def plan(seed: int, kinds: Sequence[Kind], count: int, nodes: int, seconds: float) -> list[list[Fault]]:
    """Returns each node's faults in order. Every kind occurs, if `count` allows, and those of two nodes may overlap."""
    generator = random.Random(seed)
    drawn = [*kinds, *generator.choices(kinds, [WEIGHTS[kind] for kind in kinds], k=count)][:count]
    generator.shuffle(drawn)
    starts = sorted(generator.uniform(0, seconds) for _ in drawn)
    plans: list[list[Fault]] = [[] for _ in range(nodes)]
    for kind, start, faults in zip(drawn, starts, itertools.cycle(plans)):
        faults.append(Fault(kind, start, generator.uniform(*SECONDS[kind])))
    return plans
