"""The protocol: the one loop over rounds, which draws the arms and sums the losses for a group of seeds."""

from collections.abc import Sequence

import numpy as np

from lagbandit.engine.audit import Audit, NoAudit
from lagbandit.engine.channels import Channel
from lagbandit.engine.compiled_delays import CompiledDelays
from lagbandit.engine.contract import TOLERANCE, Learner
from lagbandit.engine.feedback import Stamped
from lagbandit.engine.feedback_models import FEEDBACK_MODELS
from lagbandit.engine.lane_channels import LaneChannel
from lagbandit.engine.recording import recorder_for
from lagbandit.jit.coins import Coins
from lagbandit.jit.indexing import by_scalars, gather
from lagbandit.jit.lane_tables import Lanes, Table, entries_of, with_total
from lagbandit.jit.lanes import Vector, any_seed, compiled, fma, minimum, rarely, splat, where
from lagbandit.jit.nested_learners import nested_attribute
from lagbandit.jit.packing import Compiled, Layout, MachineCode, run_with
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.game import Game

RESTARTS_KEPT = 256  # the rounds of only this many restarts are recorded
RECORDED = ("expected_loss", "realised_loss", "best_arm_probability", "skipped", "restarts", "max_growth")

# A learner waits no longer than the most patient learner that it holds, and reports their counts as its own.
patience_of = nested_attribute(Learner, "patience", float, "<")
skipped_by = nested_attribute(Learner, "skipped", int, ">")
restarts_of = nested_attribute(Learner, "restarts", int, ">")


