"""Where a search begins: the classic hard instances as designs, and designs drawn at random."""

from collections.abc import Iterator
from math import log, sqrt
from random import Random

from lagbandit.search.phased_game import PLACES, Cycle, Phase, PhasedGame, Wait, changed, fitted, steady

GOOD_FIRST, GOOD_SECOND = (0.0, 1.0), (1.0, 0.0)


def classic_losses(arms: int, horizon: int) -> Iterator[tuple[str, PhasedGame]]:
    """Each with the name of its kind."""
    small = min(sqrt(arms / horizon), 0.125)
    for gap in (1.0, 0.5, 8 * small, 2 * small):
        yield "a constant gap", (steady(horizon, (round(1 - gap, PLACES), 1.0)),)
    first, second = (with_columns(losses, min(arms, 3), 1.0) for losses in (GOOD_FIRST, GOOD_SECOND))
    for share in (0.5, 0.3, 0.1, 0.02):
        rest = steady(horizon, first)
        yield "a change of the best arm", fitted([steady(share * horizon, second), rest], horizon)
        yield "a short tie", fitted([steady(share * horizon / 2, (1.0, 1.0)), rest], horizon)
        yield "a tie, then a gap", fitted([steady((1 - share) * horizon, (1.0, 1.0)), rest], horizon)
    for rounds in powers(horizon // 4):
        wave = (Phase(rounds, first), Phase(rounds, second))
        yield "a square wave", (Cycle(horizon, wave),)
        yield "a wave, then a gap", fitted([Cycle(round(0.8 * horizon), wave), steady(1, first)], horizon)


def classic_delays(design: PhasedGame, arms: int, horizon: int) -> Iterator[tuple[str, PhasedGame]]:
    """The design's losses under each classic pattern of delays."""
    yield "no delay", design
    for size in powers(horizon):
        yield "a fixed delay", with_wait(design, Wait(size))
        yield "batches", with_wait(design, Wait(size, batched=size > 1))
    opening = design[0].phases[0].losses
    for rounds in (sqrt(arms * horizon / log(arms)), horizon / 8):
        for wait in (Wait(horizon), Wait(round(rounds) + 1, batched=True)):
            yield "a late opening", fitted([steady(rounds, opening, wait), *design], horizon)


def drawn(rng: Random, arms: int, horizon: int) -> PhasedGame:
    wait = drawn_wait(rng, horizon)
    acts = [drawn_act(rng, arms, horizon) for _ in range(rng.randint(1, 3))]
    total = sum(act.rounds for act in acts)
    design = fitted((Cycle(max(act.rounds * horizon // total, 1), act.phases) for act in acts), horizon)
    if rng.random() < 0.5:
        return with_wait(design, wait)
    return changed(design, lambda phase: phase._replace(wait=drawn_wait(rng, horizon)))


def drawn_act(rng: Random, arms: int, horizon: int) -> Cycle:
    rounds = max(round(horizon * 0.01 ** rng.random()), 1)
    if rng.random() < 0.6:
        return steady(rounds, drawn_losses(rng, arms))
    length, losses = round(rounds ** rng.random()), drawn_losses(rng, arms)
    return Cycle(rounds, (Phase(length, losses), Phase(length, (losses[1], losses[0], *losses[2:]))))


def drawn_losses(rng: Random, arms: int) -> tuple[float, ...]:
    levels = (0.0, 1.0, 1.0, round(1 - rng.random() ** 3, 2))
    return tuple(rng.choice(levels) for _ in range(min(arms, rng.choice([2, 3]))))


def drawn_wait(rng: Random, horizon: int) -> Wait:
    size = round(horizon ** rng.random())
    return rng.choice([Wait(), Wait(size), Wait(size, batched=size > 1)])


def with_wait(design: PhasedGame, wait: Wait) -> PhasedGame:
    return changed(design, lambda phase: phase._replace(wait=wait))


def with_columns(losses: tuple[float, ...], count: int, fill: float) -> tuple[float, ...]:
    return losses + (fill,) * (count - len(losses))


def powers(most: int) -> list[int]:
    """1, 4, 16 and so on, or fewer steps of the same kind on a long game."""
    step = 2 if most < 2**16 else 3
    return [2**power for power in range(0, max(most, 1).bit_length(), step)]
