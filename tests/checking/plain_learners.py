"""Plain learners for `check`: sound ones of many designs, and the same with one bug planted."""

from math import e, log, sqrt
from typing import ClassVar

import numpy as np


def softmax(x):
    weights = np.exp(x - x.max())
    return weights / weights.sum()


class Exp3:
    def __init__(self, arms, horizon, total_delay, eta: float | None = None):
        self.eta = eta or sqrt(log(arms) / (arms * horizon / 2 + total_delay))
        self.summed = np.zeros(arms)

    def act(self, t):
        self.p = softmax(-self.eta * self.summed)
        return self.p

    def learn(self, t, feedback):
        self.summed[feedback.arm] += self.estimate(feedback)

    def estimate(self, feedback):
        return feedback.loss / feedback.probability


class Tsallis(Exp3):
    def act(self, t):
        gaps, x = (self.summed - self.summed.min()) / sqrt(t), 1.0
        while (excess := ((gaps + x) ** -2).sum() - 1) > 1e-10:
            x += excess / (2 * ((gaps + x) ** -3).sum())
        self.p = (gaps + x) ** -2
        return self.p


class Gains(Exp3):
    """The Exp3 of 2002: estimates of gains, and explicit exploration."""

    def act(self, t):
        gamma = min(0.5, len(self.summed) * self.eta)
        self.p = (1 - gamma) * softmax(-self.eta * self.summed) + gamma / len(self.summed)
        return self.p

    def estimate(self, feedback):
        return super().estimate(feedback._replace(loss=feedback.loss - 1))


class Centred(Gains):
    def estimate(self, feedback):
        return (feedback.loss - 0.5) / feedback.probability


class Floored(Exp3):
    def act(self, t):
        self.p = np.maximum(softmax(-self.eta * self.summed), 1e-3)
        return self.p / self.p.sum()


class Exploring(Exp3):
    """Its exploration shrinks, so the floor under its probabilities moves."""

    def act(self, t):
        floor = 0.5 / len(self.summed) / t
        self.p = (1 - len(self.summed) * floor) * softmax(-self.eta * self.summed) + floor
        return self.p


class Implicit(Exp3):
    def act(self, t):
        self.eta = sqrt(log(len(self.summed)) / (t * len(self.summed)))
        return super().act(t)

    def estimate(self, feedback):
        return feedback.loss / (feedback.probability + self.eta / 2)

    def estimates(self):
        return self.summed


class SelfTuned(Exp3):
    """Its rate follows its own estimates."""

    def act(self, t):
        self.eta = sqrt(log(len(self.summed)) / (1 + self.summed.sum()))
        return super().act(t)


class Guarded(Exp3):
    def estimate(self, feedback):
        return feedback.loss / max(feedback.probability, 1e-8)


class SinglePrecision(Exp3):
    def act(self, t):
        return softmax((-self.eta * (self.summed - self.summed.min())).astype(np.float32))


class Impatient(Exp3):
    def learn(self, t, feedback):
        if t - feedback.round <= 1:
            super().learn(t, feedback)


class Means:
    def __init__(self, arms):
        self.summed, self.count = np.zeros(arms), np.full(arms, 1e-9)

    def act(self, t):
        return softmax(-5 * self.summed / self.count)

    def learn(self, t, feedback):
        self.summed[feedback.arm] += feedback.loss
        self.count[feedback.arm] += 1


class Ucb(Means):
    def act(self, t):
        return int(np.argmin(self.summed / self.count - np.sqrt(2 * log(t + 1) / self.count)))


class Thompson(Means):
    def __init__(self, arms, rng):
        super().__init__(arms)
        self.rng = rng

    def act(self, t):
        return int(self.rng.beta(1 + self.summed, 1 + self.count - self.summed).argmin())


class Elimination(Means):
    chosen = None

    def act(self, t):
        means, radius = self.summed / self.count, np.sqrt(2 * log(t + 1000) / self.count)
        if self.chosen is None and (means - radius).max() > (means + radius).min():
            self.chosen = int(means.argmin())
        return t % len(means) if self.chosen is None else self.chosen


class Hedge(Exp3):
    feedback = "full"

    def learn(self, t, feedback):
        self.summed += feedback.losses


