"""Compiled learners for `check`: built-in ones, each with one bug planted."""

from math import e

from lagbandit.compiled import Table, any_seed, minimum, pick, where
from lagbandit.learners.dada_exp3 import DadaExp3
from lagbandit.learners.delayed_exp3 import DelayedExp3
from lagbandit.learners.skipper import Skipper
from lagbandit.learners.skipper_doubling import SkipperDoubling
from lagbandit.learners.zimmert_seldin import ZimmertSeldin


class AtArrival(DelayedExp3):
    def learn(self, t, feedback):
        weights, total = self.weights.play()
        self.weights.charge(feedback.arm, feedback.loss * total / pick(weights, feedback.arm))

    def estimates(self):
        return self.weights.summed


class Unweighted(Skipper):
    def learn(self, t, feedback):
        self.base.weights.charge(feedback.arm, feedback.loss)


class Clipped(ZimmertSeldin):
    def learn(self, t, feedback):
        self.backlog.arrive(feedback.round)
        self.leader.charge(feedback.arm, minimum(feedback.loss / feedback.probability, 20))


class OneArrival(DelayedExp3):
    def __init__(self, arms, horizon, total_delay, max_delay, stability_span):
        super().__init__(arms, horizon, total_delay, max_delay, stability_span)
        self.heard = 0

    def learn(self, t, feedback):
        if self.heard < t:
            self.heard = t
            self.weights.charge(feedback.arm, feedback.loss / feedback.probability)


class InOrderOnly(OneArrival):
    def learn(self, t, feedback):
        if feedback.round > self.heard:
            self.heard = feedback.round
            self.weights.charge(feedback.arm, feedback.loss / feedback.probability)


class LastOfFiveIgnored(DelayedExp3):
    def learn(self, t, feedback):
        self.weights.charge(feedback.arm, where(feedback.arm < 4, feedback.loss / feedback.probability, 0))


class Ring(DelayedExp3):
    def __init__(self, arms, horizon, total_delay, max_delay, stability_span):
        super().__init__(arms, horizon, total_delay, max_delay, stability_span)
        self.arms, self.ring = arms, Table(64 * arms)

    def act(self, t):
        weights, total = self.weights.play()
        for i in range(self.arms):
            self.ring[t % 64 * self.arms + i] = weights[i] / total
        return weights, total

    def learn(self, t, feedback):
        probability = self.ring[feedback.round % 64 * self.arms + feedback.arm]
        self.weights.charge(feedback.arm, feedback.loss / probability)


class NoRestart(SkipperDoubling):
    def act(self, t, delay):
        if self.epochs.admit(t, delay):
            self.patience = self.epochs.beta
            self.base.weights.eta = 1 / (4 * e * self.patience)
            self.restarts += t > 1
        return self.base.act(t)


class Steered(DadaExp3):
    def learn(self, t, feedback):
        if any_seed(feedback.loss > 0.5):
            self.backlog.arrive(feedback.round)
        self.summed[0] += feedback.loss


# Each learner, the check that must fail on it, and words of the diagnosis.
FAULTY = [
    (AtArrival, "weights", "at arrival"),
    (AtArrival, "estimates", "mean estimate"),
    (Unweighted, "weights", "does not divide"),
    (Clipped, "weights", "clips"),
    (OneArrival, "arrivals", "never changes"),
    (InOrderOnly, "order", "overtaken"),
    (LastOfFiveIgnored, "arms", "arm 4 "),
    (Ring, "long_delays", "delay of 96, it"),
    (NoRestart, "restarts", "depends on"),
    (Steered, "seeds", "any_seed"),
]
