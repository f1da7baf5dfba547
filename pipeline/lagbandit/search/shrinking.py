"""Makes a game simpler while it stays hard: fewer phases first, then rounder numbers."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from lagbandit.search.objective import Arena
from lagbandit.search.phased_game import Cycle, Phase, PhasedGame, Wait, changed, fitted, phases_of
from lagbandit.search.space import Candidate, Setting
from lagbandit.search.starts import with_wait

MOST_PHASES = 40  # a longer design has too many ways to shrink

Number = TypeVar("Number", int, float)


def shrink(arena: Arena, start: Candidate, seeds: int, kept: float, base: float = 0) -> list[Candidate]:
    """The simplest game found whose ratio keeps the share `kept` of its lead over `base`."""
    simplest, setting = arena.measured(start, seeds), arena.space.settings[start.setting]
    floor = simplest.ratio - (1 - kept) * abs(simplest.ratio - base)
    tried: set[str] = set()
    while arena.left > 0 and len(phases_of(start.design)) <= MOST_PHASES:
        for simpler in _simpler(simplest, setting):
            name = repr(arena.space.keys(simpler))
            if name not in tried and _complexity(simpler) < _complexity(simplest):
                tried.add(name)
                if (simpler := arena.measured(simpler, seeds)).ratio >= floor:
                    simplest = simpler
                    break
        else:
            break
    return [simplest]


def _complexity(candidate: Candidate) -> tuple[int, int, int]:
    """Phases, then different numbers of a kind, then significant digits."""
    phases = phases_of(candidate.design)
    turns = [phase.rounds for act in candidate.design if len(act.phases) > 1 for phase in act.phases]
    lengths = [act.rounds // (act.period if len(act.phases) > 1 else 1) for act in candidate.design[:-1]]
    waits, losses = {phase.wait for phase in phases}, [x for phase in phases for x in phase.losses]
    kinds = len(set(turns)) + sum(1 + wait.batched for wait in waits if wait.size) + len(waits) + len(losses)
    numbers = [*turns, *lengths, *(wait.size for wait in waits), *candidate.values.values()]
    digits = sum(len(str(n).strip("0.")) for n in numbers) + sum(len(f"{x:g}") for x in losses)
    return len(phases), kinds, digits


def _simpler(candidate: Candidate, setting: Setting) -> Iterator[Candidate]:
    if setting.designed:
        for design in (*_fewer(candidate.design), *_rounder(candidate.design)):
            yield candidate._replace(design=fitted(design, candidate.horizon))
    for digits in (1, 2):
        for dial in setting.dials:
            old = candidate.values[dial.key]
            new = [_rounded(number, digits) for number in (old if dial.entries else [old])]
            if all(dial.low <= number <= dial.high for number in new):
                yield candidate._replace(
                    values=candidate.values | {dial.key: new if dial.entries else new[0]}
                )


def _fewer(design: PhasedGame) -> Iterator[PhasedGame]:
    for place, act in enumerate(design):
        before, after = design[:place], design[place + 1 :]
        if before:
            yield (*before[:-1], Cycle(before[-1].rounds + act.rounds, before[-1].phases), *after)
        if after:
            yield (*before, Cycle(act.rounds + after[0].rounds, after[0].phases), *after[1:])
            yield (*before, *after)
        if len(act.phases) > 1:
            for dropped in range(len(act.phases)):
                yield (*before, Cycle(act.rounds, act.phases[:dropped] + act.phases[dropped + 1 :]), *after)
            even = tuple(phase._replace(rounds=act.period // len(act.phases)) for phase in act.phases)
            yield (*before, Cycle(act.rounds, even), *after)
    waits = dict.fromkeys(phase.wait for phase in phases_of(design))
    for wait in (Wait(), *waits, *(Wait(each.size // 2) for each in waits if each.batched)):
        yield with_wait(design, wait)
    yield from _each_phase(design, lambda phase: phase._replace(wait=Wait()))
    yield from _each_phase(
        design, lambda phase: phase._replace(losses=phase.losses[: max(len(phase.losses) - 1, 2)])
    )


def _rounder(design: PhasedGame) -> Iterator[PhasedGame]:
    for places in (0, 1, 2):
        yield from _each_phase(design, _with_losses_to(places))
    for digits in (1, 2):
        yield from _with_counts_to(design, digits)


def _with_losses_to(places: int) -> Callable[[Phase], Phase]:
    return lambda phase: phase._replace(losses=tuple(round(x, places) for x in phase.losses))


def _with_counts_to(design: PhasedGame, digits: int) -> Iterator[PhasedGame]:
    yield from _each_phase(
        design, lambda p: p._replace(wait=Wait(_rounded(p.wait.size, digits), p.wait.batched))
    )
    yield from _each_phase(design, lambda phase: phase._replace(rounds=_rounded(phase.rounds, digits)))
    for place, act in enumerate(design):
        period = act.period if len(act.phases) > 1 else 1
        rounds = period * _rounded(act.rounds // period, digits)
        yield (*design[:place], Cycle(rounds, act.phases), *design[place + 1 :])


def _each_phase(design: PhasedGame, change: Callable[[Phase], Phase]) -> Iterator[PhasedGame]:
    """The change made to all phases at once, and then to each alone."""
    yield changed(design, change)
    for place, act in enumerate(design):
        for turn, phase in enumerate(act.phases):
            phases = (*act.phases[:turn], change(phase), *act.phases[turn + 1 :])
            yield (*design[:place], Cycle(act.rounds, phases), *design[place + 1 :])


def _rounded(number: Number, digits: int) -> Number:
    return type(number)(float(f"{number:.{digits}g}"))
