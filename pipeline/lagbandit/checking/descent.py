"""A line of play on two arms that drives the first one's probability down, and replays any round of it.

Importance weights matter where an arm is rare, and where its probability changes while feedback is on its
way. Honest draws seldom get there, so the draws are forced.
"""

from math import exp

import numpy as np

from lagbandit.checking.probe import FORCING, Run, Subject, game_of
from lagbandit.checking.seeds import first_difference

HORIZON = 2048
WARM_UP = 256  # rounds of balanced losses, after which an adaptive rate changes slowly
RAREST = 1e-4  # a guard against division by zero lies below this, and is no bias
FALL = 0.3  # in the log of the probability, each round
RUNG = 1.8  # the ratio between the probabilities of the rounds that are replayed


def neutral_loss(subject: Subject) -> float | None:
    """The loss that teaches the learner nothing, whichever arm has it: 0 for estimates of losses, 1 for
    estimates of gains, 1/2 for centred ones. A learner that keeps means or counts has none."""
    game = game_of(np.full((WARM_UP, 2), 0.5), 0)
    for loss in (0.0, 1.0, 0.5):
        table = np.full((WARM_UP, 2), loss)
        one, other = (subject.play(game, table, np.full(WARM_UP, draw)) for draw in FORCING)
        if one.min() > 0 and first_difference(one, other, 1e-9) is None:
            return loss
    return None


def delays_for(subject: Subject) -> tuple[int, ...]:
    """The delays to try, longest first, until the learner uses the feedback. One that is not told the round
    can know the probability at play time only if there is no delay."""
    return (0,) if subject.feedback == "unstamped" else (4, 1, 0)


class Descent:
    """Rounds are counted from 0 here. Each has the same `delay`."""

    def __init__(self, subject: Subject, neutral: float, delay: int) -> None:
        self.subject, self.neutral, self.delay = subject, neutral, delay
        self.game = game_of(np.full((HORIZON, 2), 0.5), delay)
        self.losses, self.arms = np.full((HORIZON, 2), neutral), np.zeros(HORIZON, int)
        self.plays = self._descend()

    def rungs(self) -> list[int]:
        """The first round at each step down, among those whose feedback has arrived in the descent."""
        rounds, ceiling = [], 1.0
        for s in range(WARM_UP, min(len(self.plays) - self.delay, HORIZON - 3 * (self.delay + 1))):
            if self.plays[s].min() > 0 and RAREST / RUNG < self.plays[s, 0] < ceiling:
                rounds.append(s)
                ceiling = self.plays[s, 0] / RUNG
        return rounds

    def replay(self, s: int, arm: int, loss: float) -> Run:
        """The run up to the arrival of round `s`, had it played this arm and met this loss."""
        losses, arms = self.losses[: s + self.delay + 1].copy(), self.arms[: s + self.delay + 1].copy()
        arms[s], losses[s, arm] = arm, loss
        run = Run(self.subject, self.game)
        run.advance(losses, FORCING[arms, None])
        return run

    def answer(self, s: int, arm: int, loss: float) -> np.ndarray:
        """The first play that knows of that round."""
        return self.replay(s, arm, loss).step(np.full(2, self.neutral), FORCING[0])

    def _descend(self) -> np.ndarray:
        """Fill in the losses and arms round by round, and return the plays."""
        run, plays, estimate = Run(self.subject, self.game), [np.full(2, 0.5)], 2.0
        for t in range(HORIZON):
            if t < WARM_UP:
                self.arms[t] = plays[-1].argmax()
                self.losses[t, self.arms[t]] = 1.0
            else:
                now, earlier = plays[-1][0], plays[-2 - self.delay][0]
                if earlier < RAREST or now < RAREST**3:
                    break
                # The loss aims at an estimate that keeps the fall steady. A loss of 1 would end it at once.
                too_steep = now < earlier * exp(-FALL * (self.delay + 1))
                estimate = min(estimate * (0.7 if too_steep else 1.2), 1 / now)
                if self.neutral == 1:  # only a gain on the other arm moves it
                    self.arms[t], self.losses[t, 1] = 1, 0.0
                else:
                    self.losses[t, 0] += estimate * now * (1 - self.neutral)
            plays.append(run.step(self.losses[t], FORCING[self.arms[t]]))
        return np.array(plays[1:])