@compiled
def draw_arm(weights: Table, losses: np.ndarray, target: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """Returns the arm drawn, its weight, its loss, and the inner product of the weights and the losses.

    The arm is the first at which the running sum of the weights exceeds `target`. So it has a positive
    weight, provided that `target` is below the sum of all the weights, added in order.
    """
    arm, weight, loss = splat(0), weights[0], splat(losses[0])
    below, weighted = weight, weight * loss
    if by_scalars(weights):
        for i in range(1, len(weights)):
            arm += where(below <= target, 1, 0)
            below += weights[i]
            weighted = fma(weights[i], losses[i], weighted)
        return arm, gather(weights, arm), gather(losses, arm), weighted
    for i in range(1, len(weights)):
        reached = below <= target
        arm, weight, loss = (
            where(reached, i, arm),
            where(reached, weights[i], weight),
            where(reached, losses[i], loss),
        )
        below += weights[i]
        weighted = fma(weights[i], losses[i], weighted)
    return arm, weight, loss, weighted


_MESSAGE_NAMES = "|".join(model.message.__name__ for model in FEEDBACK_MODELS.values())


class Loop(Compiled):
    """The state of a game in progress, with one seed in each lane.

    If `checked`, every play must be valid probabilities. `records` has the `RECORDED` rows for each
    checkpoint.
    """

    compile_hints = (
        (
            rf"Unknown attribute '\w+' of type ({_MESSAGE_NAMES})\(",
            "docs/reference/plugins.md lists the fields of each feedback model, such as arm and loss.",
        ),
    )

    def __init__(
        self,
        learner: Learner,
        game: Game,
        world: CompiledWorld,
        delays: CompiledDelays,
        channel: Channel | LaneChannel,
        coins: Coins,
        checked: bool,
        audit: bool,
        seeds: range,
        instances: Sequence[Learner] = (),
    ) -> None:
        self.instances = instances  # each seed's own, if `learner` was merged from them
        self.learner, self.world, self.delays, self.coins = learner, world, delays, coins
        self.checked, self.channel, self.seeds = checked, channel, seeds
        self.audit = Audit(game.arms, game.longest_possible_delay) if audit else NoAudit()
        self.recorder = recorder_for(learner, len(game.checkpoints))
        self.arms, self.horizon, self.checkpoints, self.rounds = game.arms, game.horizon, game.checkpoints, 0
        self.t, self.recorded, self.restarts = 0, 0, 0
        self.expected_loss: Vector = Lanes()
        self.realised_loss: Vector = Lanes()
        self.undrawn_weight: Vector = Lanes()  # the weight of the arms not drawn, summed over the rounds
        self.records = Table(len(RECORDED) * len(game.checkpoints))
        self.restart_rounds = np.zeros(RESTARTS_KEPT, np.int64)
        self.invalid: Vector = Lanes()  # 1 for a seed whose probabilities were not valid in round t
        self.least_probability: Vector = Lanes()  # in round t, for the error message
        self.total_probability: Vector = Lanes()
        self.machine_code: dict[Layout, MachineCode] = {}  # so a plug-in's globals are hashed once in a game

    def advance(self, block: Block) -> None:
        """Plays the game's next block of rounds. It stops early if a play is not valid."""
        self.rounds = len(block)
        self.world.load(block)
        self.learner.reserve(self.t, len(block))
        self.channel.reserve(len(block))
        self.audit.reserve(len(block))
        run_with(self, self.machine_code)

    def run(self) -> None:
        """The compiled part of `advance`."""
        learner, channel, world, delays = self.learner, self.channel, self.world, self.delays
        arms, horizon, before = self.arms, self.horizon, self.t
        expected, realised = self.expected_loss, self.realised_loss  # as locals, these are stored less often
        undrawn_weight = self.undrawn_weight
        for row in range(self.rounds):
            self.t = t = before + row + 1
            world.begin(t)

            weights, stated_total = with_total(channel.ask(learner, t, delays.announced(t), world))
            if len(weights) != arms:
                raise ValueError("act must return a table with a row for each arm")
            total = splat(stated_total)
            if self.checked:
                total = self.check(weights, total)
                if any_seed(self.invalid > 0):
                    return
            start = world.costs(t, row, weights, total)
            costs = entries_of(world.table, start, arms)
            arm, weight, cost, weighted = draw_arm(weights, costs, self.coins.uniform(t) * total)
            loss = world.play(t, arm, cost)
            delay = delays.delay(t, arm, loss, world)
            inverse = 1 / total
            expected += weighted * inverse
            realised += loss
            undrawn_weight += total - weight

            kept = delay <= patience_of(learner)
            self.audit.watch(t, delay, kept, weights, total)
            channel.send(Stamped(t, arm, loss, weight * inverse), delay, kept, world, costs)
            if restarts_of(learner) != self.restarts:
                self.note_restart(t)
            if rarely(t == self.checkpoints[np.uint64(self.recorded)]):
                self.note_checkpoint(expected, realised, weights[world.leader(self.recorded)] / total)
            if t < horizon:
                channel.deliver(learner, t, arm)
        self.expected_loss, self.realised_loss, self.undrawn_weight = expected, realised, undrawn_weight

    def check(self, weights: Table, stated_total: Vector) -> Vector:
        """Marks the seeds whose probabilities are not valid, and returns the sum of the weights."""
        least = total = weights[0]
        for i in range(1, len(weights)):
            least, total = minimum(weights[i], least), total + weights[i]
        self.least_probability, self.total_probability = least / stated_total, total / stated_total
        self.invalid = where((least >= 0) & (abs(self.total_probability - 1) <= TOLERANCE), 0, 1)
        return total

    def note_restart(self, t: int) -> None:
        if self.restarts < RESTARTS_KEPT:
            self.restart_rounds[self.restarts] = t
        self.restarts = restarts_of(self.learner)

    def note_checkpoint(self, expected: Vector, realised: Vector, best_arm_probability: Vector) -> None:
        row, records = len(RECORDED) * self.recorded, self.records
        records[row], records[row + 1] = expected, realised
        records[row + 2] = best_arm_probability
        records[row + 3] = self.channel.discarded + skipped_by(self.learner)
        records[row + 4], records[row + 5] = self.restarts, self.audit.growth
        self.recorder.take(self.recorded)
        self.recorded += 1
