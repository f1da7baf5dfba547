"""Decides how many seeds share a loop. The results are the same either way, and only the speed differs."""

from os.path import basename
from typing import NamedTuple

from lagbandit.cell import layers_of
from lagbandit.engine.channels import Channel
from lagbandit.engine.compatibility import knowledge_of
from lagbandit.engine.contract import Contract, Learner
from lagbandit.engine.feedback_models import model_of
from lagbandit.engine.lane_channels import LaneChannel
from lagbandit.engine.loop import patience_of, restarts_of, skipped_by
from lagbandit.engine.recording import recorder_for
from lagbandit.jit.guards import is_built_in
from lagbandit.jit.lane_tables import Table, with_total
from lagbandit.jit.lanes import splat
from lagbandit.jit.object_pool import objects_in
from lagbandit.jit.packing import Compiled, first_fault
from lagbandit.jit.widths import NARROWEST, best_width
from lagbandit.worlds.generated import DELAY_FACTS
from lagbandit.worlds.kind import WorldKind

# Limits for the seeds of one loop that learn one by one, past which fewer seeds share it.
MOST_HELD = 1 << 23  # delays that are drawn in advance, or rounds whose feedback is pending
MOST_TABLE_BYTES = 1 << 28  # of the learner's own tables
OWN_TABLES = "each seed draws its own table of delays"
PLAIN = "the learner is plain Python"


class Grouping(NamedTuple):
    """The number of seeds that share a loop and, if that is 1, the reason."""

    width: int
    reason: str = ""
    learns_apart: bool = False  # whether the seeds act together, but learn one at a time


class CannotShareLoop(Exception):
    """An instance of the learner shows that it must play one seed at a time. The message says why."""


def arrivals_differ(cls: type, world: WorldKind) -> bool:
    """Returns whether the learner gets its messages in different rounds for different seeds."""
    return world.own_arrivals or model_of(cls).reports_only_successes


def is_told_own_delays(cls: type, world: WorldKind) -> bool:
    """Returns whether the learner is told a fact, such as D, that differs between seeds."""
    differing = DELAY_FACTS if world.iid_delays else DELAY_FACTS | {"delay_law"}
    return world.own_delays and not differing.isdisjoint(knowledge_of(cls))


def is_all_compiled(cls: type) -> bool:
    """Returns whether the learner is compiled, and so is any base that it wraps."""
    return all(issubclass(each, Learner) for each in layers_of(cls))


class Size(NamedTuple):
    """What the width depends on, beyond the learner and the kind of world."""

    arms: int
    horizon: int
    pending: float  # about the most feedback that one seed has on its way at once
    seeds: int


def planned(cls: type, world: WorldKind, size: Size, audit: bool, widest: int) -> Grouping:
    """Returns the grouping that the learner's class allows. An instance may still fail `check_instance`."""
    if reason := _why_one_seed(cls, world, audit):
        return Grouping(1, reason)
    width = best_width(widest, size.seeds, size.arms * size.horizon)
    if not arrivals_differ(cls, world):
        return Grouping(width)
    held = size.horizon if world.own_delays and not world.iid_delays else size.pending
    while width > NARROWEST and width * held > MOST_HELD:
        width //= 2
    if width * held > MOST_HELD:
        return Grouping(1, "the delays or the pending feedback of several seeds would take too much memory")
    if 2 * size.seeds < width:  # a spare lane learns too
        return Grouping(1, "there are too few seeds to fill the lanes")
    return Grouping(width, learns_apart=True)


def _why_one_seed(cls: type, world: WorldKind, audit: bool) -> str | None:
    model = model_of(cls)
    if world.one_seed:
        return "the world keeps a state for each seed"
    if Contract(cls).one_seed:
        return "the learner sets one_seed"
    if model.one_seed or (model.shows_every_loss and world.own_losses):
        return f"lanes cannot hold each seed's own {model.name} feedback"
    if not arrivals_differ(cls, world):
        return None
    if model.lane_channel is None:
        return f"{model.name} feedback needs the same delays in every seed"
    if world.own_delays and "delays_by_arm" in world.traits:
        return OWN_TABLES
    if not is_all_compiled(cls):
        return PLAIN
    return "an audit needs the same arrivals in every seed" if audit else None


def check_instance(learner: Learner, channel: Channel | LaneChannel, is_merged: bool) -> None:
    """Raises `CannotShareLoop` unless this instance can play in lanes, with this channel."""
    if learner.one_seed:
        raise CannotShareLoop("the learner or its base sets one_seed")
    if not isinstance(channel, LaneChannel):
        return
    parts = list(objects_in(learner))
    attributes = [each for part in parts for each in vars(part).items()]
    if sum(value.values.nbytes for _, value in attributes if isinstance(value, Table)) > MOST_TABLE_BYTES:
        raise CannotShareLoop("its tables would take too much memory for several seeds")
    if is_merged and not all(is_built_in(type(each).reserve) for each in parts if isinstance(each, Learner)):
        raise CannotShareLoop("it is told facts of each seed's delays, which its `reserve` could use")
    if (fault := first_fault(_Trial(learner, channel), "learn", "act", "record")) is None:
        return
    for name, value in attributes if is_merged else ():
        if value is None and f"'{name}'" in fault.cause:  # Numba quotes the attribute that it lacks
            raise CannotShareLoop(f"self.{name} differs between seeds, and is not a float")
    problem = "cannot run in one lane" if fault.method == "learn" else "does not compile for lanes"
    if all(is_built_in(type(each)) for each in parts):  # so the line and the remedy are not the user's
        raise CannotShareLoop(f"its `{fault.method}` {problem}. {fault.cause.partition('. ')[0].rstrip('.')}")
    raise CannotShareLoop(f"its `{fault.method}` {problem} ({basename(fault.place)}: {fault.cause})")


class _Trial(Compiled):
    """Makes the loop's calls to the learner. It is compiled and never run."""

    def __init__(self, learner: Learner, channel: LaneChannel) -> None:
        self.learner, self.channel, self.recorder = learner, channel, recorder_for(learner, 1)

    def learn(self) -> None:
        self.channel.deliver(self.learner, 1, splat(0))

    def act(self) -> None:
        with_total(self.learner.act(1))
        patience_of(self.learner), skipped_by(self.learner), restarts_of(self.learner)

    def record(self) -> None:
        self.recorder.take(0)
