"""Thompson sampling for conversions, with a fixed wait. It needs nothing else in advance.

A pull is judged `wait` rounds after it was made. It is a success if it has converted by then, and otherwise
a failure. A conversion that comes sooner is held until then, since counting it early would favour the arms
that were pulled last. So the learner compares the arms' rates within the wait, and each arm may have its own
unknown law of delays. A wait that is short for one arm is unfair to that arm.
"""

from lagbandit.compiled import (
    Coins,
    Conversion,
    Game,
    NotApplicable,
    Play,
    Stamped,
    Table,
    Terms,
    splat,
    validate,
)
from lagbandit.learners.thompson import Thompson


class ConversionThompson(Thompson):
    """Thompson sampling that counts a pull as a failure if it has not converted within `wait` rounds."""

    feedback = "conversions"
    threshold_parameter = "wait"

    def __init__(self, arms: int, rng: Coins, wait: int = 100) -> None:
        super().__init__(arms, rng)
        self.wait = validate.count("learner.wait", wait, 0, 2**31)
        self.played, self.rewards = Table(0), Table(0)  # of the rounds that wait, by round modulo wait + 1

    def reserve(self, t: int, rounds: int) -> None:
        rows = min(t + rounds, self.wait) + 1
        self.played, self.rewards = self.played.grown(rows), self.rewards.grown(rows)

    def act(self, t: int) -> Play:
        slot = t % (self.wait + 1)
        if t > self.wait + 1:
            arm, loss = self.played[slot], 1 - self.rewards[slot]
            self.update_posterior(t, Stamped(t - self.wait - 1, arm, loss, splat(1)))
        play = self.sample(t)
        self.played[slot], self.rewards[slot] = self.indices.arm, 0
        return play

    sample, update_posterior = Thompson.act, Thompson.learn

    def learn(self, t: int, feedback: Conversion) -> None:  # type: ignore[override]
        if t - feedback.round <= self.wait:
            self.rewards[feedback.round % (self.wait + 1)] = feedback.reward

    def theorem(self, game: Game) -> Terms:
        raise NotApplicable("No bound is known. Its regret is linear if the wait hides the best arm's lead.")