class Unstamped(Exp3):
    feedback = "unstamped"

    def learn(self, t, feedback):
        self.summed[feedback.arm] += feedback.loss / max(self.p[feedback.arm], 0.01)


class Doubling(Exp3):
    feedback = "announced"

    def __init__(self, arms):
        self.summed, self.start, self.restarts, self.eta = np.zeros(arms), 1, 0, 0.5

    def act(self, t, delay):
        if t == 2 * self.start:
            self.restarts, self.eta = self.restarts + 1, self.eta / sqrt(2)
            self.restart(t)
        return super().act(t)

    def restart(self, t):
        self.start, self.summed = t, 0 * self.summed

    def learn(self, t, feedback):
        if feedback.round >= self.start:
            super().learn(t, feedback)


class DelayedExp3(Exp3):
    """The built-in learner of that name, with its theorem and its estimates shown."""

    def __init__(self, arms, horizon, total_delay, stability_span):
        self.tuned = sqrt(log(arms) / (e * arms * horizon / 2 + total_delay))
        cap = 1 / (2 * e * stability_span) if stability_span else np.inf
        super().__init__(arms, horizon, total_delay, min(self.tuned, cap))

    def theorem(self, game):
        return log(game.arms) / self.eta + self.tuned * (e * game.arms * game.horizon / 2 + game.total_delay)

    def estimates(self):
        return self.summed


SOUND = [
    *(Exp3, Tsallis, Gains, Centred, Floored, Exploring, Implicit, SelfTuned, Guarded, SinglePrecision),
    *(Impatient, Means, Ucb, Thompson, Elimination, Hedge, Unstamped, Doubling, DelayedExp3),
]


# Each bug below is mixed into a base learner by `planted`.
def planted(bug, base):
    return type(bug.__name__ + base.__name__, (bug, base), {})


class AtArrival:
    def learn(self, t, feedback):
        super().learn(t, feedback._replace(probability=self.p[feedback.arm]))


class Unweighted:
    def learn(self, t, feedback):
        super().learn(t, feedback._replace(probability=1.0))


class Clipped:
    def estimate(self, feedback):
        return np.clip(super().estimate(feedback), -10, 10)


class ClippedHigh:
    def estimate(self, feedback):
        return min(super().estimate(feedback), 500)


class ClippedWeight:
    def learn(self, t, feedback):
        super().learn(t, feedback._replace(probability=max(feedback.probability, 0.05)))


class Squared:
    def learn(self, t, feedback):
        super().learn(t, feedback._replace(probability=max(feedback.probability**2, 1e-30)))


class FirstArrival:
    heard = 0

    def learn(self, t, feedback):
        if self.heard < t:
            self.heard = t
            super().learn(t, feedback)


class Buffered:
    """Uses what `choose` keeps of each round's arrivals."""

    arrivals = ()

    def learn(self, t, feedback):
        self.arrivals += (feedback,)

    def act(self, t):
        for feedback in self.choose(self.arrivals):
            super().learn(t - 1, feedback)
        self.arrivals = ()
        return super().act(t)


class LastArrival(Buffered):
    def choose(self, arrivals):
        return arrivals[-1:]


class OneForEachArm(Buffered):
    def choose(self, arrivals):
        return {feedback.arm: feedback for feedback in arrivals}.values()


class Averaged(Buffered):
    def choose(self, arrivals):
        return [feedback._replace(loss=feedback.loss / len(arrivals)) for feedback in arrivals]


class Largest(Buffered):
    def choose(self, arrivals):
        return sorted(arrivals, key=lambda feedback: feedback.loss)[-1:]


class InOrderOnly:
    latest = 0

    def learn(self, t, feedback):
        if feedback.round > self.latest:
            self.latest = feedback.round
            super().learn(t, feedback)


class LastOfFiveIgnored:
    ignored = 4

    def learn(self, t, feedback):
        if feedback.arm != self.ignored:
            super().learn(t, feedback)


class FirstIgnored(LastOfFiveIgnored):
    ignored = 0


class TwelfthIgnored(LastOfFiveIgnored):
    ignored = 11


class FourArms:
    def learn(self, t, feedback):
        super().learn(t, feedback._replace(arm=min(feedback.arm, 3)))


