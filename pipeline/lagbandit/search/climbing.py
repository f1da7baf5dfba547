"""One climb of the search: tries random changes of a game's structure, then optimises its numbers."""

from itertools import count
from random import Random

import numpy as np
from cmaes import SepCMA

from lagbandit.search.initial_games import random_cycle, random_delay, random_losses
from lagbandit.search.objective import Objective, best, screen
from lagbandit.search.phased_game import (
    Cycle,
    Phase,
    PhasedGame,
    fit_to_horizon,
    map_phases,
    padded,
    phases_of,
    with_delay,
)
from lagbandit.search.space import Candidate

FINAL_SEEDS_FACTOR = 4  # times the usual seeds, where the results of different climbs are compared
MOST_PHASES_TO_GROW = 10  # a game with this many phases gains no more
MOST_PHASES_TO_CLIMB = 20  # a game with more phases is left as it is
MOST_DISTINCT_ARMS = 6  # that have losses of their own


def climb(
    objective: Objective, start: Candidate, seeds: int, step_size: float, mutate: bool, seed: int
) -> list[Candidate]:
    """Returns the hardest game found near `start`, as a list of one. It uses the objective's whole budget."""
    subspace, rng = objective.space.subspaces[start.subspace], Random(seed)
    movable = len(phases_of(start.cycles)) <= MOST_PHASES_TO_CLIMB
    if mutate and movable and subspace.phased:
        arms, vary_delays = subspace.cell.problem.arms, "delays" in subspace.phased
        mutations = (mutated(start.cycles, rng, arms, vary_delays) for _ in range(objective.games_left // 6))
        mutants = [start._replace(cycles=cycles) for cycles in mutations if cycles != start.cycles]
        start = best([objective.measure(mutant, seeds, seed) for mutant in mutants] or [start])
    finalists = [start, *(_optimised(objective, start, seeds, step_size, seed) if movable else [])]
    return [best(screen(objective, finalists, FINAL_SEEDS_FACTOR * seeds))]


def _optimised(
    objective: Objective, start: Candidate, seeds: int, step_size: float, seed: int
) -> list[Candidate]:
    """Runs CMA-ES from `start`, and returns the centre of its last generation and the best member.

    The separable form of CMA-ES needs no eigenvectors, which would differ from one processor to another.
    """
    counter = count()  # of the numbers that `moved` takes a step for
    objective.space.moved(start, (0.0 for _ in counter))
    if not (dimension := next(counter)):
        return []
    cma, finalists = SepCMA(np.zeros(max(dimension, 2)), step_size, seed=seed), list[Candidate]()
    while objective.games_left >= cma.population_size + 3:
        points = [cma.ask() for _ in range(cma.population_size)]
        batch = seed + cma.generation
        tried = [
            objective.measure(objective.space.moved(start, iter(x.tolist())), seeds, batch) for x in points
        ]
        cma.tell([(x, -max(each.ratio, -1e30)) for x, each in zip(points, tried, strict=True)])
        finalists = [objective.space.moved(start, iter(cma.mean.tolist())), best(tried)]
    return finalists


def mutated(cycles: PhasedGame, rng: Random, arms: int, vary_delays: bool) -> PhasedGame:
    """Returns the game after one random change of structure, which CMA-ES could not make."""
    horizon = sum(cycle.rounds for cycle in cycles)
    changes = [_drop_cycle, _other_losses, _free_an_arm] if arms > 2 else [_drop_cycle, _other_losses]
    if len(phases_of(cycles)) < MOST_PHASES_TO_GROW:
        changes += [_add_cycle, _add_cycle, _add_cycle, _split_cycle, _oscillate]
    if vary_delays:
        changes += [_other_delay, _other_delay, _one_delay]
    return fit_to_horizon(rng.choice(changes)(cycles, rng, arms, horizon), horizon)


def _add_cycle(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """Inserts a random cycle with its neighbour's delay, and shortens the others to make room."""
    place, new = rng.randint(0, len(cycles)), random_cycle(rng, arms, horizon // 2 + 1)
    (new,) = with_delay((new,), cycles[max(place - 1, 0)].phases[0].delay)
    others = [
        Cycle(max(cycle.rounds * (horizon - new.rounds) // horizon, 1), cycle.phases) for cycle in cycles
    ]
    return (*others[:place], new, *others[place:])


def _drop_cycle(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    place = rng.randrange(len(cycles))
    return cycles[:place] + cycles[place + 1 :] or cycles


def _split_cycle(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """Splits one cycle in two. The game stays the same, but the two parts can then move apart."""
    (place,) = rng.choices(range(len(cycles)), [cycle.rounds for cycle in cycles])
    rounds, phases = cycles[place]
    first = max(round(rounds * rng.random()), 1)
    return (
        *cycles[:place],
        Cycle(first, phases),
        Cycle(max(rounds - first, 1), phases),
        *cycles[place + 1 :],
    )


def _oscillate(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """Adds a random phase to one cycle."""
    place = rng.randrange(len(cycles))
    rounds, phases = cycles[place]
    if len(phases) == 1:
        phases = (phases[0]._replace(rounds=round(rounds ** rng.random())),)
    new = Phase(
        max(round(phases[0].rounds * 0.1 ** rng.random()), 1), random_losses(rng, arms), phases[0].delay
    )
    return (*cycles[:place], Cycle(rounds, (*phases, new)), *cycles[place + 1 :])


def _other_losses(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    chosen, losses = rng.choice(phases_of(cycles)), random_losses(rng, arms)
    return map_phases(cycles, lambda phase: phase._replace(losses=losses) if phase is chosen else phase)


def _free_an_arm(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """Gives one more arm losses of its own."""
    count = min(max(len(phase.losses) for phase in phases_of(cycles)) + 1, arms, MOST_DISTINCT_ARMS)
    return map_phases(cycles, lambda p: p._replace(losses=padded(p.losses, count, p.losses[-1])))


def _other_delay(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    chosen, delay = rng.choice(phases_of(cycles)), random_delay(rng, horizon)
    return map_phases(cycles, lambda phase: phase._replace(delay=delay) if phase is chosen else phase)


def _one_delay(cycles: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    return with_delay(cycles, random_delay(rng, horizon))
