"""The one protocol loop. It owns time, sampling and regret, for one group of seeds."""

import numpy as np

from lagbandit.engine.audit import Audit, NoAudit
from lagbandit.engine.contract import Learner
from lagbandit.engine.delays import Delays
from lagbandit.engine.feedback import CHANNELS, Stamped
from lagbandit.jit import packing
from lagbandit.jit.coins import Coins
from lagbandit.jit.indexing import by_scalars, gather
from lagbandit.jit.lanes import Vector, any_seed, compiled, fma, minimum, splat, where
from lagbandit.jit.nested_learners import combined
from lagbandit.jit.table import Lanes, Table, entries_of, with_total
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.game import Game

TOLERANCE = 1e-6  # on the sum of the probabilities; single precision passes
RESTARTS_KEPT = 256
RECORDED = ("expected_loss", "realised_loss", "best_arm_probability", "skipped", "restarts", "max_growth")

# A wrapper waits no longer than the most patient learner that it holds, and reports their counts.
patience_of = combined(Learner, "patience", float, "<")
skipped_by = combined(Learner, "skipped", int, ">")
restarts_of = combined(Learner, "restarts", int, ">")


@compiled
def draw(weights: Table, losses: np.ndarray, target: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """The arm whose stretch of the summed weights holds `target`, its weight and loss, and <weights, losses>.

    While `target` is below the sum of the weights, taken in order, the arm has a positive weight.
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


class Loop(packing.Compiled):
    def __init__(
        self,
        learner: Learner,
        game: Game,
        stage: CompiledWorld,
        waits: Delays,
        coins: Coins,
        checked: bool,
        audit: bool,
    ) -> None:
        self.learner, self.stage, self.waits, self.coins, self.checked = learner, stage, waits, coins, checked
        self.channel = CHANNELS[learner.feedback](game)
        self.audit = Audit(game.arms, game.longest_possible_delay) if audit else NoAudit()
        self.arms, self.horizon, self.checkpoints, self.rounds = game.arms, game.horizon, game.checkpoints, 0
        self.t, self.discarded, self.recorded, self.restarts = 0, 0, 0, 0
        self.expected_loss: Vector = Lanes()
        self.realised_loss: Vector = Lanes()
        self.left_to_chance: Vector = Lanes()  # the weight of the arms not drawn, summed over the rounds
        self.records = Table(len(RECORDED) * len(game.checkpoints))
        self.restart_rounds = np.zeros(RESTARTS_KEPT, np.int64)
        self.fault: Vector = Lanes()  # 1 for a seed whose probabilities were not valid in round t
        self.least: Vector = Lanes()  # and then the least of them
        self.sum: Vector = Lanes()

    def advance(self, block: Block) -> None:
        """Play the next of the game's blocks of rounds, or stop at a fault."""
        self.rounds = len(block)
        self.stage.load(block)
        self.learner.reserve(self.t, len(block))
        self.channel.reserve(len(block))
        self.audit.reserve(len(block))
        packing.run(self)

    def run(self) -> None:
        learner, channel, stage, waits = self.learner, self.channel, self.stage, self.waits
        arms, horizon, before = self.arms, self.horizon, self.t
        expected, realised = self.expected_loss, self.realised_loss  # in locals, they are stored less often
        left_to_chance = self.left_to_chance
        for row in range(self.rounds):
            self.t = t = before + row + 1
            stage.begin(t)

            weights, stated = with_total(channel.ask(learner, t, waits.announced(t), stage))
            if len(weights) != arms:
                raise ValueError("act must return a table with a row for each arm")
            total = splat(stated)
            if self.checked:
                total = self.check(weights, total)
                if any_seed(self.fault > 0):
                    return
            start = stage.costs(t, row, weights, total)
            costs = entries_of(stage.table, start, arms)
            arm, weight, cost, weighted = draw(weights, costs, self.coins.uniform(t) * total)
            loss = stage.play(t, arm, cost)
            delay = waits.delay(t, arm, loss, stage)
            inverse = 1 / total
            expected += weighted * inverse
            realised += loss
            left_to_chance += total - weight

            kept = delay <= patience_of(learner)
            self.discarded += not kept
            self.audit.watch(t, delay if kept else 0, weights, total)
            self.audit.count(t, delay, arm)
            if restarts_of(learner) != self.restarts:
                self.note_restart(t)
            if t == self.checkpoints[np.uint64(self.recorded)]:
                self.record(expected, realised, weights[stage.leader(self.recorded)] / total)

            if kept and t + delay < horizon:  # later feedback could change no play
                channel.post(Stamped(t, arm, loss, weight * inverse), delay, stage, costs)
            if t < horizon:
                channel.deliver(learner, t, arm)
        self.expected_loss, self.realised_loss, self.left_to_chance = expected, realised, left_to_chance

    def check(self, weights: Table, stated: Vector) -> Vector:
        """Mark the seeds whose probabilities are not valid, and return the sum of the weights."""
        least = total = weights[0]
        for i in range(1, len(weights)):
            least, total = minimum(weights[i], least), total + weights[i]
        self.least, self.sum = least / stated, total / stated
        self.fault = where((least >= 0) & (abs(self.sum - 1) <= TOLERANCE), 0, 1)
        return total

    def note_restart(self, t: int) -> None:
        if self.restarts < RESTARTS_KEPT:
            self.restart_rounds[self.restarts] = t
        self.restarts = restarts_of(self.learner)

    def record(self, expected: Vector, realised: Vector, best_arm_probability: Vector) -> None:
        row, records = len(RECORDED) * self.recorded, self.records
        records[row], records[row + 1] = expected, realised
        records[row + 2], records[row + 3] = best_arm_probability, self.discarded + skipped_by(self.learner)
        records[row + 4], records[row + 5] = self.restarts, self.audit.growth
        self.recorded += 1
