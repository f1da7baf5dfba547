"""Uniform play, as a baseline. A bound that uniform play also meets says little about a learner."""

from lagbandit.compiled import Game, Learner, NotApplicable, Play, Stamped, Table, Terms


class Uniform(Learner):
    """Plays every arm with probability 1/K, and learns nothing."""

    accepts = ("unbounded", "conversions")
    cost = 0.5

    def __init__(self, arms: int) -> None:
        self.weights = Table(arms, 1.0)

    def act(self, t: int) -> Play:
        return self.weights, len(self.weights)

    def learn(self, t: int, feedback: Stamped) -> None:
        pass

    def theorem(self, game: Game) -> Terms:
        raise NotApplicable("Uniform play has linear regret.")

    sharp = theorem
