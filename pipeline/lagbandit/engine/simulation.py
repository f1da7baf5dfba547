"""A learner against a game: builds the learner for each group of seeds, and runs the loop."""

import pickle
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lagbandit.cell import base_of, facts_of, split_base
from lagbandit.engine.audit import Audit
from lagbandit.engine.compatibility import check_fit, feedback_of, runs_one_seed
from lagbandit.engine.contract import Learner
from lagbandit.engine.delays import delays_for
from lagbandit.engine.loop import RECORDED, Loop
from lagbandit.engine.python_learner import PYTHON_ADAPTERS, PythonAdapter
from lagbandit.engine.wrappers import Base
from lagbandit.errors import InputError
from lagbandit.jit.callback import Caller, Interrupted
from lagbandit.jit.coins import Coins
from lagbandit.jit.copies import Copies
from lagbandit.jit.lanes import WIDTH, at_width, narrowed
from lagbandit.jit.packing import Compiled, is_built_in
from lagbandit.worlds import streams
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.environment import SharedTable
from lagbandit.worlds.game import Game
from lagbandit.worlds.streams import Stream

SEEDS_PER_PASS = 64  # in lanes, they share one stream of the losses


class Played(NamedTuple):
    traces: dict[str, np.ndarray]  # a row for each seed and checkpoint, ordered by seed
    restart_rounds: list[int]  # of the last seed
    single_run: bool  # every seed must make the same plays
    exact: bool  # every seed must have the same regret
    pulls: np.ndarray | None = None  # by seed and arm, if audited
    most_outstanding: np.ndarray | None = None


