"""How often verdicts are wrong, and how soon they come, on games whose distribution of regret is known."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))  # the games are the tests' own

from support import calibration_trials as trials
from support.calibration_trials import RareCost
from support.exact_games import tiny_games


def measure() -> list[tuple[str, str]]:
    return list(_rows())


def _rows() -> Iterator[tuple[str, str]]:
    for once_in, sweeps, most in [
        (10, 1000, 2**10),
        (100, 1000, 2**13),
        (1000, 200, 2**16),
        (10_000, 100, 2**18),
        (100_000, 40, 2**20),
    ]:
        yield _row(f"A mean, with a costly run once in {once_in:,}", [RareCost(once_in)], sweeps, most)
    yield _row(
        "100 cells, once in 10 to once in 1,000", [RareCost(n) for n in range(10, 1001, 10)], 100, 2**9
    )
    for once_in in (10, 100):
        game, rarely = [RareCost(once_in)], f"once in {once_in}"
        yield _row(f"A probability, {rarely}", game, 1000, 2**13, trials.on_a_probability)
        yield _row(f"An average over instances, {rarely}", game, 200, 2**10, trials.on_average)
        yield _row(f"Each run's own bound, large {rarely}", game, 200, 2**12, trials.on_own_bounds)
    games = tiny_games(plain=800, skewed=200)
    yield _row("200 skewed tiny games", games[800:], 100, 2**9)
    draws = [runs["regret"] for runs in trials.played(games, 64)]
    yield "1,000 tiny games, played by the engine", f"95% intervals cover {trials.covered(games, draws):.1%}"


def _row(
    name: str, games: Sequence[object], sweeps: int, most: int, cells: Callable = trials.on_the_mean
) -> tuple[str, str]:
    first = trials.first_verdicts(games, sweeps, most, cells)
    wrong = trials.false_share(first, sweeps)
    found = f"{sweeps:,} sweeps of up to {most:,} runs: a false verdict in {wrong:.1%}"
    if len(games) == 1 and cells is not trials.on_own_bounds:
        for bound, verdict in (("half", "violated"), ("twice", "holds")):
            share, median = trials.power(first, sweeps, bound, verdict)
            found += f"; {bound} the truth {verdict} in {share:.0%}, at a median of {median or 0:,.0f} runs"
    return name, found


if __name__ == "__main__":
    for name, result in _rows():
        print(f"{name}: {result}", flush=True)
