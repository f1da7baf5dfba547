"""A run on two arms in which we choose each arm and loss, so that any round can be replayed with another.

Importance weights matter where an arm is rare, and where its probability changes while feedback is on its
way. Honest draws seldom get there, so the draws are forced.
"""

import numpy as np

from lagbandit.checking.probe import FORCING, Run, Subject, game_of
from lagbandit.checking.seeds import first_difference

WARM_UP = 256  # rounds of balanced losses, after which an adaptive rate changes slowly
STEP = 0.2  # of the arm's probability: a small loss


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


def log_odds(play: np.ndarray) -> float:
    """Of the second arm against the first. It is the log of the ratio of their unbiased weights."""
    return float(np.log(play[1] / play[0]))


class ForcedRun:
    """Rounds are counted from 0 here. `plays` holds the probabilities of those played so far."""

    def __init__(self, subject: Subject, neutral: float, delays: np.ndarray) -> None:
        self.subject, self.neutral, self.delays = subject, neutral, delays
        self.game = game_of(np.full((len(delays), 2), 0.5), delays)
        self.losses, self.arms = np.full((len(delays), 2), neutral), np.zeros(len(delays), int)
        self.plays: list[np.ndarray] = []
        self._run = Run(subject, self.game)

    def play(self, arm: int, loss: float, rounds: int = 1) -> None:
        """Play the next rounds, each with this arm and this loss."""
        played = slice(len(self.plays), len(self.plays) + rounds)
        self.arms[played], self.losses[played, arm] = arm, loss
        self.plays += list(self._run.advance(self.losses[played], FORCING[self.arms[played], None])[:, :, 0])

    def warm_up(self) -> None:
        """Give the likelier arm a loss of 1 in each round, which keeps the probabilities even."""
        for _ in range(WARM_UP):
            self.play(int(self.plays[-1].argmax()) if self.plays else 0, 1.0)

    def replay(self, changes: dict[int, tuple[int, float]]) -> tuple[Run, np.ndarray]:
        """The run and its plays until these rounds have arrived, had each met its given arm and loss."""
        end = max(s + self.delays[s] for s in changes) + 1
        losses, arms = self.losses[:end].copy(), self.arms[:end].copy()
        for s, (arm, loss) in changes.items():
            arms[s], losses[s, arm] = arm, loss
        run = Run(self.subject, self.game)
        return run, run.advance(losses, FORCING[arms, None])[:, :, 0]

    def answer(self, changes: dict[int, tuple[int, float]]) -> np.ndarray:
        """The first play that knows of those rounds."""
        return self.replay(changes)[0].step(np.full(2, self.neutral), FORCING[0])

    def weight_ratio(self, s: int) -> float | None:
        """The first arm's importance weight in round `s` over the second's.

        A small loss on one arm moves the play one way, and on the other arm the other way. The rate and the
        regulariser scale both moves alike, so their ratio is that of the weights. It is None unless the play
        answers a small loss smoothly, and answers nothing else about that round.
        """
        slopes, calm = [], []
        for arm in (0, 1):
            step = STEP * self.plays[s][arm] * (-1 if self.neutral == 1 else 1)
            plays = np.array([self.answer({s: (arm, self.neutral + part * step)}) for part in (0, 0.5, 1)])
            if plays.min() <= 0:
                return None
            none, half, whole = np.log(plays[:, 1 - arm] / plays[:, arm])
            if abs(whole - none) < 1e-10 or abs(whole - 2 * half + none) > 0.03 * abs(whole - none):
                return None
            slopes.append((4 * half - whole - 3 * none) / step)  # exact for a parabola
            calm.append(none)
        if abs(sum(calm)) > 1e-6 or slopes[0] * slopes[1] <= 0:
            return None
        return slopes[0] / slopes[1]
