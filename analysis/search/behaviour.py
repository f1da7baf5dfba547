"""Says what the learner did on a game of the search: where it fell behind, and how it was playing there."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from lagbandit.analysis.formatting import counted
from lagbandit.analysis.results import Results

MANY_CHANGES = 4  # of the better arm
NEAR_UNIFORM = 0.1  # the largest total variation from uniform play that is called close to it


class GameSummary(NamedTuple):
    """A game and the learner's play, as stretches of rounds. Each array has a row for each stretch."""

    ends: np.ndarray  # the last round
    losses: np.ndarray  # the least, the mean and the largest, for each arm
    delays: np.ndarray  # likewise
    changes: np.ndarray  # how often the arm with the least loss changes
    probabilities: np.ndarray  # the learner's mean, for each arm
    paid: np.ndarray  # the learner's mean loss in a round
    seeds: int

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.ends, prepend=0)

    def mean(self, values: np.ndarray, part: slice = slice(None)) -> np.ndarray:
        """Returns the mean over the rounds of some stretches."""
        return np.average(values[part], axis=0, weights=self.lengths[part])


def on_a_table(game: GameSummary, has_switches: bool) -> list[str]:
    """Returns sentences on the rounds in which the learner's regret grows, and on how it played there."""
    losses = game.losses[:, 1]
    best = int(game.mean(losses).argmin())
    least, rival = losses[:, best], f"arm {best + 1}, the best arm over the whole game"
    if has_switches:
        least, rival = losses.min(axis=1), "the arm that is best at the time"
    behind = game.paid - least
    if game.mean(behind) <= 0:
        return [f"The learner loses no more than {rival}."]
    part = _largest_sum((behind - game.mean(behind) / 4) * game.lengths)
    part = _steady_part(game, part, behind * game.lengths)
    first, last = game.ends[part.start] - game.lengths[part.start] + 1, game.ends[part.stop - 1]
    about = "" if game.lengths.max() == 1 else "about "
    when = "throughout" if last - first + 1 == game.ends[-1] else f"in {about}rounds {first:,} to {last:,}"
    sentences = [
        f"The learner falls behind {when}. "
        f"There it loses {_loss(game.mean(game.paid, part))} a round, against "
        f"{_loss(game.mean(least, part))} for {rival}."
    ]
    if has_switches:
        best = int(game.mean(losses, part).argmin())
    sentences += _how_it_plays(game, part, best)
    if longest := game.delays[part, 2].max():
        sentences.append(f"Feedback there comes up to {counted(int(longest), 'round')} late.")
    return sentences


def before_round(game: GameSummary, t: int) -> list[str]:
    """Returns sentences on the rounds up to t, in which a lemma breaks."""
    part = slice(0, int(np.searchsorted(game.ends, t)) + 1)
    start, end = game.probabilities[0], game.probabilities[part][-1]
    arm, longest = int(np.abs(end - start).argmax()), game.delays[part, 2].max()
    moved = (
        f"By round {t:,} the learner's probability of arm {arm + 1} "
        f"has gone from {start[arm]:.2f} to {end[arm]:.2f}."
    )
    return [moved, f"The longest delay of the rounds so far is {longest:,.0f}."] if longest else [moved]


def in_any_world(results: Results) -> list[str]:
    """Returns sentences on a confirming run whose game is no table that all seeds share."""
    cell = results.summary.row(results.summary["regret_mean"].arg_max() or 0, named=True)
    at_end = results.traces.filter(cell=cell["cell"], t=pl.col("horizon"))
    on_best, outstanding = at_end.select(pl.mean("best_arm_probability", "outstanding")).collect().row(0)
    sentences = []
    if cell["uniform_regret"] and cell["regret_mean"] is not None:
        share = cell["regret_mean"] / cell["uniform_regret"]
        sentences.append(f"The learner has {share:.0%} of the regret of uniform play.")
    if on_best is not None and np.isfinite(on_best):
        sentences.append(f"In the last round it gives the best arm a probability of {on_best:.2f}.")
    if outstanding:
        sentences.append(f"By then {counted(round(outstanding), 'round')} still wait for feedback.")
    return sentences


