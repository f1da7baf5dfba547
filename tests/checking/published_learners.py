"""Correct learners from the literature, in plain Python. No check may fail on any of them."""

from collections import deque
from math import ceil, e, isqrt, log, sqrt

import numpy as np
from plain_learners import Exp3, Gains, Means, Tsallis, Ucb, softmax


class FixedShare(Exp3):
    """Mixes 1/T of uniform into its weights after each update."""

    def __init__(self, arms, horizon, total_delay, eta: float | None = None):
        super().__init__(arms, horizon, total_delay, eta)
        self.p, self.share = np.full(arms, 1 / arms), 1 / horizon

    def act(self, t):
        return self.p

    def learn(self, t, feedback):
        self.update(feedback)
        self.mix()

    def update(self, feedback):
        self.p = self.p.copy()
        self.p[feedback.arm] *= np.exp(-self.eta * self.estimate(feedback))
        self.p = (self.p + 1e-300) / (self.p + 1e-300).sum()

    def mix(self):
        self.p = (1 - self.share) * self.p + self.share / len(self.p)


class FixedShareEachRound(FixedShare):
    def act(self, t):
        self.mix()
        return self.p

    def learn(self, t, feedback):
        self.update(feedback)


class PastPosteriors(FixedShare):
    """Bousquet and Warmuth: it mixes in the mean of its earlier weights."""

    past = 0

    def mix(self):
        self.past = self.past + self.p + self.share
        self.p = (1 - self.share) * self.p + self.share * self.past / self.past.sum()


class Truncated(FixedShare):
    """Projects onto the simplex whose probabilities are at least 1/(KT)."""

    def mix(self):
        floor, low = self.share / len(self.p), np.zeros(len(self.p), bool)
        while (self.p < floor).any():
            low |= self.p < floor
            self.p = np.where(low, floor, self.p * (1 - floor * low.sum()) / self.p[~low].sum())


class Exp3S(FixedShare):
    """Auer, Cesa-Bianchi, Freund and Schapire: gains, explicit exploration and a share."""

    def __init__(self, arms, horizon):
        self.gamma = min(1, sqrt(arms * log(arms * horizon) / horizon))
        self.w, self.share = np.full(arms, 1 / arms), e / horizon / arms

    def act(self, t):
        self.p = (1 - self.gamma) * self.w + self.gamma / len(self.w)
        return self.p

    def learn(self, t, feedback):
        self.w[feedback.arm] *= np.exp(self.gamma / len(self.w) * (1 - feedback.loss) / feedback.probability)
        self.w = self.w / self.w.sum() + self.share
        self.w /= self.w.sum()


class Exp3P(Gains):
    """Adds beta / p to every arm's gain."""

    def __init__(self, arms, horizon, total_delay):
        super().__init__(arms, horizon, total_delay)
        self.beta, self.played = sqrt(log(arms) / (arms * horizon)), {}

    def act(self, t):
        self.played[t] = super().act(t)
        return self.p

    def learn(self, t, feedback):
        super().learn(t, feedback)
        self.summed -= self.beta / self.played.pop(feedback.round)


class Exp31(Gains):
    """Exp3.1, which restarts when an estimated gain passes its guess."""

    def __init__(self, arms):
        self.summed, self.gains, self.start, self.restarts = np.zeros(arms), np.zeros(arms), 1, 0

    def act(self, t):
        arms = len(self.summed)
        while self.gains.max() > arms * (log(arms) / (e - 1) * 4**self.restarts - 2**self.restarts):
            self.restarts, self.start, self.summed = self.restarts + 1, t, np.zeros(arms)
        self.eta = 2.0**-self.restarts / arms
        return super().act(t)

    def learn(self, t, feedback):
        self.gains[feedback.arm] -= self.estimate(feedback)
        if feedback.round >= self.start:
            super().learn(t, feedback)


class Explicit(Gains):
    """Explicit exploration, with estimates of losses."""

    estimate = Exp3.estimate


class LogBarrier(FixedShare):
    """Mirror descent."""

    power = 1

    def learn(self, t, feedback):
        duals = self.p ** (-1 / self.power)
        duals[feedback.arm] += self.eta * self.estimate(feedback)
        duals += 1 - duals.min()
        while (excess := (duals**-self.power).sum() - 1) > 1e-13:
            duals += excess / (self.power * (duals ** (-self.power - 1)).sum())
        self.p = duals**-self.power


class TsallisDescent(LogBarrier):
    power = 2


class Anytime(Exp3):
    def act(self, t):
        self.eta = sqrt(log(len(self.summed)) / (len(self.summed) * t))
        return super().act(t)


