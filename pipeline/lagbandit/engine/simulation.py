"""Plays one learner on one game: builds the learner for each group of seeds, and runs the loop."""

import pickle
import random
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from lagbandit.cell import base_of, facts_of, split_base
from lagbandit.engine import failures
from lagbandit.engine.compatibility import check_fit, runs_one_seed
from lagbandit.engine.compiled_delays import delays_for
from lagbandit.engine.contract import Contract, Learner
from lagbandit.engine.feedback_models import model_of
from lagbandit.engine.loop import Loop
from lagbandit.engine.python_learner import plays_alone
from lagbandit.engine.traces import Played, join_groups, read_loop
from lagbandit.engine.wrappers import Base
from lagbandit.jit.callback import Interrupted
from lagbandit.jit.coins import Coins
from lagbandit.jit.guards import is_built_in
from lagbandit.jit.lanes import WIDTH, at_width, best_width
from lagbandit.worlds import random_streams
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.environment import SharedTable
from lagbandit.worlds.game import Game
from lagbandit.worlds.random_streams import Stream

SEEDS_PER_PASS = 64  # when seeds run in lanes, this many share one pass over a table of losses


@dataclass(frozen=True)
class Simulation:
    """A learner's class, its parameters and a game. `play` runs any range of seeds."""

    name: str
    cls: type
    game: Game
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    instance: int = 0
    audit: bool = False
    width: int = WIDTH  # the seeds in a loop, where the learner and the world allow more than one
    world: Callable[[Game], CompiledWorld] | None = None  # makes a loop's world, in place of the game's own
    replaced_facts: dict[str, object] = field(default_factory=dict)  # given by a wrapper, and not the game
    copy_numbers: tuple[int, ...] = ()  # give each copy of a wrapper's base its own random numbers
    copies_params: bool = False  # whether each instance gets its own, in case it changes a list among them

    def play(
        self,
        seeds: range,
        watcher: "Callable[[Simulation, int, Loop], None] | None" = None,
        width: int | None = None,
    ) -> Played:
        """Plays the whole game for each seed, and returns the traces.

        `watcher(simulation, seed, loop)` is called for each finished loop, with the loop's first seed.
        """
        check_fit(self.name, self.cls, self.game.kind)
        width, groups = width or self.width_for(seeds), []
        random_state = None if _is_all_built_in(self.cls) else _global_random_state()
        loops_per_pass = SEEDS_PER_PASS // WIDTH if isinstance(self.game.environment, SharedTable) else 1
        with at_width(width):
            for batch in _split(seeds, width * loops_per_pass):
                simulations = {group: self.of_seed(group.start) for group in _split(batch, width)}
                loops = {group: simulation.loop(group) for group, simulation in simulations.items()}
                for block in self.game.blocks():
                    for group, loop in loops.items():
                        self.advance(loop, group, block)
                for group, loop in loops.items():
                    groups.append(read_loop(self, loop, group))
                    if watcher:
                        watcher(simulations[group], group.start, loop)
        played = join_groups(groups)
        if random_state and random_state != _global_random_state():  # a plug-in used a global generator
            return played._replace(single_run=False, exact=False)
        return played

    def loop(self, seeds: range) -> Loop:
        """Returns a new loop for these seeds, which must be no more than the current width."""
        game, learner = self.game, self.compiled(seeds)
        if self.world:
            world = self.world(game)
        else:
            world = game.environment.compiled(game, seeds, partial(self.coins, Stream.OUTCOMES, seeds))
        delay_rng = partial(random_streams.generator, self.seed, self.instance, Stream.DELAYS, seeds.start)
        return Loop(
            learner,
            game,
            world,
            delays_for(game, delay_rng),
            model_of(self.cls).channel(game),
            self.coins(Stream.ARMS, seeds),
            checked=not _is_all_built_in(self.cls),
            audit=self.audit,
            seeds=seeds,
        )

    def advance(self, loop: Loop, seeds: range, block: Block) -> None:
        """Plays one block of rounds. If the learner or the world fails, the error says where."""
        try:
            loop.advance(block)
        except Interrupted:
            raise failures.callback_error(self.name, seeds, loop)  # noqa: B904  # it has its own cause
        if loop.invalid.values.any():
            raise failures.invalid_probabilities(self.name, seeds, loop)

    def build(self, seeds: range = range(1)) -> Any:
        """Returns an instance that knows only the facts it names. A plain learner plays the first seed."""
        facts = {name: self._rng(seeds) if name == "rng" else self.fact(name) for name in facts_of(self.cls)}
        params = deepcopy(self.params) if self.copies_params else self.params
        if not (base := base_of(self.cls)):
            return self.cls(**facts, **params)
        own_params, base_params = split_base(params)
        return self.cls(**facts, **own_params, base=Base(replace(self, cls=base, params=base_params), seeds))

    def compiled(self, seeds: range) -> Learner:
        """Returns the compiled learner or, for a plain one, an adapter with an instance for each seed."""
        if issubclass(self.cls, Learner):
            return self.build(seeds)
        return model_of(self.cls).python_adapter([self.build(one) for one in _split(seeds, 1)], self.game)

    def tuning(self) -> dict[str, float]:
        """Returns what the learner's method `tuning` returns before play, or nothing if it has none."""
        return self.build().tuning() if "tuning" in Contract(self.cls).methods else {}

    @property
    def may_retune(self) -> bool:
        """Whether the learner's `tuning` could change during a game. No built-in learner's does."""
        return not _is_all_built_in(self.cls) and "tuning" in Contract(self.cls).methods

    def fact(self, name: str) -> Any:
        """Returns the value that the learner is told for a fact."""
        return self.replaced_facts[name] if name in self.replaced_facts else getattr(self.game, name)

    def of_seed(self, seed: int) -> "Simulation":
        """Returns the simulation with this seed's delays, where each seed draws its own."""
        return self if self.game.own_delays is None else replace(self, game=self.game.of_seed(seed))

    def loop_width(self) -> int:
        """Returns the most seeds that can share a loop. An instance may set `one_seed` for itself."""
        if runs_one_seed(self.cls, self.game.kind):
            return 1
        learner = self.build()
        return (
            1 if (learner.one_seed if isinstance(learner, Learner) else plays_alone(learner)) else self.width
        )

    def width_for(self, seeds: range) -> int:
        """Returns the width at which `play` runs these seeds."""
        return best_width(self.loop_width(), len(seeds), self.game.arms * self.game.horizon)

    def coins(self, stream: Stream, seeds: range) -> Coins:
        """Returns one stream of these seeds' random numbers, for compiled code."""
        return Coins(random_streams.keys(self.seed, self.instance, stream, seeds, *self.copy_numbers))

    def _rng(self, seeds: range) -> Coins | np.random.Generator:
        if issubclass(self.cls, Learner):
            return self.coins(Stream.LEARNER, seeds)
        return random_streams.generator(
            self.seed, self.instance, Stream.LEARNER, seeds.start, *self.copy_numbers
        )


def _global_random_state() -> bytes:
    return pickle.dumps((np.random.get_state(), random.getstate()))


def _is_all_built_in(cls: type) -> bool:
    """Returns whether the learner is built in, and so is any base that it wraps."""
    base = base_of(cls)
    return is_built_in(cls) and (base is None or _is_all_built_in(base))


def _split(seeds: range, size: int) -> list[range]:
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]
