"""Plays one learner on one game: builds the learner for each group of seeds, and runs the loop."""

import pickle
import random
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from lagbandit.cell import RECORD, base_of, facts_of, layers_of, records_among, split_base
from lagbandit.engine import failures
from lagbandit.engine.channels import Channel
from lagbandit.engine.compatibility import check_fit, knowledge_of
from lagbandit.engine.compiled_delays import delays_for
from lagbandit.engine.contract import Contract, Learner
from lagbandit.engine.feedback_models import model_of
from lagbandit.engine.grouping import (
    MOST_HELD,
    OWN_TABLES,
    CannotShareLoop,
    Grouping,
    Size,
    arrivals_differ,
    check_instance,
    is_told_own_delays,
    planned,
)
from lagbandit.engine.lane_channels import LaneChannel
from lagbandit.engine.loop import Loop
from lagbandit.engine.merging import CannotMerge, merge
from lagbandit.engine.recording import PlainRecorder, recorder_for
from lagbandit.engine.traces import Played, join_groups, read_loop
from lagbandit.engine.wrappers import Base
from lagbandit.jit.callback import Interrupted
from lagbandit.jit.coins import Coins
from lagbandit.jit.guards import is_built_in
from lagbandit.jit.widths import LONG_GAME, WIDTH, at_width, width
from lagbandit.worlds import random_streams
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.environment import SharedTable
from lagbandit.worlds.game import Game
from lagbandit.worlds.in_flight import of_delays_in_order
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

    def play(self, seeds: range, watcher: "Watcher | None" = None, width: int | None = None) -> Played:
        """Plays the whole game for each seed, and returns the traces.

        `watcher(loop, of_seed)` is called for each finished loop. `width` replaces the usual choice.
        """
        check_fit(self.name, self.cls, self.game.kind)
        random_state = None if _is_all_built_in(self.cls) else _global_random_state()
        loops_per_pass = SEEDS_PER_PASS // WIDTH if isinstance(self.game.environment, SharedTable) else 1
        grouping = Grouping(width) if width else self.grouping(len(seeds))
        is_long, left, groups = self.game.arms * self.game.horizon >= LONG_GAME, seeds, []
        while left:
            if grouping.learns_apart and is_long:  # the last few seeds get fewer lanes
                grouping = self.grouping(len(left))
            batch = left[: grouping.width * loops_per_pass]
            try:
                with at_width(grouping.width):
                    groups += self._play_together(_split(batch, grouping.width), watcher)
                left = left[len(batch) :]
            except CannotShareLoop:
                grouping = Grouping(1)
        played = join_groups(groups, seeds, self.game.checkpoints)
        if random_state and random_state != _global_random_state():  # a plug-in used a global generator
            return played._replace(single_run=False, exact=False)
        return played

    def _play_together(self, groups: list[range], watcher: "Watcher | None") -> list[Played]:
        """Plays a loop for each group of seeds, in one pass over the game."""
        of_seed = cache(self.of_seed) if self._keeps_own_delays() else self.of_seed
        loops, played = [self.loop(group, of_seed) for group in groups], []
        for block in self.game.blocks():
            for loop in loops:
                self.advance(loop, block)
        for loop in loops:
            played.append(read_loop(self, loop))
            if watcher:
                watcher(loop, of_seed)
        return played

    def _keeps_own_delays(self) -> bool:
        """Returns whether a loop's own delays are drawn once and kept, or else drawn whenever needed."""
        game = self.game
        can_stream = width() > 1 and game.own_rng and width() * game.horizon > MOST_HELD
        return game.own_delays is not None and not can_stream

    def loop(self, seeds: range, of_seed: "Callable[[int], Simulation] | None" = None) -> Loop:
        """Returns a new loop for these seeds, at the current width, or raises `CannotShareLoop`."""
        of_seed = of_seed or self.of_seed
        simulation = of_seed(seeds.start) if width() == 1 else self
        game, (learner, instances, channel) = simulation.game, simulation.players(seeds, of_seed)
        if self.world:
            world = self.world(game)
        else:
            world = game.environment.compiled(game, seeds, partial(self.coins, Stream.OUTCOMES, seeds))
        delay_rng = partial(random_streams.generator, self.seed, self.instance, Stream.DELAYS)
        kept_delays = (lambda seed: of_seed(seed).game.delays) if self._keeps_own_delays() else None
        return Loop(
            learner,
            game,
            world,
            delays_for(game, seeds, delay_rng, kept_delays),
            channel,
            self.coins(Stream.ARMS, seeds),
            checked=not _is_all_built_in(self.cls),
            audit=self.audit,
            seeds=seeds,
            instances=instances,
        )

    def players(
        self, seeds: range, of_seed: "Callable[[int], Simulation]"
    ) -> tuple[Learner, list[Learner], Channel | LaneChannel]:
        """Returns a loop's learner, any instances that it was merged from, and its channel.

        Raises `CannotShareLoop` if they cannot play at the current width.
        """
        game, model = self.game, model_of(self.cls)
        if width() == 1:
            return self.compiled(seeds), [], model.channel(game)
        channel_class: type[Channel | LaneChannel] = model.channel
        if arrivals_differ(self.cls, game.kind) and model.lane_channel:
            channel_class = model.lane_channel
        drawn_whole = seeds if game.own_delays and not game.iid_delays else ()
        if any(of_seed(seed).game.delay_table is not None for seed in drawn_whole):  # as a plug-in may
            raise CannotShareLoop(OWN_TABLES)
        if is_told_own_delays(self.cls, game.kind):
            instances = [self._instance_for(seed, of_seed(seed).game) for seed in seeds]
            try:
                learner = merge(instances, self._first_instances)
            except CannotMerge:
                raise CannotShareLoop("its instances differ in which attributes are one object") from None
        else:
            instances, learner = [], self.compiled(seeds)
        channel = channel_class(game)
        check_instance(learner, channel, is_merged=bool(instances))
        return learner, instances, channel

    def _instance_for(self, seed: int, game: Game) -> Learner:
        """Returns an instance for one seed. It gets the facts of that seed's game, and not the game."""
        facts = {name: getattr(game, name) for name in knowledge_of(self.cls)}
        with at_width(1):
            return replace(self, replaced_facts=facts).build(range(seed, seed + 1))

    @cached_property
    def _first_instances(self) -> list[Learner]:
        """The instances of seeds 0 and 1, which show every group of seeds what can differ between seeds."""
        return [self._instance_for(seed, self.game.of_seed(seed)) for seed in range(2)]

    def advance(self, loop: Loop, block: Block) -> None:
        """Plays one block of rounds. If the learner or the world fails, the error says where."""
        try:
            loop.advance(block)
        except Interrupted:
            raise failures.callback_error(self.name, loop)  # noqa: B904  # it has its own cause
        if loop.invalid.values.any():
            raise failures.invalid_probabilities(self.name, loop)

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

    def recorded_names(self) -> list[str]:
        """Returns the columns that `record()` adds to the traces. A plain learner must play to show them."""
        recorder = recorder_for(self.compiled(range(1)), 1)
        if isinstance(recorder, PlainRecorder):
            return records_among(self.play(range(1)).traces)
        return [RECORD + name for name in recorder.by_name(1)]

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

    def grouping(self, seeds: int) -> Grouping:
        """Returns the grouping that `play` tries first, for this many seeds."""
        game, pending = self.game, 0.0
        if game.horizon * self.width > MOST_HELD and arrivals_differ(self.cls, game.kind):
            pending = of_delays_in_order(game.delays, game.horizon).arriving
        size = Size(game.arms, game.horizon, pending, seeds)
        return planned(self.cls, game.kind, size, self.audit, self.width)

    def loop_width(self) -> int:
        """Returns the most seeds that can share a loop, and get all their messages in the same rounds."""
        if arrivals_differ(self.cls, self.game.kind) or self.grouping(self.width).width == 1:
            return 1
        return 1 if self.compiled(range(1)).one_seed else self.width

    def coins(self, stream: Stream, seeds: range) -> Coins:
        """Returns one stream of these seeds' random numbers, for compiled code."""
        return Coins(random_streams.keys(self.seed, self.instance, stream, seeds, *self.copy_numbers))

    def _rng(self, seeds: range) -> Coins | np.random.Generator:
        if issubclass(self.cls, Learner):
            return self.coins(Stream.LEARNER, seeds)
        return random_streams.generator(
            self.seed, self.instance, Stream.LEARNER, seeds.start, *self.copy_numbers
        )


# Takes a finished loop, and a function like `Simulation.of_seed` that does not draw kept delays again.
Watcher = Callable[[Loop, Callable[[int], Simulation]], None]


def _global_random_state() -> bytes:
    return pickle.dumps((np.random.get_state(), random.getstate()))


def _is_all_built_in(cls: type) -> bool:
    """Returns whether the learner is built in, and so is any base that it wraps."""
    return all(map(is_built_in, layers_of(cls)))


def _split(seeds: range, size: int) -> list[range]:
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]
