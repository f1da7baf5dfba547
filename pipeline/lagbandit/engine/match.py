"""A learner against a game: builds the learner for each group of seeds, and runs the loop."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lagbandit import checks, streams
from lagbandit.cell import facts_of
from lagbandit.engine.coins import Coins
from lagbandit.engine.feedback import CHANNELS
from lagbandit.engine.lanes import WIDTH
from lagbandit.engine.learner import Learner
from lagbandit.engine.loop import RECORDED, Loop
from lagbandit.engine.plain import BRIDGES, Bridge, Interrupted
from lagbandit.engine.state import is_built_in
from lagbandit.errors import InputError
from lagbandit.problems.game import Game
from lagbandit.streams import Stream

SEEDS_PER_PASS = 64  # they share one stream of the losses


class Played(NamedTuple):
    traces: dict[str, np.ndarray]  # a row for each seed and checkpoint, ordered by seed
    restart_rounds: list[int]


def feedback_of(cls: type) -> str:
    return checks.choice("feedback model", getattr(cls, "feedback", "timestamped"), CHANNELS)


def knowledge_of(cls: type) -> list[str]:
    """The facts that the learner must know in advance, beyond the number of arms."""
    return [fact for fact in facts_of(cls) if fact not in ("arms", "rng")]


def check_learner(name: str, cls: Any) -> None:
    if not (isinstance(cls, type) and hasattr(cls, "act") and hasattr(cls, "learn")):
        raise InputError(f"Learner '{name}' must be a class with the methods act and learn.")
    feedback_of(cls)


@dataclass(frozen=True)
class Match:
    name: str
    cls: type
    game: Game
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    instance: int = 0
    audit: bool = False

    def build(self, seeds: range = range(1)) -> Any:
        """An instance that knows only the facts it names. A plain learner plays one seed."""
        facts = {
            name: self._rng(seeds) if name == "rng" else getattr(self.game, name)
            for name in facts_of(self.cls)
        }
        return self.cls(**facts, **self.params)

    def play(self, seeds: range) -> Played:
        records, restart_rounds = [], []
        for batch in _split(seeds, SEEDS_PER_PASS):
            loops = {group: self._loop(group) for group in _split(batch, WIDTH)}
            for losses in self.game.blocks():
                for group, loop in loops.items():
                    self._advance(loop, group, losses)
            for group, loop in loops.items():
                records.append(loop.records.values[:, : len(group)].T)
                restart_rounds = loop.restart_rounds[loop.restart_rounds > 0].tolist()
        return Played(self._traces(seeds, np.concatenate(records)), restart_rounds)

    def _rng(self, seeds: range) -> Coins | np.random.Generator:
        if issubclass(self.cls, Learner):
            return Coins(streams.keys(self.seed, self.instance, Stream.LEARNER, seeds))
        return streams.generator(self.seed, self.instance, Stream.LEARNER, seeds.start)

    def _loop(self, seeds: range) -> Loop:
        feedback = feedback_of(self.cls)
        if issubclass(self.cls, Learner):
            learner = self.build(seeds)
        else:
            learner = BRIDGES[feedback]([self.build(one) for one in _split(seeds, 1)], self.game.arms)
        coins = Coins(streams.keys(self.seed, self.instance, Stream.ARMS, seeds))
        return Loop(learner, self.game, coins, checked=not is_built_in(self.cls), audit=self.audit)

    def _advance(self, loop: Loop, seeds: range, losses: np.ndarray) -> None:
        try:
            loop.advance(losses)
        except Interrupted:
            assert isinstance(loop.learner, Bridge)
            error = loop.learner.error or KeyboardInterrupt()  # it can strike as the callback starts
            if not isinstance(error, Exception):
                raise error from None
            place = self._place(seeds[loop.learner.lane[0]], loop.t)
            raise InputError(f"{place}: {type(error).__name__}: {error}") from error
        if loop.fault.values.any():
            lane = int(loop.fault.values.argmax())
            least, total = loop.least.values[0, lane], loop.sum.values[0, lane]
            raise InputError(
                f"{self._place(seeds[lane], loop.t)}: probabilities must be at least 0 and sum to 1, "
                f"but the least is {least:g} and the sum is {total:.9g}."
            )

    def _place(self, seed: int, t: int) -> str:
        return f"Learner '{self.name}', seed {seed}, round {t}"

    def _traces(self, seeds: range, records: np.ndarray) -> dict[str, np.ndarray]:
        game = self.game
        recorded = dict(zip(RECORDED, records.reshape(-1, len(RECORDED)).T, strict=True))
        best_loss = np.tile(game.losses.best, len(seeds))
        traces = {
            "seed": np.repeat(np.arange(seeds.start, seeds.stop, dtype=np.int32), len(game.checkpoints)),
            "t": np.tile(game.checkpoints, len(seeds)),
            "regret": recorded["expected_loss"] - best_loss,
            "realised_regret": recorded["realised_loss"] - best_loss,
            "best_arm_probability": recorded["best_arm_probability"].copy(),
            "skipped": recorded["skipped"].astype(np.int64),
            "outstanding": np.tile(game.outstanding[game.checkpoints - 1].astype(np.int64), len(seeds)),
            "restarts": recorded["restarts"].astype(np.int64),
            "max_growth": recorded["max_growth"].copy(),
        }
        if not (finite := np.isfinite(traces["regret"])).all():
            place = self._place(*(traces[column][finite.argmin()] for column in ("seed", "t")))
            raise InputError(f"{place}: by this round the probabilities were not finite.")
        return traces


def _split(seeds: range, size: int) -> list[range]:
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]