class SelfConfident(Exp3):
    """Its rate follows the sum of what `cost_of` makes of each arrival."""

    total = 0.0

    def act(self, t):
        self.eta = sqrt(log(len(self.summed)) / (len(self.summed) + self.total))
        return super().act(t)

    def learn(self, t, feedback):
        super().learn(t, feedback)
        self.total += self.cost_of(feedback)

    def cost_of(self, feedback):
        return feedback.loss


class SecondOrder(SelfConfident):
    def cost_of(self, feedback):
        return feedback.loss**2 / feedback.probability


class SelfConfidentGains(SelfConfident, Gains):
    def cost_of(self, feedback):
        return 1 - feedback.loss


class SelfConfidentTsallis(SelfConfident):
    def act(self, t):
        return Tsallis.act(self, 1 + self.total)


class DelayAdapted(Exp3):
    """Jin, Lancewicki, Luo, Mansour and Rosenberg: the larger of the probabilities at play and at arrival."""

    def estimate(self, feedback):
        return feedback.loss / max(feedback.probability, self.p[feedback.arm])

    def estimates(self):
        return self.summed


class Discounted(Exp3):
    def act(self, t):
        self.summed *= 0.99
        return super().act(t)

    def estimates(self):
        return self.summed


class Epochs(Exp3):
    """Bistritz and others: it restarts whenever the rounds and the waiting, summed, have doubled."""

    def __init__(self, arms):
        self.summed, self.start, self.restarts = np.zeros(arms), 1, 0
        self.outstanding, self.cost = 0, 0

    def act(self, t):
        self.cost += len(self.summed) + self.outstanding
        if self.cost > 16 * 2**self.restarts:
            self.restarts, self.start, self.summed = self.restarts + 1, t, 0 * self.summed
            self.outstanding = self.cost = 0
        self.outstanding += 1
        self.eta = sqrt(log(len(self.summed)) / (16 * 2**self.restarts))
        return super().act(t)

    def learn(self, t, feedback):
        if feedback.round >= self.start:
            self.outstanding -= 1
            super().learn(t, feedback)


class Retuned(Epochs):
    """Each epoch's rate is tuned on the losses of the earlier ones."""

    heard = tuned = 0.0

    def act(self, t):
        super().act(t)
        self.tuned = self.heard if self.start == t else self.tuned
        return softmax(-self.summed / sqrt(4 + self.tuned))

    def learn(self, t, feedback):
        self.heard += feedback.loss
        super().learn(t, feedback)


class Skipping(Exp3):
    def learn(self, t, feedback):
        if t - feedback.round <= self.threshold(t, feedback):
            super().learn(t, feedback)

    def threshold(self, t, feedback):
        return 30


class SkippingAtRoot(Skipping):
    def threshold(self, t, feedback):
        return sqrt(t) / 4


class SkippingAtTwiceTheMean(Skipping):
    waited = count = 0

    def threshold(self, t, feedback):
        self.waited, self.count = self.waited + t - feedback.round, self.count + 1
        return 2 * self.waited / self.count


class SkippingPastItsRing(Skipping):
    """Its ring is short, and it skips the feedback that comes too late for it."""

    def act(self, t):
        vars(self).setdefault("ring", {})[t % 31] = super().act(t)
        return self.p

    def estimate(self, feedback):
        return feedback.loss / self.ring[feedback.round % 31][feedback.arm]


class Reordering(Exp3):
    """Uses a round only when all the earlier ones have arrived."""

    due = 1

    def learn(self, t, feedback):
        waiting = vars(self).setdefault("waiting", {})
        waiting[feedback.round] = feedback
        while self.due in waiting:
            super().learn(t, waiting.pop(self.due))
            self.due += 1


class Batched(Exp3):
    """Changes its probabilities every 32 rounds."""

    def act(self, t):
        return super().act(t) if t % 32 == 1 else self.p


class BatchedAndImpatient(Batched):
    def learn(self, t, feedback):
        if (feedback.round - 1) // 32 == (t - 1) // 32:
            super().learn(t, feedback)


