"""Compares two learners play by play, and shrinks a game on which they differ."""

from collections.abc import Iterator
from itertools import groupby, islice, product
from typing import NamedTuple

import numpy as np

from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Declined, Subject, drawn_arms, game_of
from lagbandit.checking.seeds import first_difference

SIZES = *product((2, 3, 4, 6, 8, 16, 32, 128, 512), (2, 3, 5, 17)), (2048, 2), (2048, 5)  # T and K
LONGEST = 8192  # rounds of one more game, in which a few delays are very long
TOLERANCE = 1e-6  # on a probability
NOISE = 1e-5  # a relative change of the losses that does more than any rounding
CHAOS = 1e-3  # once that noise has moved a probability this far, the rest of the game shows nothing
ROUNDS_TO_SHRINK = 100_000  # the most that shrinking may play
RUNS_SHOWN = 12


class Case(NamedTuple):
    losses: np.ndarray
    delays: np.ndarray
    draws: np.ndarray


class Difference(NamedTuple):
    case: Case
    round: int
    plays: np.ndarray
    other_plays: np.ndarray


def check(subject: Subject, like: Subject) -> Finding:
    if (subject.has_coins or like.has_coins) and not (
        subject.has_coins and subject.compiled == like.compiled
    ):
        return Finding(Status.SKIPPED, f"It and {like.name} do not draw the same numbers from `rng`.")
    compared = 0
    for case in _cases():
        try:
            difference = _compare(subject, like, case)
        except Declined:
            continue
        if difference:
            return Finding(Status.FAILED, _described(_shrunk(subject, like, difference), like.name))
        compared += 1
    if not compared:
        return Finding(Status.SKIPPED, "There was no game that both would play.")
    return Finding(Status.PASSED, f"It plays as {like.name} does, up to rounding, on {compared} games.")


def _cases() -> Iterator[Case]:
    """Small games first. Every other one draws the first arm too often, which makes it rare.

    Quarters add up exactly, so a tie is a tie in any implementation.
    """
    rng = np.random.default_rng(0)
    for horizon, arms in SIZES:
        for number, delays in enumerate(_delays(horizon, rng)):
            losses, draws = rng.integers(5, size=(horizon, arms)) / 4, rng.random(horizon)
            if number % 2:
                losses[:, 0], draws = 1.0, np.maximum(draws**4, 1e-3)
            yield Case(losses, delays, draws)
    delays = np.where(np.arange(LONGEST) % 64, 0, 3 * LONGEST // 4)
    yield Case(rng.integers(5, size=(LONGEST, 2)) / 4, delays, rng.random(LONGEST))


def _delays(horizon: int, rng: np.random.Generator) -> list[np.ndarray]:
    t, short = np.arange(1, horizon + 1), rng.integers(3, size=horizon)
    heavy_tailed = np.minimum(rng.pareto(0.7, horizon), horizon).astype(int)
    long, shuffled = 0 * t + horizon // 3, rng.integers(horizon // 4 + 1, size=horizon)
    reverse_order = np.maximum(horizon - 2 * t, 0)
    return [0 * t, 0 * t, short, short, -t % 4, heavy_tailed, shuffled, long, reverse_order]


def _compare(subject: Subject, like: Subject, case: Case) -> Difference | None:
    game = game_of(case.losses, case.delays)
    plays, other_plays = (each.play(game, case.losses, case.draws) for each in (subject, like))
    if not first_difference(plays, other_plays, TOLERANCE):
        return None
    # Importance weights can blow rounding errors up, so allow what a little noise has done by each round.
    noisy = like.play(game, case.losses * (1 - NOISE), case.draws)
    drift = np.maximum.accumulate(np.abs(noisy - other_plays).max(axis=1, keepdims=True))
    t = first_difference(plays, other_plays, np.where(drift < CHAOS, TOLERANCE + drift, np.inf))
    tipped = drawn_arms(plays, case.draws) != drawn_arms(other_plays, case.draws)  # by rounding
    if not t or tipped[: t - 1].any():
        return None
    return Difference(case, t, plays, other_plays)


def _shrunk(subject: Subject, like: Subject, difference: Difference) -> Difference:
    budget = ROUNDS_TO_SHRINK
    while True:
        for case in _simpler(difference):
            if (budget := budget - len(case.losses) - 10) < 0:
                return difference
            try:
                smaller = _compare(subject, like, case)
            except Declined:
                continue
            if smaller:
                difference = smaller
                break
        else:
            return difference


def _simpler(difference: Difference) -> Iterator[Case]:
    """Cases with fewer rounds or arms, then with plainer numbers, boldest first."""
    case = difference.case
    horizon, arms = case.losses.shape
    if difference.round < horizon:
        yield Case(*(column[: difference.round] for column in case))
    if arms > 2:
        yield case._replace(losses=case.losses[:, :-1])
    sizes = [horizon >> halvings for halvings in range(horizon.bit_length())]
    stretches = [slice(start, start + size) for size in sizes for start in range(0, horizon, size)]
    for stretch in stretches[1:64]:
        yield Case(*(np.delete(column, stretch, axis=0) for column in case))
    for stretch in stretches:
        delays, losses = case.delays[stretch], case.losses[stretch]
        plainer = ("delays", 0 * delays), ("delays", delays // 2), ("losses", 0 * losses)
        for name, values in (*plainer, ("losses", np.ceil(losses))):
            column = getattr(case, name).copy()
            if (column[stretch] != values).any():
                column[stretch] = values
                yield case._replace(**{name: column})


def _described(difference: Difference, like: str) -> str:
    case, t = difference.case, difference.round
    horizon, arms = case.losses.shape
    drawn = drawn_arms(difference.plays, case.draws)
    delays = game_of(case.losses, case.delays).delays
    ours, theirs = (_numbers(plays[t - 1], 7) for plays in (difference.plays, difference.other_plays))
    return (
        f"In round {t} it plays {ours}, and {like} plays {theirs}. The smallest game found has K = {arms} "
        f"and T = {horizon}.\nLosses: {_runs([_numbers(row, 2) for row in case.losses])}"
        f"\nDelays: {_runs(delays.tolist())}\nArms drawn: {_runs(drawn[: t - 1].tolist()) or 'none yet'}"
    )


def _numbers(values: np.ndarray, digits: int) -> str:
    return "(" + ", ".join(f"{value:.{digits}g}" for value in values) + ")"


def _runs(values: list[str] | list[int]) -> str:
    runs = [(value, len(list(run))) for value, run in groupby(values)]
    shown = (f"{value} x{count}" if count > 1 else str(value) for value, count in islice(runs, RUNS_SHOWN))
    return ", ".join(shown) + (", ..." if len(runs) > RUNS_SHOWN else "")
