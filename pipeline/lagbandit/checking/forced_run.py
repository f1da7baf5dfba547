"""A run on two arms in which a check chooses each arm and loss, and can replay any round with others.

Importance weights matter where an arm is rare, and where its probability changes while feedback is
outstanding. Random draws seldom get there, so the draws are forced.
"""

import numpy as np

from lagbandit.checking.harness import (
    FORCING_DRAWS,
    ControlledRun,
    LearnerUnderTest,
    first_difference,
    game_of,
)

WARM_UP = 256  # rounds of balanced losses, after which an adaptive rate changes slowly
STEP = 0.2  # of the arm's probability: a small loss


def neutral_loss(learner: LearnerUnderTest) -> float | None:
    """Returns the loss that teaches the learner nothing, whichever arm has it.

    That is 0 for estimates of losses, 1 for estimates of gains, and 1/2 for centred ones. It is None for a
    learner that keeps means or counts.
    """
    game = game_of(np.full((WARM_UP, 2), 0.5), 0)
    for loss in (0.0, 1.0, 0.5):
        table = np.full((WARM_UP, 2), loss)
        one, other = (learner.play(game, table, np.full(WARM_UP, draw)) for draw in FORCING_DRAWS)
        if one.min() > 0 and first_difference(one, other, 1e-9) is None:
            return loss
    return None


def log_odds(play: np.ndarray) -> float:
    """Returns ln(p_1 / p_0), which is the log of the first arm's unbiased weight over the second's."""
    return float(np.log(play[1] / play[0]))


class ForcedRun:
    """A run with forced arms. Rounds count from 0, and `plays` has the probabilities of those played."""

    def __init__(self, learner: LearnerUnderTest, neutral: float, delays: np.ndarray) -> None:
        self.learner, self.neutral, self.delays = learner, neutral, delays
        self.game = game_of(np.full((len(delays), 2), 0.5), delays)
        self.losses, self.arms = np.full((len(delays), 2), neutral), np.zeros(len(delays), int)
        self.plays: list[np.ndarray] = []
        self._run = ControlledRun(learner, self.game)

    def play(self, arm: int, loss: float, rounds: int = 1) -> None:
        """Plays the next rounds, each with this arm and this loss."""
        played = slice(len(self.plays), len(self.plays) + rounds)
        self.arms[played], self.losses[played, arm] = arm, loss
        self.plays += list(
            self._run.advance(self.losses[played], FORCING_DRAWS[self.arms[played], None])[:, :, 0]
        )

    def warm_up(self) -> None:
        """Gives the likelier arm a loss of 1 in each round, which keeps the probabilities even."""
        for _ in range(WARM_UP):
            self.play(int(self.plays[-1].argmax()) if self.plays else 0, 1.0)

    def replay(self, changes: dict[int, tuple[int, float]]) -> tuple[ControlledRun, np.ndarray]:
        """Plays again with another arm and loss in some rounds, until their feedback has arrived.

        Returns the new run and its probabilities.
        """
        end = max(s + self.delays[s] for s in changes) + 1
        losses, arms = self.losses[:end].copy(), self.arms[:end].copy()
        for s, (arm, loss) in changes.items():
            arms[s], losses[s, arm] = arm, loss
        run = ControlledRun(self.learner, self.game)
        return run, run.advance(losses, FORCING_DRAWS[arms, None])[:, :, 0]

    def play_after(self, changes: dict[int, tuple[int, float]]) -> np.ndarray:
        """Returns the probabilities of the first round after the changed rounds' feedback has arrived."""
        return self.replay(changes)[0].step(np.full(2, self.neutral), FORCING_DRAWS[0])

    def weight_ratio(self, s: int) -> float | None:
        """Returns the first arm's importance weight in round `s`, divided by the second arm's.

        A small loss on one arm moves the play one way, and on the other arm the other way. The rate and the
        regulariser scale both moves alike, so their ratio is that of the weights. The result is None unless
        the play responds smoothly to a small loss, and to nothing else about that round.
        """
        slopes, unchanged = [], []
        for arm in (0, 1):
            step = STEP * self.plays[s][arm] * (-1 if self.neutral == 1 else 1)
            plays = np.array(
                [self.play_after({s: (arm, self.neutral + part * step)}) for part in (0, 0.5, 1)]
            )
            if plays.min() <= 0:
                return None
            none, half, whole = np.log(plays[:, 1 - arm] / plays[:, arm])
            if abs(whole - none) < 1e-10 or abs(whole - 2 * half + none) > 0.03 * abs(whole - none):
                return None
            slopes.append((4 * half - whole - 3 * none) / step)  # exact for a parabola
            unchanged.append(none)
        if abs(sum(unchanged)) > 1e-6 or slopes[0] * slopes[1] <= 0:
            return None
        return slopes[0] / slopes[1]
