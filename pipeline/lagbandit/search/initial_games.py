"""The games that a search starts from: classic hard instances, and games drawn at random."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import log, sqrt
from random import Random

from lagbandit.search.phased_game import (
    LOSS_DECIMALS,
    Cycle,
    DelayRule,
    Phase,
    PhasedGame,
    constant_cycle,
    fit_to_horizon,
    map_phases,
    padded,
    phases_of,
    with_delay,
)
from lagbandit.search.space import Candidate, Space

GOOD_FIRST, GOOD_SECOND = (0.0, 1.0), (1.0, 0.0)  # losses in which that arm is the best
SWITCH_PROBABILITIES = (0.5, 0.99, 0.9, 0.7)  # of the best arm, at which the adaptive adversary changes it


def mixed_starts(space: Space, horizons: Sequence[int], count: int, rng: Random) -> list[Candidate]:
    """Returns at least `count` initial games. `horizons` has the horizon for each subspace.

    Classic games, random phases and the other families alternate, so that a short search meets all three.
    """
    phased = _most_phased(space)
    others = [number for number in range(len(space.subspaces)) if number not in phased] or phased

    def at_random(number: int) -> Candidate:
        subspace = space.subspaces[number]
        cycles = random_game(rng, subspace.cell.problem.arms, horizons[number])
        kind = (
            f"drawn {rng.randrange(4)}" if "losses" in subspace.phased else subspace.cell.problem.losses.name
        )
        return _candidate(space, number, horizons[number], kind, cycles, rng)

    classics = _classic_candidates(space, horizons, rng)
    rng.shuffle(classics)
    undelayed = [each for each in classics if "no delay" in each.start_kind]
    classics = [each for pair in zip(itertools.cycle(undelayed or classics), classics) for each in pair]
    rng.shuffle(others)
    chosen = []
    for turn, family in enumerate(itertools.islice(itertools.cycle(others), count)):
        chosen += [*classics[6 * turn : 6 * turn + 6], at_random(rng.choice(phased)), at_random(family)]
        if len(chosen) > 2 * count:
            break
    return chosen


def classic_starts(space: Space) -> list[Candidate]:
    """Returns the classic games for a short search: those with no delay first, and each kind in turn."""
    rng, horizons = Random(0), space.horizons
    undelayed, delayed = list[Candidate](), list[Candidate]()
    for each in _classic_candidates(space, horizons, rng):
        (delayed if any(phase.delay.size for phase in phases_of(each.cycles)) else undelayed).append(each)
    rng.shuffle(delayed)
    return [*interleaved(undelayed, lambda each: each.start_kind), *delayed]


def interleaved(
    candidates: Iterable[Candidate], kind: Callable[[Candidate], str], at_a_time: int = 1
) -> list[Candidate]:
    """Returns the first `at_a_time` candidates of every kind, then the next of every kind, and so on."""
    counts = defaultdict[str, Iterator[int]](itertools.count)
    return sorted(candidates, key=lambda each: next(counts[kind(each)]) // at_a_time)


def adaptive_starts(space: Space, horizons: Sequence[int]) -> list[tuple[Candidate, float]]:
    """Returns games whose losses the adaptive adversary is to write, each with a switch probability."""
    rng = Random(0)
    games = []
    for number in _most_phased(space):
        if "losses" in (subspace := space.subspaces[number]).phased:
            horizon, values = horizons[number], {each.key: each.draw(rng) for each in subspace.ranges}
            sizes = (0, round(horizon**0.25), round(horizon**0.5)) if "delays" in subspace.phased else (0,)
            for size in sizes:
                cycles = (constant_cycle(horizon, GOOD_FIRST, DelayRule(size)),)
                games.append(Candidate(number, horizon, values, cycles, f"adaptive; {number}"))
    return [(game, probability) for probability in SWITCH_PROBABILITIES for game in games]


def _most_phased(space: Space) -> list[int]:
    """Returns the positions of the subspaces in which the most groups are made of phases."""
    most = max(len(subspace.phased) for subspace in space.subspaces)
    return [number for number, subspace in enumerate(space.subspaces) if len(subspace.phased) == most]


def _candidate(
    space: Space, number: int, horizon: int, start_kind: str, cycles: PhasedGame, rng: Random
) -> Candidate:
    """Returns a candidate in subspace `number`, with a random value from each of its ranges."""
    values = {parameter.key: parameter.draw(rng) for parameter in space.subspaces[number].ranges}
    return Candidate(number, horizon, values, cycles, f"{start_kind}; {number}")


def _classic_candidates(space: Space, horizons: Sequence[int], rng: Random) -> list[Candidate]:
    return [
        _candidate(space, number, horizons[number], start_kind, cycles, rng)
        for number in _most_phased(space)
        for start_kind, cycles in _classic_games(space, number, horizons[number])
    ]


def _classic_games(space: Space, number: int, horizon: int) -> Iterator[tuple[str, PhasedGame]]:
    """Yields the classic games that subspace `number` allows, each with the name of its kind."""
    subspace = space.subspaces[number]
    arms, losses = subspace.cell.problem.arms, subspace.cell.problem.losses.name
    plain = [(losses, (constant_cycle(horizon, GOOD_FIRST),))]
    for kind, cycles in _classic_losses(arms, horizon) if "losses" in subspace.phased else plain:
        if "delays" in subspace.phased:
            for pattern, delayed in _classic_delays(cycles, arms, horizon):
                yield f"{kind}; {pattern}", delayed
        else:
            yield kind, cycles


def _classic_losses(arms: int, horizon: int) -> Iterator[tuple[str, PhasedGame]]:
    """Yields the classic hard losses, with no delay, each with the name of its kind."""
    small = min(sqrt(arms / horizon), 0.125)
    for gap in (1.0, 0.5, 8 * small, 2 * small):
        yield "a constant gap", (constant_cycle(horizon, (round(1 - gap, LOSS_DECIMALS), 1.0)),)
    first, second = (padded(losses, min(arms, 3), 1.0) for losses in (GOOD_FIRST, GOOD_SECOND))
    tie, rest = (1.0, 1.0), constant_cycle(horizon, first)

    def opening_with(cycle: Cycle) -> PhasedGame:
        """Returns the game in which the first arm is the best after this cycle."""
        return fit_to_horizon([cycle, rest], horizon)

    for share in (0.5, 0.3, 0.1, 0.02):
        yield "a change of the best arm", opening_with(constant_cycle(share * horizon, second))
        yield "a short tie", opening_with(constant_cycle(share * horizon / 2, tie))
        yield "a tie, then a gap", opening_with(constant_cycle((1 - share) * horizon, tie))
    for rounds in _powers(horizon // 4):
        wave = (Phase(rounds, first), Phase(rounds, second))
        yield "a square wave", (Cycle(horizon, wave),)
        yield "a wave, then a gap", opening_with(Cycle(round(0.8 * horizon), wave))


def _classic_delays(cycles: PhasedGame, arms: int, horizon: int) -> Iterator[tuple[str, PhasedGame]]:
    """Yields the game's losses under each classic pattern of delays, with the pattern's name."""
    yield "no delay", cycles
    for size in _powers(horizon):
        yield "a fixed delay", with_delay(cycles, DelayRule(size))
        yield "batches", with_delay(cycles, DelayRule(size, batched=size > 1))
    opening = cycles[0].phases[0].losses
    for rounds in (sqrt(arms * horizon / log(arms)), horizon / 8):
        for delay in (DelayRule(horizon), DelayRule(round(rounds) + 1, batched=True)):
            yield "a late opening", fit_to_horizon([constant_cycle(rounds, opening, delay), *cycles], horizon)


def random_game(rng: Random, arms: int, horizon: int) -> PhasedGame:
    """Returns one to three random cycles, with one random delay or with one for each phase."""
    delay = random_delay(rng, horizon)
    parts = [random_cycle(rng, arms, horizon) for _ in range(rng.randint(1, 3))]
    total = sum(cycle.rounds for cycle in parts)
    cycles = fit_to_horizon(
        (Cycle(max(cycle.rounds * horizon // total, 1), cycle.phases) for cycle in parts), horizon
    )
    if rng.random() < 0.5:
        return with_delay(cycles, delay)
    return map_phases(cycles, lambda phase: phase._replace(delay=random_delay(rng, horizon)))


def random_cycle(rng: Random, arms: int, horizon: int) -> Cycle:
    """Returns random constant losses, or a square wave in which the first two arms swap their losses."""
    rounds = max(round(horizon * 0.01 ** rng.random()), 1)
    if rng.random() < 0.6:
        return constant_cycle(rounds, random_losses(rng, arms))
    length, losses = round(rounds ** rng.random()), random_losses(rng, arms)
    return Cycle(rounds, (Phase(length, losses), Phase(length, (losses[1], losses[0], *losses[2:]))))


def random_losses(rng: Random, arms: int) -> tuple[float, ...]:
    levels = (0.0, 1.0, 1.0, round(1 - rng.random() ** 3, 2))
    return tuple(rng.choice(levels) for _ in range(min(arms, rng.choice([2, 3]))))


def random_delay(rng: Random, horizon: int) -> DelayRule:
    size = round(horizon ** rng.random())
    return rng.choice([DelayRule(), DelayRule(size), DelayRule(size, batched=size > 1)])


def _powers(most: int) -> list[int]:
    """Returns the powers of 4 up to `most`, or the powers of 8 if `most` is large."""
    step = 2 if most < 2**16 else 3
    return [2**power for power in range(0, max(most, 1).bit_length(), step)]