def _steady_part(game: GameSummary, part: slice, regret: np.ndarray) -> slice:
    """Returns the stretches of `part` in which one arm stays the better, if they have most of its regret.

    Otherwise it returns `part`. So changes of the better arm are blamed only where they cost the learner.
    """
    if game.changes[part].sum() < MANY_CHANGES:
        return part
    edges = [part.start - 1, *(part.start + np.flatnonzero(game.changes[part])), part.stop]
    steady = [slice(before + 1, after) for before, after in pairwise(edges) if after > before + 1]
    costliest = max(steady, key=lambda each: regret[each].sum(), default=part)
    return costliest if regret[costliest].sum() > regret[part].sum() / 2 else part


def _how_it_plays(game: GameSummary, part: slice, best: int) -> Iterator[str]:
    losses, probabilities = game.losses[:, 1], game.probabilities[part]
    arms, changes = losses.shape[1], int(game.changes[part].sum())
    shares, at_random = game.mean(game.probabilities, part), game.mean(losses, part).mean()
    if changes >= MANY_CHANGES:
        first, last = np.flatnonzero(game.changes[part])[[0, -1]]
        span = game.lengths[part][first : last + 1].sum()
        every = counted(max(1, round(span / (changes - 1))), "round").removeprefix("1 ")
        yield f"The better arm changes {changes:,} times there, about every {every}."
        if game.mean(game.paid, part) > 1.02 * at_random:
            yield (
                "The learner is out of step with it, and does worse "
                f"than choosing at random ({_loss(at_random)})."
            )
            return
    if np.abs(probabilities - 1 / arms).sum(axis=1).max() / 2 < NEAR_UNIFORM:
        yield "It hardly learns: its probabilities stay close to those of uniform play."
    elif shares[best] < 0.5 / arms:
        held, later = int(shares.argmax()), slice(part.start + 1, part.stop)  # the first may hold a change
        plays = round(float(game.probabilities[later, best] @ game.lengths[later]))
        tries = (
            f"tries arm {best + 1} only about {counted(plays, 'time')}"
            if plays
            else f"no longer tries arm {best + 1}"
        )
        yield f"It keeps to arm {held + 1}, and {tries}."
        yield from _what_came_before(game, part, best, held)
    else:
        start, end = probabilities[0, best], probabilities[-1, best]
        if end > start + 0.1:
            yield (
                "It takes these rounds to raise its probability of arm "
                f"{best + 1} from {start:.2f} to {end:.2f}."
            )
        else:
            yield f"It gives arm {best + 1} a mean probability of only {shares[best]:.2f}."
        yield from _what_came_before(
            game, part, best, int(np.where(np.arange(arms) == best, 0, shares).argmax())
        )


def _what_came_before(game: GameSummary, part: slice, best: int, held: int) -> Iterator[str]:
    """Yields sentences on the earlier losses of the best arm and of the one that is `held` in its place."""
    if part.start < 2:
        return
    before = game.mean(game.losses[:, 1], slice(0, part.start - 1))  # the last stretch may hold the change
    now, own, other = game.mean(game.losses[:, 1], part), f"arm {best + 1}", f"arm {held + 1}"
    if abs(before[best] - before[held]) < 0.005:
        yield f"Before that the two arms tie, with a loss of {_loss(before[best])}."
    else:
        yield (
            f"Before that {own} loses about {_loss(before[best])} a round on average, "
            f"and {other} about {_loss(before[held])}."
        )
    if now[held] < before[held] - 0.005:
        yield (f"Afterwards {other} loses less than that, so playing it gives no sign that {own} is better.")


def _largest_sum(values: np.ndarray) -> slice:
    """Returns the run of consecutive values that has the largest sum."""
    sums = np.append(0, np.cumsum(values))
    stop = int((sums - np.minimum.accumulate(sums))[1:].argmax()) + 1
    return slice(int(sums[:stop].argmin()), stop)


def _loss(value: float | np.ndarray) -> str:
    return f"{round(float(value), 3):g}"
