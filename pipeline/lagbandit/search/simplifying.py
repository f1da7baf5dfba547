"""Makes a game simpler while it stays hard: fewer phases first, then rounder numbers."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from lagbandit.search.objective import Objective
from lagbandit.search.phased_game import (
    Cycle,
    DelayRule,
    Phase,
    PhasedGame,
    fit_to_horizon,
    map_phases,
    phases_of,
    with_delay,
)
from lagbandit.search.space import Candidate, Subspace

MOST_PHASES_TO_SIMPLIFY = 40  # a game with more has too many simpler forms to try

Number = TypeVar("Number", int, float)


def simplify(
    objective: Objective, start: Candidate, seeds: int, kept: float, baseline: float = 0
) -> list[Candidate]:
    """Returns the simplest game found that keeps the share `kept` of its ratio's lead over `baseline`."""
    simplest, subspace = objective.measure(start, seeds), objective.space.subspaces[start.subspace]
    floor = simplest.ratio - (1 - kept) * abs(simplest.ratio - baseline)
    tried: set[str] = set()
    while objective.games_left > 0 and len(phases_of(start.cycles)) <= MOST_PHASES_TO_SIMPLIFY:
        for simpler in _simpler(simplest, subspace):
            name = repr(objective.space.keys(simpler))
            if name not in tried and _complexity(simpler) < _complexity(simplest):
                tried.add(name)
                if (simpler := objective.measure(simpler, seeds)).ratio >= floor:
                    simplest = simpler
                    break
        else:
            break
    return [simplest]


def _complexity(candidate: Candidate) -> tuple[int, int, int]:
    """Returns the counts of phases, of different values and of significant digits, to compare in turn."""
    phases = phases_of(candidate.cycles)
    phase_lengths = [
        phase.rounds for cycle in candidate.cycles if len(cycle.phases) > 1 for phase in cycle.phases
    ]
    lengths = [
        cycle.rounds // (cycle.period if len(cycle.phases) > 1 else 1) for cycle in candidate.cycles[:-1]
    ]
    delays, losses = {phase.delay for phase in phases}, [x for phase in phases for x in phase.losses]
    kinds = (
        len(set(phase_lengths))
        + sum(1 + delay.batched for delay in delays if delay.size)
        + len(delays)
        + len(losses)
    )
    numbers = [*phase_lengths, *lengths, *(delay.size for delay in delays), *candidate.values.values()]
    digits = sum(len(str(n).strip("0.")) for n in numbers) + sum(len(f"{x:g}") for x in losses)
    return len(phases), kinds, digits


def _simpler(candidate: Candidate, subspace: Subspace) -> Iterator[Candidate]:
    """Yields variants of the candidate that may be simpler, the boldest first."""
    if subspace.phased:
        for cycles in (*_with_fewer_parts(candidate.cycles), *_with_rounder_numbers(candidate.cycles)):
            yield candidate._replace(cycles=fit_to_horizon(cycles, candidate.horizon))
    for digits in (1, 2):
        for parameter in subspace.ranges:
            old = candidate.values[parameter.key]
            new = [_rounded(number, digits) for number in (old if parameter.entries else [old])]
            if all(parameter.low <= number <= parameter.high for number in new):
                yield candidate._replace(
                    values=candidate.values | {parameter.key: new if parameter.entries else new[0]}
                )


def _with_fewer_parts(cycles: PhasedGame) -> Iterator[PhasedGame]:
    """Yields the game with a cycle merged or dropped, or with fewer phases, delays or distinct arms."""
    for place, cycle in enumerate(cycles):
        before, after = cycles[:place], cycles[place + 1 :]
        if before:
            yield (*before[:-1], Cycle(before[-1].rounds + cycle.rounds, before[-1].phases), *after)
        if after:
            yield (*before, Cycle(cycle.rounds + after[0].rounds, after[0].phases), *after[1:])
            yield (*before, *after)
        if len(cycle.phases) > 1:
            for dropped in range(len(cycle.phases)):
                yield (
                    *before,
                    Cycle(cycle.rounds, cycle.phases[:dropped] + cycle.phases[dropped + 1 :]),
                    *after,
                )
            even = tuple(phase._replace(rounds=cycle.period // len(cycle.phases)) for phase in cycle.phases)
            yield (*before, Cycle(cycle.rounds, even), *after)
    delays = dict.fromkeys(phase.delay for phase in phases_of(cycles))
    for delay in (DelayRule(), *delays, *(DelayRule(each.size // 2) for each in delays if each.batched)):
        yield with_delay(cycles, delay)
    yield from _each_phase(cycles, lambda phase: phase._replace(delay=DelayRule()))
    yield from _each_phase(
        cycles, lambda phase: phase._replace(losses=phase.losses[: max(len(phase.losses) - 1, 2)])
    )


def _with_rounder_numbers(cycles: PhasedGame) -> Iterator[PhasedGame]:
    for places in (0, 1, 2):
        yield from _each_phase(cycles, _with_losses_to(places))
    for digits in (1, 2):
        yield from _with_counts_to(cycles, digits)


def _with_losses_to(places: int) -> Callable[[Phase], Phase]:
    return lambda phase: phase._replace(losses=tuple(round(x, places) for x in phase.losses))


def _with_counts_to(cycles: PhasedGame, digits: int) -> Iterator[PhasedGame]:
    """Yields the game with its delays, or its phases' or cycles' lengths, rounded to these digits."""
    yield from _each_phase(
        cycles, lambda p: p._replace(delay=DelayRule(_rounded(p.delay.size, digits), p.delay.batched))
    )
    yield from _each_phase(cycles, lambda phase: phase._replace(rounds=_rounded(phase.rounds, digits)))
    for place, cycle in enumerate(cycles):
        period = cycle.period if len(cycle.phases) > 1 else 1
        rounds = period * _rounded(cycle.rounds // period, digits)
        yield (*cycles[:place], Cycle(rounds, cycle.phases), *cycles[place + 1 :])


def _each_phase(cycles: PhasedGame, change: Callable[[Phase], Phase]) -> Iterator[PhasedGame]:
    """Yields the game with the change made to all phases at once, and then to each phase alone."""
    yield map_phases(cycles, change)
    for place, cycle in enumerate(cycles):
        for turn, phase in enumerate(cycle.phases):
            phases = (*cycle.phases[:turn], change(phase), *cycle.phases[turn + 1 :])
            yield (*cycles[:place], Cycle(cycle.rounds, phases), *cycles[place + 1 :])


def _rounded(number: Number, digits: int) -> Number:
    return type(number)(float(f"{number:.{digits}g}"))
