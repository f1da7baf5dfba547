"""Where a game's losses come from, and what its regret is measured against."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from lagbandit import limits
from lagbandit.errors import InputError
from lagbandit.jit.coins import Coins
from lagbandit.worlds.best_sequence import best_sequences
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.delay_laws import ArmLaws
from lagbandit.worlds.loss_generators import spans
from lagbandit.worlds.loss_statistics import LossStatistics, scanned

if TYPE_CHECKING:
    from lagbandit.worlds.game import Game

KEPT_ENTRIES = 1 << 23  # a larger table is generated again for each pass, never held
Losses = Callable[["Game"], np.ndarray | Iterable[np.ndarray]]

# What can set a world apart from a table that is fixed in advance.
TRAITS = {
    "delays_by_arm": "delays that depend on the arm played",
    "delays_by_loss": "delays that depend on the loss",
    "reactive": "an adversary that sees past plays",
    "conversions": "feedback on successes only",
    "unbounded": "unbounded losses",
}


class Environment:
    """The losses of one problem. A subclass declares what sets it apart, and gives its compiled half."""

    measure = "best_arm"  # one of `regret.MEASURES`
    traits = frozenset[str]()
    means: np.ndarray | None = None  # each arm's mean loss, where the measure is "pseudo"
    window: int | None = None  # a conversion that takes longer is never reported
    context_size = 0
    policies: np.ndarray | None = None  # for each context and policy, a distribution over the arms
    own_draws = False  # whether each seed draws its own losses, and then its own delays too
    sets_delays = False  # whether it gives each delay with its loss, in place of `delays=`
    one_seed = False  # whether its seeds cannot share a loop
    losses_vary = False  # whether `statistics` can describe only one run, as in a world that reacts
    has_every_loss = True  # whether the arms that were not played have losses too
    round_nanoseconds = 0.0  # what a round costs each seed, beyond the loop and the learner

    def compiled(self, game: "Game", seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        """Returns the half that the loop plays against. `coins()` gives these seeds' random numbers."""
        return CompiledWorld(game)

    def delays(self) -> np.ndarray | ArmLaws:
        """With `sets_delays`: each arm's law, or else each round's longest delay over the arms."""
        raise NotImplementedError

    def statistics(self, game: "Game") -> LossStatistics:
        raise NotImplementedError

    def high_loss_shares(self, game: "Game") -> np.ndarray:
        """For each arm, the probability that its loss is at least 1/2."""
        raise NotImplementedError

    def blocks(self, game: "Game") -> Iterable[Block]:
        return spans(game.arms, game.horizon)


class SharedTable(Environment):
    """`losses(game)` gives the table, whole or in blocks, and gives the same one at every call."""

    def __init__(self, losses: Losses) -> None:
        self._losses, self._kept = losses, list[np.ndarray]()
        self._statistics: dict[tuple[bytes, int], LossStatistics] = {}  # by checkpoints and switches

    def statistics(self, game: "Game") -> LossStatistics:
        arms, switches, checkpoints = game.arms, game.comparator_switches, game.checkpoints
        if (key := (checkpoints.tobytes(), switches)) not in self._statistics:
            found = scanned(self.blocks(game), arms, checkpoints)
            if switches:
                found = found.against(*best_sequences(self.blocks(game), arms, switches, checkpoints))
            self._statistics[key] = found
        return self._statistics[key]

    def high_loss_shares(self, game: "Game") -> np.ndarray:
        return np.sum([(block >= 0.5).sum(axis=0) for block in self.blocks(game)], axis=0) / game.horizon

    def blocks(self, game: "Game") -> Iterable[np.ndarray]:
        if game.arms * game.horizon > KEPT_ENTRIES:
            return self._stream(game)
        self._kept = self._kept or list(self._stream(game))
        return self._kept

    def _stream(self, game: "Game") -> Iterator[np.ndarray]:
        given, rounds = self._losses(game), 0
        streamed = isinstance(given, Iterator)  # its blocks are copied, since it may refill one array
        for chunk in map(np.asarray, given if streamed else [given]):
            if chunk.ndim != 2 or chunk.shape[1] != game.arms or chunk.dtype.kind not in "biuf":
                found = f"{chunk.dtype} of shape {chunk.shape}"
                raise InputError(
                    f"Losses must be numbers with a column for each of {game.arms} arms, not {found}."
                )
            rounds += len(chunk)
            if rounds > game.horizon:
                break
            for rows in spans(game.arms, len(chunk)):
                yield np.array(chunk[rows.start : rows.stop], np.float64, order="C", copy=streamed or None)
        if rounds != game.horizon:
            raise InputError(f"The losses have {rounds:,} rows, but the horizon is {game.horizon:,}.")


class NotATable(InputError):
    """`switches` was given for losses that are not one table."""


def check_switches(environment: Environment, arms: int, horizon: int, switches: int) -> None:
    """Refuses a comparator with this many switches, unless its loss can be computed."""
    if not switches:
        return
    if not isinstance(environment, SharedTable):
        raise NotATable(
            "switches needs one table of losses that all seeds share, such as losses=switching, bernoulli "
            "or file. These losses are made as each run goes."
        )
    entries = arms * min(switches, horizon)
    limits.refuse_above(limits.SWITCHING_ENTRIES, entries, "arms x switches")
    limits.refuse_above(limits.SWITCHING_STEPS, horizon * entries, "horizon x arms x switches")
