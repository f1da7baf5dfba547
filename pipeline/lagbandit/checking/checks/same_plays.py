"""The check `like`: two learners must make the same plays. A game on which they differ is shrunk."""

from collections.abc import Iterator
from itertools import groupby, islice, product
from typing import NamedTuple

import numpy as np

from lagbandit.checking.harness import GameDeclined, LearnerUnderTest, drawn_arms, first_difference, game_of
from lagbandit.checking.result import CheckResult, Status

SIZES = *product((2, 3, 4, 6, 8, 16, 32, 128, 512), (2, 3, 5, 17)), (2048, 2), (2048, 5)  # T and K
LONGEST = 8192  # rounds of one more game, in which a few delays are very long
TOLERANCE = 1e-6  # on a probability
NOISE = 1e-5  # a relative change of the losses that does more than any rounding
MOST_DRIFT = 1e-3  # once that noise has moved a probability this far, the rest of the game shows nothing
ROUNDS_TO_SHRINK = 100_000  # the most that shrinking may play
RUNS_SHOWN = 12


class Example(NamedTuple):
    """A game, and the draws that pick both learners' arms."""

    losses: np.ndarray
    delays: np.ndarray
    draws: np.ndarray


class Difference(NamedTuple):
    """An example, the first round in which the learners differ on it, and the probabilities of each."""

    example: Example
    round: int
    plays: np.ndarray
    other_plays: np.ndarray


def check(learner: LearnerUnderTest, like: LearnerUnderTest) -> CheckResult:
    if (learner.uses_rng or like.uses_rng) and not (learner.uses_rng and learner.compiled == like.compiled):
        return CheckResult(Status.SKIPPED, f"It and {like.name} do not draw the same numbers from `rng`.")
    compared = 0
    for example in _examples():
        try:
            difference = _compare(learner, like, example)
        except GameDeclined:
            continue
        if difference:
            return CheckResult(Status.FAILED, _described(_shrunk(learner, like, difference), like.name))
        compared += 1
    if not compared:
        return CheckResult(Status.SKIPPED, "There was no game that both would play.")
    return CheckResult(Status.PASSED, f"It plays as {like.name} does, up to rounding, on {compared} games.")


def _examples() -> Iterator[Example]:
    """Yields the games, small ones first. Half of them draw the first arm too often, which makes it rare.

    The losses are quarters, which add up exactly, so that a tie is a tie in any implementation.
    """
    rng = np.random.default_rng(0)
    for horizon, arms in SIZES:
        for number, delays in enumerate(_delays(horizon, rng)):
            losses, draws = rng.integers(5, size=(horizon, arms)) / 4, rng.random(horizon)
            if number % 2:
                losses[:, 0], draws = 1.0, np.maximum(draws**4, 1e-3)
            yield Example(losses, delays, draws)
    delays = np.where(np.arange(LONGEST) % 64, 0, 3 * LONGEST // 4)
    yield Example(rng.integers(5, size=(LONGEST, 2)) / 4, delays, rng.random(LONGEST))


def _delays(horizon: int, rng: np.random.Generator) -> list[np.ndarray]:
    t, short = np.arange(1, horizon + 1), rng.integers(3, size=horizon)
    heavy_tailed = np.minimum(rng.pareto(0.7, horizon), horizon).astype(int)
    long, shuffled = 0 * t + horizon // 3, rng.integers(horizon // 4 + 1, size=horizon)
    reverse_order = np.maximum(horizon - 2 * t, 0)
    return [0 * t, 0 * t, short, short, -t % 4, heavy_tailed, shuffled, long, reverse_order]


def _compare(learner: LearnerUnderTest, like: LearnerUnderTest, example: Example) -> Difference | None:
    """Returns the first difference that rounding errors do not explain, or None."""
    game = game_of(example.losses, example.delays)
    plays, other_plays = (each.play(game, example.losses, example.draws) for each in (learner, like))
    if not first_difference(plays, other_plays, TOLERANCE):
        return None
    # Importance weights can blow rounding errors up, so allow what a little noise has done by each round.
    noisy = like.play(game, example.losses * (1 - NOISE), example.draws)
    drift = np.maximum.accumulate(np.abs(noisy - other_plays).max(axis=1, keepdims=True))
    t = first_difference(plays, other_plays, np.where(drift < MOST_DRIFT, TOLERANCE + drift, np.inf))
    # Rounding alone can make them draw different arms.
    other_arm = drawn_arms(plays, example.draws) != drawn_arms(other_plays, example.draws)
    if not t or other_arm[: t - 1].any():
        return None
    return Difference(example, t, plays, other_plays)


def _shrunk(learner: LearnerUnderTest, like: LearnerUnderTest, difference: Difference) -> Difference:
    """Returns a difference on the simplest example found."""
    budget = ROUNDS_TO_SHRINK
    while True:
        for example in _simpler(difference):
            if (budget := budget - len(example.losses) - 10) < 0:
                return difference
            try:
                smaller = _compare(learner, like, example)
            except GameDeclined:
                continue
            if smaller:
                difference = smaller
                break
        else:
            return difference


def _simpler(difference: Difference) -> Iterator[Example]:
    """Yields examples with fewer rounds or arms, and then with plainer numbers, the boldest first."""
    example = difference.example
    horizon, arms = example.losses.shape
    if difference.round < horizon:
        yield Example(*(column[: difference.round] for column in example))
    if arms > 2:
        yield example._replace(losses=example.losses[:, :-1])
    sizes = [horizon >> halvings for halvings in range(horizon.bit_length())]
    stretches = [slice(start, start + size) for size in sizes for start in range(0, horizon, size)]
    for stretch in stretches[1:64]:
        yield Example(*(np.delete(column, stretch, axis=0) for column in example))
    for stretch in stretches:
        delays, losses = example.delays[stretch], example.losses[stretch]
        plainer = ("delays", 0 * delays), ("delays", delays // 2), ("losses", 0 * losses)
        for name, values in (*plainer, ("losses", np.ceil(losses))):
            column = getattr(example, name).copy()
            if (column[stretch] != values).any():
                column[stretch] = values
                yield example._replace(**{name: column})


def _described(difference: Difference, like: str) -> str:
    example, t = difference.example, difference.round
    horizon, arms = example.losses.shape
    drawn = drawn_arms(difference.plays, example.draws)
    delays = game_of(example.losses, example.delays).delays
    ours, theirs = (_numbers(plays[t - 1], 7) for plays in (difference.plays, difference.other_plays))
    return (
        f"In round {t} it plays {ours}, and {like} plays {theirs}. The smallest game found has K = {arms} "
        f"and T = {horizon}.\nLosses: {_run_lengths([_numbers(row, 2) for row in example.losses])}"
        f"\nDelays: {_run_lengths(delays.tolist())}"
        f"\nArms drawn: {_run_lengths(drawn[: t - 1].tolist()) or 'none yet'}"
    )


def _numbers(values: np.ndarray, digits: int) -> str:
    return "(" + ", ".join(f"{value:.{digits}g}" for value in values) + ")"


def _run_lengths(values: list[str] | list[int]) -> str:
    """Returns the values as text, with repeats counted, as in "1, 0 x2"."""
    runs = [(value, len(list(run))) for value, run in groupby(values)]
    shown = (f"{value} x{count}" if count > 1 else str(value) for value, count in islice(runs, RUNS_SHOWN))
    return ", ".join(shown) + (", ..." if len(runs) > RUNS_SHOWN else "")
