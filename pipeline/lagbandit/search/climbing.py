"""One climb: choose a change of structure, then let CMA-ES move the numbers."""

from itertools import count
from random import Random

import numpy as np
from cmaes import SepCMA

from lagbandit.search.mutations import MOST_PHASES, grown
from lagbandit.search.objective import Arena, best
from lagbandit.search.phased_game import phases_of
from lagbandit.search.space import Candidate

CLOSER = 4  # times the seeds, where candidates of different climbs are compared


def screen(arena: Arena, candidates: list[Candidate], seeds: int) -> list[Candidate]:
    return [arena.measured(candidate, seeds) for candidate in candidates]


def climb(arena: Arena, start: Candidate, seeds: int, step: float, grow: bool, seed: int) -> list[Candidate]:
    """The best that it ends on, measured closely. It uses the arena's whole budget."""
    setting, rng = arena.space.settings[start.setting], Random(seed)
    movable = len(phases_of(start.design)) <= 2 * MOST_PHASES
    if grow and movable and setting.designed:
        arms, delays = setting.cell.problem.arms, "delays" in setting.designed
        designs = (grown(start.design, rng, arms, delays) for _ in range(arena.left // 6))
        mutants = [start._replace(design=design) for design in designs if design != start.design]
        start = best([arena.measured(mutant, seeds, seed) for mutant in mutants] or [start])
    ends = [start, *(_optimised(arena, start, seeds, step, seed) if movable else [])]
    return [best(screen(arena, ends, CLOSER * seeds))]


def _optimised(arena: Arena, start: Candidate, seeds: int, step: float, seed: int) -> list[Candidate]:
    """The centre of the last generation, and its best member.

    The separable form of CMA-ES needs no eigenvectors, which would differ from one processor to another.
    """
    taken = count()
    arena.space.moved(start, (0.0 for _ in taken))
    if not (size := next(taken)):
        return []
    cma, ends = SepCMA(np.zeros(max(size, 2)), step, seed=seed), list[Candidate]()
    while arena.left >= cma.population_size + 3:
        points = [cma.ask() for _ in range(cma.population_size)]
        batch = seed + cma.generation
        tried = [arena.measured(arena.space.moved(start, iter(x.tolist())), seeds, batch) for x in points]
        cma.tell([(x, -max(each.ratio, -1e30)) for x, each in zip(points, tried, strict=True)])
        ends = [arena.space.moved(start, iter(cma.mean.tolist())), best(tried)]
    return ends
