"""Randomised allocation with a histogram of the rewards received (Arya and Yang 2020).

It plays the arms in turn until each has a reward. Then it plays the arm whose mean reward is highest in the
context's bin, and each other arm with probability pi_t = t^-explore_decay. Bins have the width
h_t = t^-bin_decay, or 1 / ln t. The rounding of 1 / h_t, a mean of 0 for an empty bin, and the cap of 1 / K
on pi_t are ours. The paper's Figure 1 is reproduced only if the other arms `split` pi_t between them.
"""

from math import ceil

import numpy as np

from lagbandit.compiled import (
    Contextual,
    Game,
    Learner,
    NotApplicable,
    Play,
    Table,
    Terms,
    exp,
    log,
    validate,
)
from lagbandit.learners.parts.bins import Bins


class Histogram(Learner):
    """For contexts: cuts them into bins, and mostly plays the arm that has done best in the current bin."""

    feedback = "contextual"
    accepts = ("unbounded",)
    cost = 2.0

    def __init__(
        self,
        arms: int,
        context_size: int,
        warm_up: int = 30,
        explore_decay: float = 0.25,
        split: bool = False,
        bins: str = "power",
        bin_decay: float = 1 / 6,
    ) -> None:
        self.warm_up = validate.count("learner.warm_up", warm_up)
        self.explore_decay = validate.number("learner.explore_decay", explore_decay)
        self.share = 1 / (arms - 1) if validate.flag("learner.split", split) else 1.0
        self.by_log = validate.choice("learner.bins", bins, ("power", "log")) == "log"
        self.bin_decay = validate.number("learner.bin_decay", bin_decay, 0, 1)
        self.rewards, self.weights = Bins(arms, context_size), Table(arms)

    def reserve(self, t: int, rounds: int) -> None:
        last = t + rounds
        self.rewards.reserve(last, max(1, ceil(np.log(last) if self.by_log else last**self.bin_decay)))

    def act(self, t: int, context: np.ndarray) -> Play:
        arms = len(self.weights)
        if t <= self.warm_up or self.rewards.unseen_arms:
            chosen, explore = (t - 1) % arms, 0.0
        else:
            self.rewards.cut(max(1, ceil((log(t) if self.by_log else exp(self.bin_decay * log(t))) - 1e-9)))
            chosen = self.rewards.best_arm(context)
            explore = min(self.share * exp(-self.explore_decay * log(t)), 1 / arms)
        total = 0.0
        for i in range(arms):
            self.weights[i] = 1 - (arms - 1) * explore if i == chosen else explore
            total += self.weights[i]
        return self.weights, total

    def learn(self, t: int, feedback: Contextual) -> None:
        self.rewards.add(feedback.context, int(feedback.arm), 1 - feedback.loss)

    def theorem(self, game: Game) -> Terms:
        raise NotApplicable("It is only known to be consistent: there is no bound for a finite T.")
