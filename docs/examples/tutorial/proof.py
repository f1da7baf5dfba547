from math import e, log, sqrt

from lagbandit.compiled import ExponentialWeights, Game, Lanes, Learner, Play, Stamped, maximum, minimum


class Uncapped(Learner):
    """Delayed Exp3 with no cap on its rate."""

    def __init__(self, arms: int, horizon: int, total_delay: int) -> None:
        self.eta = sqrt(log(arms) / (e * arms * horizon / 2 + total_delay))
        self.weights = ExponentialWeights(arms, self.eta)
        self.drift, self.linear, self.square, self.growth = Lanes(), Lanes(), Lanes(), Lanes(1)

    def act(self, t: int) -> Play:
        return self.weights.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        weights, total = self.weights.play()
        p, q = feedback.probability, weights[feedback.arm] / total  # when played, and now
        estimate = feedback.loss / p
        self.drift += (p - q) * estimate
        self.linear += q * estimate
        self.square += q * estimate * estimate
        self.growth = maximum(self.growth, q / p)
        self.weights.charge(feedback.arm, estimate)

    def record(self) -> dict[str, float]:
        best = self.weights.summed[0]
        for arm in range(len(self.weights.summed)):
            best = minimum(best, self.weights.summed[arm])
        return {
            "drift": self.drift,
            "excess": self.linear - best,
            "square": self.square,
            "growth": self.growth,
        }

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}

    def theorem(self, game: Game) -> float:
        return 2 * log(game.arms) / self.eta