class Ring64:
    """Keeps the probabilities of play time in a ring."""

    size = 64

    def act(self, t, *shown):
        vars(self).setdefault("ring", {})[t % self.size] = play = super().act(t, *shown)
        return play

    def learn(self, t, feedback):
        super().learn(t, feedback._replace(probability=self.ring[feedback.round % self.size][feedback.arm]))


class Ring16(Ring64):
    size = 16


class Ring256(Ring64):
    size = 256


class Ring1024(Ring64):
    size = 1024


class Ring4096(Ring64):
    size = 4096


class KeptSums:
    def restart(self, t):
        self.start = t


class KeptFeedback:
    def learn(self, t, feedback):
        super().learn(t, feedback._replace(round=t))


class SharedSums(Exp3):
    summed: ClassVar = np.zeros(40)

    def __init__(self, arms):
        self.eta, self.summed = 0.02, self.summed[:arms]


class SharedAndCleared(SharedSums):
    def __init__(self, arms):
        super().__init__(arms)
        self.summed[:] = 0


class OwnDice(Exp3):
    def act(self, t):
        return int(np.random.default_rng().choice(len(self.summed), p=super().act(t)))


class Underflow(Exp3):
    def act(self, t):
        weights = np.exp(-0.1 * self.summed)
        return weights / weights.sum()


class Boastful(Exp3):
    def theorem(self, game):
        return 0.3 * sqrt(game.arms * game.horizon + game.total_delay)


class NanInTheSearch(Exp3):
    """Only games of the search have a horizon of 200."""

    def __init__(self, arms, horizon, total_delay):
        super().__init__(arms, horizon, total_delay, np.nan if horizon == 200 and total_delay > 200 else None)


# Each learner, the check that must fail on it, and words of the diagnosis.
FAULTY = [
    *(
        (planted(AtArrival, base), "weights", "at arrival")
        for base in (Exp3, Tsallis, Gains, Implicit, Doubling)
    ),
    *((planted(Unweighted, base), "weights", "does not divide") for base in (Exp3, Tsallis, Gains, Doubling)),
    *((planted(Clipped, base), "weights", "clips") for base in (Exp3, Tsallis, Gains, Doubling)),
    *((planted(ClippedHigh, base), "weights", "clips") for base in (Exp3, Tsallis)),
    *((planted(ClippedWeight, base), "weights", "clips") for base in (Exp3, Tsallis, Gains)),
    (planted(Squared, Exp3), "weights", "biased"),
    *((planted(bug, DelayedExp3), "estimates", "mean estimate") for bug in (AtArrival, Unweighted, Clipped)),
    *(
        (planted(bug, base), "arrivals", "never changes")
        for bug in (FirstArrival, LastArrival)
        for base in (Exp3, Tsallis, Ucb, Thompson, Elimination, Hedge, Unstamped)
    ),
    (planted(OneForEachArm, Exp3), "arrivals", "never changes"),
    (planted(Averaged, Exp3), "arrivals", "averaged"),
    (planted(Largest, Exp3), "arrivals", "added up"),
    *((planted(InOrderOnly, base), "order", "overtaken") for base in (Ucb, Elimination, Hedge)),
    *((planted(LastOfFiveIgnored, base), "arms", "arm 4 ") for base in (Gains, Ucb)),
    (planted(FirstIgnored, Exp3), "arms", "arm 0 "),
    (planted(TwelfthIgnored, Ucb), "arms", "arm 11 "),
    (planted(FourArms, Exp3), "arms", "arm 4 "),
    (planted(Ring64, Gains), "long_delays", "delay of 96, it"),
    (planted(Ring16, Doubling), "long_delays", "delay of 24, it"),
    (planted(Ring256, Doubling), "long_delays", "delay of 384, it"),
    (planted(Ring1024, DelayedExp3), "long_delays", "delay of 1,536, it"),
    (planted(Ring4096, Exp3), "long_delays", "delay of 6,144, it"),
    (planted(KeptSums, Doubling), "restarts", "depends on"),
    (planted(KeptFeedback, Doubling), "restarts", "depends on"),
    (SharedSums, "seeds", "played twice"),
    (SharedAndCleared, "seeds", "beside other seeds"),
    (OwnDice, "seeds", "played twice"),
    (Underflow, "probabilities", "nan"),
    (Boastful, "exact", "above its theorem"),
]