@dataclass(frozen=True)
class Simulation:
    name: str
    cls: type
    game: Game
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    instance: int = 0
    audit: bool = False
    width: int = WIDTH  # the seeds in a loop, where the learner and the world allow more than one
    stage: Callable[[Game], CompiledWorld] | None = None  # makes a loop's world, in place of the game's own
    told: dict[str, object] = field(default_factory=dict)  # facts that a wrapper gives in place of the game's
    copy: tuple[int, ...] = ()  # sets apart the random numbers of the copies of a base

    def build(self, seeds: range = range(1)) -> Any:
        """An instance that knows only the facts it names. A plain learner plays one seed."""
        facts = {name: self._rng(seeds) if name == "rng" else self.fact(name) for name in facts_of(self.cls)}
        if not (base := base_of(self.cls)):
            return self.cls(**facts, **self.params)
        own, its = split_base(self.params)
        return self.cls(**facts, **own, base=Base(replace(self, cls=base, params=its), seeds))

    def fact(self, name: str) -> Any:
        return self.told[name] if name in self.told else getattr(self.game, name)

    def compiled(self, seeds: range) -> Learner:
        """The learner or, if it is plain, a bridge to an instance for each seed."""
        if issubclass(self.cls, Learner):
            return self.build(seeds)
        bridge = PYTHON_ADAPTERS[feedback_of(self.cls)](
            [self.build(one) for one in _split(seeds, 1)], self.game.arms
        )
        bridge.fit(self.game)
        return bridge

    def of_seed(self, seed: int) -> "Simulation":
        return self if self.game.own_delays is None else replace(self, game=self.game.of_seed(seed))

    def loop_width(self) -> int:
        if runs_one_seed(self.cls, self.game.kind):
            return 1
        return 1 if issubclass(self.cls, Learner) and self.build().one_seed else self.width

    def width_for(self, seeds: range) -> int:
        return narrowed(self.loop_width(), len(seeds), self.game.arms * self.game.horizon)

    def play(self, seeds: range, watcher: "Callable[[Simulation, int, Loop], None] | None" = None) -> Played:
        """`watcher` is shown each finished loop, with its first seed and that seed's match."""
        check_fit(self.name, self.cls, self.game.kind)
        width, parts = self.width_for(seeds), []
        before = None if _trusted(self.cls) else _global_random_state()
        together = SEEDS_PER_PASS // WIDTH if isinstance(self.game.environment, SharedTable) else 1
        with at_width(width):
            for batch in _split(seeds, width * together):
                matches = {group: self.of_seed(group.start) for group in _split(batch, width)}
                loops = {group: match.loop(group) for group, match in matches.items()}
                for block in self.game.blocks():
                    for group, loop in loops.items():
                        self.advance(loop, group, block)
                for group, loop in loops.items():
                    parts.append(self._played(loop, group))
                    if watcher:
                        watcher(matches[group], group.start, loop)
        played = _joined(parts)
        if before and before != _global_random_state():  # a plug-in drew numbers that are not its seed's
            return played._replace(single_run=False, exact=False)
        return played

    def loop(self, seeds: range) -> Loop:
        """A loop for at most as many seeds as the current width."""
        game, learner = self.game, self.compiled(seeds)
        stage = (
            self.stage(game)
            if self.stage
            else game.environment.compiled(game, seeds, partial(self.coins, Stream.OUTCOMES, seeds))
        )
        waits = delays_for(
            game, partial(streams.generator, self.seed, self.instance, Stream.DELAYS, seeds.start)
        )
        coins = self.coins(Stream.ARMS, seeds)
        return Loop(learner, game, stage, waits, coins, checked=not _trusted(self.cls), audit=self.audit)

    def advance(self, loop: Loop, seeds: range, block: Block) -> None:
        try:
            loop.advance(block)
        except Interrupted:
            raise self._interruption(loop, seeds)  # noqa: B904  # it has its own cause
        if loop.fault.values.any():
            lane = int(loop.fault.values.argmax())
            least, total = loop.least.values[0, lane], loop.sum.values[0, lane]
            raise InputError(
                f"{self._place(seeds[lane], loop.t)}: probabilities must be at least 0 and sum to 1, "
                f"but the least is {least:g} and the sum is {total:.9g}."
            )

    def _interruption(self, loop: Loop, seeds: range) -> BaseException:
        """What to raise, now that Python code which the loop called has raised."""
        caller = next((each for each in _callers(loop) if each.error), None)
        error = (
            caller.error if caller and caller.error else KeyboardInterrupt()
        )  # it can strike as a call starts
        if not isinstance(error, Exception) or (
            isinstance(error, InputError) and not isinstance(caller, PythonAdapter)
        ):
            error.__suppress_context__ = True
            return error
        if isinstance(caller, PythonAdapter):
            place = self._place(seeds[caller.lane[0]], loop.t)
        elif isinstance(caller, Copies):
            place = self._place(seeds.start, loop.t)
        else:
            place = f"The world of seed {seeds.start}, round {loop.t}"
        refusal = InputError(f"{place}: {type(error).__name__}: {error}")
        refusal.__cause__ = error
        return refusal

    def coins(self, stream: Stream, seeds: range) -> Coins:
        return Coins(streams.keys(self.seed, self.instance, stream, seeds, *self.copy))

    def _rng(self, seeds: range) -> Coins | np.random.Generator:
        if issubclass(self.cls, Learner):
            return self.coins(Stream.LEARNER, seeds)
        return streams.generator(self.seed, self.instance, Stream.LEARNER, seeds.start, *self.copy)

    def _place(self, seed: int, t: int) -> str:
        return f"Learner '{self.name}', seed {seed}, round {t}"

    def _played(self, loop: Loop, seeds: range) -> Played:
        count, checkpoints = len(seeds), self.game.checkpoints
        by_seed = loop.records.values[:, :count].T.reshape(count, len(checkpoints), len(RECORDED))
        recorded = dict(zip(RECORDED, np.moveaxis(by_seed, 2, 0), strict=True))
        columns = {
            "seed": np.arange(seeds.start, seeds.stop, dtype=np.int32).repeat(len(checkpoints)),
            "t": np.tile(checkpoints, count),
            "regret": recorded["expected_loss"] - loop.stage.least_cost,
            "realised_regret": recorded["realised_loss"] - loop.stage.least_loss,
            "best_arm_probability": recorded["best_arm_probability"],
            "skipped": recorded["skipped"].astype(np.int64),
            "outstanding": np.tile(loop.waits.outstanding(), count),
            "restarts": recorded["restarts"].astype(np.int64),
            "max_growth": recorded["max_growth"],
        }
        traces = {name: column.ravel() for name, column in columns.items()}
        if not (finite := np.isfinite(traces["regret"])).all():
            place = self._place(*(traces[column][finite.argmin()] for column in ("seed", "t")))
            raise InputError(f"{place}: by this round the probabilities were not finite.")
        played = Played(
            traces, loop.restart_rounds[loop.restart_rounds > 0].tolist(), *self._certainty(loop, count)
        )
        if not isinstance(audit := loop.audit, Audit):
            return played
        pulls, most = (table.values[:, :count].T for table in (audit.pulls, audit.most_outstanding))
        return played._replace(pulls=pulls, most_outstanding=most)

    def _certainty(self, loop: Loop, count: int) -> tuple[bool, bool]:
        """`single_run` and `exact`. Seeds that happen to agree show neither.

        A run that gave its arm probability 1 in every round is the only run there is, unless the learner or
        the world has random numbers. With full information, the probabilities do not depend on the draws.
        """
        if not self.game.shared or _is_random(self.cls):
            return False, False
        single_run = not loop.left_to_chance.values[0, :count].any()
        return single_run, single_run or (feedback_of(self.cls) == "full" and not self.game.traits)


def _global_random_state() -> bytes:
    return pickle.dumps((np.random.get_state(), random.getstate()))


def _is_random(cls: type) -> bool:
    base = base_of(cls)
    return "rng" in facts_of(cls) or getattr(cls, "draws_for_base", False) or bool(base and _is_random(base))


def _joined(parts: list[Played]) -> Played:
    traces = {name: np.concatenate([part.traces[name] for part in parts]) for name in parts[0].traces}
    if parts[0].pulls is None:
        return parts[-1]._replace(traces=traces)
    pulls, most = np.concatenate([part[-2:] for part in parts], axis=1)
    return parts[-1]._replace(traces=traces, pulls=pulls, most_outstanding=most)


def _trusted(cls: type) -> bool:
    base = base_of(cls)
    return is_built_in(cls) and (base is None or _trusted(base))


def _callers(owner: Compiled) -> Iterator[Caller]:
    if isinstance(owner, Caller):
        yield owner
    for value in [*vars(owner).values(), *(owner.made if isinstance(owner, Copies) else ())]:
        if isinstance(value, Compiled):
            yield from _callers(value)


def _split(seeds: range, size: int) -> list[range]:
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]
