"""Divides a sweep among the tasks of a job array, which never talk to each other.

The shares come from the cost model, which is the same on every machine, and not from what is stored. So
every task finds the same division, whenever and wherever it runs.
"""

import heapq
import math
from collections.abc import Iterator, Sequence

from lagbandit.cell import WorkerPayload
from lagbandit.config.cell_builder import Planned
from lagbandit.config.settings import ArrayPart
from lagbandit.sweep.cost import MODEL_WIDTH, modelled_seconds, seeds_in_a_loop
from lagbandit.sweep.runner import Wanted

PIECES = 16  # a large cell is cut into pieces, of which about this many make a share


def share(planned: Sequence[Planned], part: ArrayPart, payload: WorkerPayload) -> Wanted:
    """Returns the seeds that this part plays. Each piece, the longest first, goes to the lightest share."""
    costs = [modelled_seconds(each.cell, each.seeds, payload) for each in planned]
    longest = math.fsum(costs) / part.of / PIECES
    pieces = [
        (cost * len(seeds) / each.seeds, each.cell, each.seeds if len(seeds) == each.seeds else seeds)
        for each, cost in zip(planned, costs, strict=True)
        for seeds in _cut(each, cost / longest, payload)
    ]
    loads = [(0.0, number) for number in range(1, min(part.of, len(pieces)) + 1)]  # a heap
    ours = []
    for seconds, cell, seeds in sorted(pieces, key=lambda piece: -piece[0]):
        load, number = loads[0]
        heapq.heapreplace(loads, (load + seconds, number))
        if number == part.number:
            ours.append((cell, seeds))
    return ours


def _cut(planned: Planned, pieces: float, payload: WorkerPayload) -> Iterator[range]:
    """Yields a cell's seeds in about this many pieces. Seeds that share a vector stay together."""
    step = 1 if pieces <= 1 or seeds_in_a_loop(planned.cell, payload) == 1 else MODEL_WIDTH
    size = step * math.ceil(planned.seeds / math.ceil(pieces) / step)
    return (range(planned.seeds)[start : start + size] for start in range(0, planned.seeds, size))