class MiniBatches(Exp3):
    """Arora, Dekel and Tewari: it keeps one arm for 8 rounds, and is charged their mean loss."""

    def __init__(self, arms, horizon, total_delay, rng):
        super().__init__(arms, horizon, total_delay)
        self.rng, self.chances = rng, []

    def act(self, t):
        if t % 8 == 1:
            self.arm = int(self.rng.choice(len(self.summed), p=super().act(t)))
            self.chances.append(self.p[self.arm])
        return self.arm

    def estimate(self, feedback):
        return feedback.loss / 8 / self.chances[(feedback.round - 1) // 8]


class GradientBandit(Exp3):
    def act(self, t):
        vars(self).setdefault("played", {})[t] = super().act(t)
        return self.p

    def learn(self, t, feedback):
        played = self.played.pop(feedback.round)
        self.summed += 5 * feedback.loss * ((np.arange(len(played)) == feedback.arm) - played)


class PerturbedLeader(Means):
    def __init__(self, arms, rng):
        super().__init__(arms)
        self.rng = rng

    def act(self, t):
        return int(
            np.argmin(self.summed / self.count - self.rng.gumbel(size=len(self.count)) / self.count**0.5)
        )


class SlidingWindowUcb(Ucb):
    def learn(self, t, feedback):
        super().learn(t, feedback)
        window = vars(self).setdefault("window", deque())
        window.append(feedback)
        if len(window) > 100:
            old = window.popleft()
            self.summed[old.arm] -= old.loss
            self.count[old.arm] -= 1

    def act(self, t):
        self.count = np.maximum(self.count, 1e-9)
        return super().act(min(t, 100))


class DiscountedUcb(Ucb):
    def act(self, t):
        self.summed, self.count = 0.99 * self.summed, 0.99 * self.count + 1e-12
        return super().act(min(t, 100))


class BatchedUcb(Ucb):
    def act(self, t):
        if t <= len(self.count) or t % 20 == 0:
            self.arm = super().act(t)
        return self.arm


class Greedy(Means):
    def act(self, t):
        return int(np.argmin(self.summed / self.count))


class EpsilonGreedy(Greedy):
    def act(self, t):
        arms = len(self.count)
        epsilon = min(1, 5 * arms / t)
        return epsilon / arms + (1 - epsilon) * (np.arange(arms) == super().act(t))


class ForcedExploration(Greedy):
    """Explores in the rounds that are squares, and learns from those alone."""

    def act(self, t):
        return isqrt(t) % len(self.count) if isqrt(t) ** 2 == t else super().act(t)

    def learn(self, t, feedback):
        if isqrt(feedback.round) ** 2 == feedback.round:
            super().learn(t, feedback)


class ExploreThenCommit(Greedy):
    chosen = None

    def __init__(self, arms, pulls: int = 20):
        super().__init__(arms)
        self.explored = pulls * arms

    def act(self, t):
        if t > self.explored and self.chosen is None:
            self.chosen = super().act(t)
        return (t - 1) % len(self.count) if self.chosen is None else self.chosen


class ExploreForLonger(ExploreThenCommit):
    def __init__(self, arms, horizon):
        super().__init__(arms, ceil((horizon / arms) ** (2 / 3) * log(horizon) ** (1 / 3)))


class PhasedElimination(Means):
    """Each phase is four times as long as the last, and uses only its own feedback."""

    def __init__(self, arms, horizon):
        super().__init__(arms)
        self.active, self.start, self.end, self.gap, self.log = np.arange(arms), 1, 1, 1.0, log(horizon)

    def act(self, t):
        if t == self.end:
            means = (self.summed / self.count)[self.active]
            if self.count[self.active].min() >= 1:
                self.active = self.active[means <= means.min() + self.gap]
            self.gap /= 2
            self.start, self.end = t, t + len(self.active) * ceil(2 * self.log / self.gap**2)
            Means.__init__(self, len(self.count))
        return int(self.active[t % len(self.active)])

    def learn(self, t, feedback):
        if feedback.round >= self.start:
            super().learn(t, feedback)


WEIGHTED = [
    *(FixedShare, FixedShareEachRound, PastPosteriors, Truncated, Exp3S, Exp3P, Explicit, LogBarrier),
    *(TsallisDescent, Anytime, SecondOrder, SelfConfidentGains, SelfConfidentTsallis, GradientBandit),
]
SELECTIVE = [
    *(Skipping, SkippingAtRoot, SkippingAtTwiceTheMean, Reordering, Batched, BatchedAndImpatient),
    *(MiniBatches, PhasedElimination),
]
STOCHASTIC = [
    *(PerturbedLeader, SlidingWindowUcb, DiscountedUcb, BatchedUcb, Greedy, EpsilonGreedy),
    *(ForcedExploration, ExploreThenCommit, ExploreForLonger),
]
# Each learner, and the checks that could take its design for a bug.
PUBLISHED = [
    *((cls, ["weights"]) for cls in WEIGHTED),
    *((cls, ["arrivals", "order"]) for cls in SELECTIVE),
    *((cls, ["arrivals", "order", "arms"]) for cls in STOCHASTIC),
    *((cls, ["long_delays"]) for cls in (SelfConfident, SkippingPastItsRing)),
    *((cls, ["weights", "restarts"]) for cls in (Exp31, Epochs, Retuned)),
    (DelayAdapted, ["weights", "long_delays", "estimates"]),
    (Discounted, ["arrivals", "estimates"]),
]
