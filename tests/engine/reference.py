"""Every learner again, as slowly and literally as possible. It shares only its random keys with the product.

Each function is a generator: it yields the probabilities of round t, given the `History` so far.
"""

from dataclasses import dataclass, field
from itertools import count
from math import e, exp, inf, log, sqrt

import numpy as np
from scipy.optimize import brentq

from lagbandit import streams


def uniform_number(stream, seed, counter):
    z = (int(streams.keys(0, 0, stream, range(seed, seed + 1))[0]) + counter * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return ((z ^ z >> 31) >> 12) / 2**52


@dataclass
class History:
    losses: np.ndarray
    delays: list
    seed: int = 0
    arms: list = field(default_factory=list)
    probabilities: list = field(default_factory=list)

    def __post_init__(self):
        self.T, self.K = self.losses.shape
        self.L = log(self.K)
        self.d = {t: min(int(delay), self.T - t) for t, delay in enumerate(self.delays, 1)}
        self.D, self.d_max = sum(self.d.values()), max(self.d.values())
        self.N = max(sum(t <= s + self.d[s] < t + self.d[t] for s in self.d) for t in self.d)

    def arrived(self, t):
        return [s for s in range(1, t) if s + self.d[s] < t]

    def arriving(self, t):
        return [s for s in range(1, t + 1) if s + self.d[s] == t]

    def outstanding(self, t):
        return [s for s in range(1, t) if s + self.d[s] >= t]

    def loss(self, s):
        return self.losses[s - 1, self.arms[s - 1]]

    def estimates(self, rounds):
        summed = np.zeros(self.K)
        for s in rounds:
            summed[self.arms[s - 1]] += self.loss(s) / self.probabilities[s - 1][self.arms[s - 1]]
        return summed


def run(name, losses, delays, seed=0, choose=None, **params):
    history = History(np.asarray(losses, float), delays, seed)
    learner = globals()[name](history, **params)
    for t in range(1, history.T + 1):
        p = next(learner)
        u = uniform_number(streams.Stream.ARMS, seed, t)
        history.arms.append(choose(t) if choose else int(np.searchsorted(np.cumsum(p), u, side="right")))
        history.probabilities.append(p)
    return history


def softmax(x):
    weights = np.exp(x - x.max())
    return weights / weights.sum()


def ftrl(summed, a, b):
    """By nested root-finding on u = ln x."""
    gaps = summed - summed.min()

    def g(u):
        return -a * exp(-u / 2) + b * u

    def x(mu):
        return np.exp([brentq(lambda u, c=mu - gap: g(u) - c, -100, 1, xtol=1e-14) for gap in gaps])

    return x(brentq(lambda mu: x(mu).sum() - 1, g(-log(len(gaps)) - 0.01), g(0.01), xtol=1e-14, rtol=1e-15))


def constant_rate(h, eta, beta=inf):
    for t in count(1):
        yield softmax(-eta * h.estimates(s for s in h.arrived(t) if h.d[s] <= beta))


def uniform(h):
    return constant_rate(h, 0)


def exp3(h):
    return constant_rate(h, sqrt(2 * h.L / (h.K * h.T)))


def exp3_second_order(h):
    return constant_rate(h, sqrt(2 * h.L / max((h.losses**2).sum(), 1)))


def delayed_exp3(h, eta=None, cap="span"):
    eta = eta or sqrt(h.L / (e * h.K * h.T / 2 + h.D))
    inverse_cap = {"span": 2 * e * h.N, "max_delay": 4 * e * h.d_max, "none": 0}[cap]
    return constant_rate(h, 1 / max(1 / eta, inverse_cap))


def skipper(h, beta=None, eta=inf):
    beta = beta or sqrt(((e * h.K * h.T / 2 + h.D) / (4 * e) + h.D) / (4 * e * h.L))
    return constant_rate(h, min(eta, 1 / (4 * e * beta)), beta)


def fixed_delay_exp3(h):
    d = h.d_max
    a, c = h.K * e * (d + 1) * h.L, h.T * (1 / (2 * (1 - 1 / e) * (d + 1)) + 3 / (h.K * e))
    return constant_rate(h, min(1, sqrt(a / c)) / (h.K * e * (d + 1)))


def skipper_doubling(h):
    m, start = 1, 1
    for t in count(1):
        while True:
            beta = sqrt(2**m) / (4 * e * h.L)
            delays = [h.d[s] for s in range(start, t + 1)]
            skipped, kept = sum(d > beta for d in delays), sum(d for d in delays if d <= beta)
            if max(skipped**2, (e * h.K * len(delays) / 2 + kept) * h.L) <= 2**m:
                break
            m, start = m + 1, t
        usable = (s for s in h.arrived(t) if s >= start and h.d[s] <= beta)
        yield softmax(-h.L / sqrt(2**m) * h.estimates(usable))


def counters(h, skipping):
    """For each round, the summed count of outstanding rounds, and the rounds skipped so far."""
    total, skipped = 0, set()
    for t in range(1, h.T + 1):
        active = set(h.outstanding(t)) - skipped
        total += len(active)
        skipped |= {s for s in active if skipping and t - s > sqrt(total / h.L)}
        yield t, total, skipped


def dada_exp3(h, skipping=False):
    for t, total, skipped in counters(h, skipping):
        yield softmax(-sqrt(h.L / (t * h.K + total)) * h.estimates(set(h.arrived(t)) - skipped))


def dada_exp3_skipping(h):
    return dada_exp3(h, True)


def zimmert_seldin(h, skipping=False):
    for t, total, _ in counters(h, skipping):
        yield ftrl(h.estimates(h.arrived(t)), sqrt(t), sqrt((1 if skipping else 2) * total / h.L))


def zimmert_seldin_skipping(h):
    return zimmert_seldin(h, True)


def bold(h):
    copy_of = {}
    for t in count(1):
        busy = {copy_of[s] for s in h.outstanding(t)}
        copy = next(i for i in count() if i not in busy)
        earlier = [s for s in copy_of if copy_of[s] == copy]
        copy_of[t] = copy
        yield softmax(-sqrt(h.L / ((len(earlier) + 1) * h.K)) * h.estimates(earlier))


def delayed_hedge(h):
    for t in count(1):
        summed = h.losses[[s - 1 for s in h.arrived(t)]].sum(axis=0)
        yield softmax(-sqrt(h.L / (h.T / 8 + h.D / 4)) * summed)


def delayed_ucb(h):
    def rank(t, arm):
        rewards = [1 - h.loss(s) for s in h.arrived(t) if h.arms[s - 1] == arm]
        index = np.mean(rewards) + sqrt(2 * log(t) / len(rewards)) if rewards else inf
        return index, -h.arms.count(arm), -arm

    for t in count(1):
        yield np.eye(h.K)[max(range(h.K), key=lambda arm, t=t: rank(t, arm))]


def dexp3(h):
    d = max(h.d_max, 1)
    eta, delta2 = sqrt((1 + h.L) / (d * h.K * (h.T + h.D))), 1 / (h.T + h.D)
    delta1, p = 1 / (2 * eta * d) - delta2 / eta, np.full(h.K, 1 / h.K)
    for t in count(1):
        yield (played := p)
        for arm, loss in sorted((h.arms[s - 1], h.loss(s)) for s in h.arriving(t)):
            w = p.copy()
            w[arm] *= exp(-eta * min(delta1, loss / played[arm]))
            w = np.maximum(w / w.sum(), delta2 / h.K)
            p = w / w.sum()


def anonymous(h, base="exp3"):
    d, summed, drawing = h.d_max, np.zeros(h.K), True
    eta = sqrt(d * h.L / (h.K * h.T)) if d else sqrt(2 * h.L / (h.K * h.T))
    heads = {t: uniform_number(streams.Stream.LEARNER, h.seed, t) < 1 / (2 * d + 1) for t in h.d}
    for t in count(1):
        if drawing:
            q = (
                softmax(-eta * summed)
                if base == "exp3"
                else ftrl(summed, sqrt(max(h.T // (2 * d + 1), 1) / 2), 0)
            )
        yield q if drawing else np.eye(h.K)[h.arms[-1]]
        drawing = t >= 2 * d + 1 and heads[t] and not any(heads[s] for s in range(t - 2 * d, t))
        if drawing:
            observed = sum(h.loss(s) for r in range(t - d, t + 1) for s in h.arriving(r))
            summed[h.arms[-1]] += observed / (2 * d + 1) / q[h.arms[-1]]
