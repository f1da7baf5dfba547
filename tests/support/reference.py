"""Every learner again, as slowly and literally as possible. It shares only its random keys with the product.

The function with a learner's name is a generator, which yields the probabilities of each round from the
`History` so far.
"""

from dataclasses import dataclass, field
from itertools import count
from math import ceil, cos, e, exp, inf, log, pi, sin, sqrt

import numpy as np
from scipy.optimize import brentq
from scipy.special import kl_div

from lagbandit.worlds import random_streams


def uniform_number(stream, seed, counter):
    z = (
        int(random_streams.keys(0, 0, stream, range(seed, seed + 1))[0]) + counter * 0x9E3779B97F4A7C15
    ) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return ((z ^ z >> 31) >> 12) / 2**52


@dataclass
class History:
    """A game, and the arms and probabilities played so far. T, K, D, N and d are as usual; L is ln K."""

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
    """Plays a learner and returns its history. `choose(t)`, if given, picks each arm in place of a draw."""
    history = History(np.asarray(losses, float), delays, seed)
    learner = globals()[name](history, **params)
    for t in range(1, history.T + 1):
        p = next(learner)
        u = uniform_number(random_streams.Stream.ARMS, seed, t)
        history.arms.append(choose(t) if choose else int(np.searchsorted(np.cumsum(p), u, side="right")))
        history.probabilities.append(p)
    return history


def softmax(x):
    weights = np.exp(x - x.max())
    return weights / weights.sum()


def ftrl(summed, a, b):
    """Returns the FTRL distribution, by nested root-finding on u = ln x."""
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


def fixed_share(h, alpha=0.0, eta=None):
    eta = eta or sqrt((h.L - h.T * log(1 - alpha)) / (h.K * h.T / 2 + h.D))
    p = np.full(h.K, 1 / h.K)
    for t in count(1):
        yield p
        p = (1 - alpha) * softmax(np.log(p) - eta * h.estimates(h.arriving(t))) + alpha / h.K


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


def delayed_exp3_doubling(h):
    guess, start = h.K * h.T, 1
    for t in count(1):
        while sum(h.d[s] for s in h.arrived(t)) > guess:
            guess, start = 2 * guess, t
        eta = sqrt(h.L / (e * h.K * h.T / 2 + guess))
        yield softmax(-eta * h.estimates(s for s in h.arrived(t) if s >= start))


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
    """Yields each round, the summed count of outstanding rounds, and the rounds skipped so far."""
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
    def index(t, arm):
        losses = received(h, t, arm)
        return 1 - np.mean(losses) + sqrt(2 * log(t) / len(losses)) if losses else inf

    for t in count(1):
        yield highest(h, lambda arm, t=t: index(t, arm))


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


def anonymous(h, regulariser="exp3"):
    d, summed, drawing = h.d_max, np.zeros(h.K), True
    eta = sqrt(d * h.L / (h.K * h.T)) if d else sqrt(2 * h.L / (h.K * h.T))
    heads = {t: uniform_number(random_streams.Stream.LEARNER, h.seed, t) < 1 / (2 * d + 1) for t in h.d}
    for t in count(1):
        if drawing:
            q = (
                softmax(-eta * summed)
                if regulariser == "exp3"
                else ftrl(summed, sqrt(max(h.T // (2 * d + 1), 1) / 2), 0)
            )
        yield q if drawing else np.eye(h.K)[h.arms[-1]]
        drawing = t >= 2 * d + 1 and heads[t] and not any(heads[s] for s in range(t - 2 * d, t))
        if drawing:
            observed = sum(h.loss(s) for r in range(t - d, t + 1) for s in h.arriving(r))
            summed[h.arms[-1]] += observed / (2 * d + 1) / q[h.arms[-1]]


def highest(h, index):
    """Puts all weight on the highest index. Ties go to the arm played least, and then to the lowest."""
    return np.eye(h.K)[max(range(h.K), key=lambda arm: (index(arm), -h.arms.count(arm), -arm))]


def received(h, t, arm):
    return [h.loss(s) for s in h.arrived(t) if h.arms[s - 1] == arm]


def beta_draw(seed, counter, a, b):
    """Marsaglia and Tsang's two gammas, from the normals of Box and Muller. One coin accepts both."""
    for coin in count(1024 * counter, 3):
        u1, u2, u3 = (uniform_number(random_streams.Stream.LEARNER, seed, coin + i) for i in range(3))
        normals = sqrt(-2 * log(1 - u1)) * np.array([cos(2 * pi * (u2 - 0.5)), sin(2 * pi * (u2 - 0.5))])
        d = np.array([a, b]) - 1 / 3
        v = (1 + normals / np.sqrt(9 * d)) ** 3
        if v.min() > 0 and log(u3) < np.sum(normals**2 / 2 + d * (1 - v + np.log(v))):
            return d[0] * v[0] / (d @ v)


def thompson(h):
    def draw(t, arm):
        rounds = [s for s in h.arrived(t) if h.arms[s - 1] == arm]
        ones = sum(uniform_number(random_streams.Stream.LEARNER, h.seed, -s) < h.loss(s) for s in rounds)
        return beta_draw(h.seed, t * h.K + arm, 1 + ones, 1 + len(rounds) - ones)

    for t in count(1):
        yield highest(h, lambda arm, t=t: -draw(t, arm))


def conversion_thompson(h, wait=100):
    def draw(t, arm):
        rounds = [s for s in range(1, t - wait) if h.arms[s - 1] == arm]
        losses = {s: h.loss(s) if h.delays[s - 1] <= wait else 1 for s in rounds}
        ones = sum(uniform_number(random_streams.Stream.LEARNER, h.seed, -s) < losses[s] for s in rounds)
        return beta_draw(h.seed, t * h.K + arm, 1 + ones, 1 + len(rounds) - ones)

    for t in count(1):
        yield highest(h, lambda arm, t=t: -draw(t, arm))


def elimination(h, allow_for_missing=False):
    def interval(arm):
        losses = received(h, len(h.arms) + 1, arm)
        n = h.arms.count(arm) if allow_for_missing else len(losses)
        if not n:
            return -inf, inf
        radius = sqrt(2 * log(h.T) / n)
        return sum(losses) / n - radius, (sum(losses) + n - len(losses)) / n + radius

    active = list(range(h.K))
    while True:
        yield from np.eye(h.K)[active]
        intervals = {arm: interval(arm) for arm in active}
        active = [arm for arm in active if intervals[arm][0] <= min(high for _, high in intervals.values())]


def opse(h):
    return elimination(h, allow_for_missing=True)


def conversion_ucb(h, epsilon=0.1, kl=False):
    cdf = [np.mean(np.asarray(h.delays) <= age) for age in range(h.T)]

    def index(t, arm):
        exposure = sum(cdf[t - 1 - s] for s in range(1, t) if h.arms[s - 1] == arm)
        if not exposure:
            return inf
        rate, level = sum(1 - loss for loss in received(h, t, arm)) / exposure, (1 + epsilon) * log(t)
        if not kl:
            return rate + sqrt(level * h.arms.count(arm) / 2) / exposure
        if rate >= 1 or exposure * kl_div(rate, 1) <= level:
            return 1
        return brentq(lambda q: exposure * kl_div(rate, q) - level, rate, 1, xtol=1e-14)

    for t in count(1):
        yield highest(h, lambda arm, t=t: index(t, arm))


def conversion_klucb(h, epsilon=0.1):
    return conversion_ucb(h, epsilon, kl=True)


def patient(h, alpha=0.5):
    def index(t, arm):
        n, rewards = h.arms.count(arm), sum(1 - loss for loss in received(h, t, arm))
        return rewards / n + sqrt(2 * log(2 * h.K * h.T**3) / n) + 2 * n ** -min(alpha, 0.5)

    yield from np.eye(h.K)
    for t in count(h.K + 1):
        yield highest(h, lambda arm, t=t: index(t, arm))


def odaaf(h, mean_delay=None):
    mean_delay = np.mean(h.delays) if mean_delay is None else mean_delay
    active, sums, before = list(range(h.K)), np.zeros(h.K), 0
    for m in count(1):
        tolerance = 2 ** (1 - m)
        z = max(1, log(h.T * tolerance**2))
        n = next(
            (
                n
                for n in range(1, h.T)
                if sqrt(2 * z / n) + (4 * z / 3 + 3 * m * mean_delay) / n <= tolerance / 2
            ),
            2 * h.T,
        )
        for arm in active:
            for _ in range(n - before):
                yield np.eye(h.K)[arm]
                sums[arm] += sum(h.loss(s) for s in h.arriving(len(h.arms)))
        leader = min(active, key=lambda arm: sums[arm])
        active = [arm for arm in active if sums[arm] - sums[leader] <= n * tolerance]
        yield from [np.eye(h.K)[leader]] * (n - before)
        before = n


def implicit_exploration(h, eta, gamma):
    for t in count(1):
        summed = np.zeros(h.K)
        for s in h.arrived(t):
            summed[h.arms[s - 1]] += h.loss(s) / (h.probabilities[s - 1][h.arms[s - 1]] + gamma[s])
        yield softmax(-eta[t] * summed)


def exp3_ix(h):
    eta = {t: sqrt(h.L / (h.K * t)) for t in h.d}
    return implicit_exploration(h, eta, {t: eta[t] / 2 for t in h.d})


def dada_exp3_ix(h):
    eta = {t: sqrt(3 * h.L / (2 * t * h.K + total)) / 2 for t, total, _ in counters(h, False)}
    return implicit_exploration(h, eta, eta)


def exp4(h, advice=None):
    """`advice(t)` has a row for each policy. On a table, the policies are the arms."""
    advice = advice or (lambda t: np.eye(h.K))
    policies = len(advice(1))
    eta = sqrt(log(policies) / (h.T * min(h.K, policies) / 2 + h.D))
    for t in count(1):
        summed = sum((advice(s) @ h.estimates([s]) for s in h.arrived(t)), np.zeros(policies))
        yield softmax(-eta * summed) @ advice(t)


def histogram(h, warm_up=30, split=False, bins="power", contexts=None):
    contexts = np.zeros((h.T, 0)) if contexts is None else contexts
    for t in count(1):
        if t <= warm_up or not all(received(h, t, arm) for arm in range(h.K)):
            yield np.eye(h.K)[(t - 1) % h.K]
            continue
        per_axis = max(1, ceil((t ** (1 / 6) if bins == "power" else log(t)) - 1e-9))
        places = np.minimum(contexts * per_axis // 1, per_axis - 1)
        near = [s for s in h.arrived(t) if (places[s - 1] == places[t - 1]).all()]
        means = [np.mean([1 - h.loss(s) for s in near if h.arms[s - 1] == arm] or 0) for arm in range(h.K)]
        pi = min(t**-0.25 / (h.K - 1 if split else 1), 1 / h.K)
        yield pi + (1 - h.K * pi) * np.eye(h.K)[np.argmax(means)]


def qpm_d(h):
    taken = [[] for _ in range(h.K)]

    def wanted():
        n = 1 + sum(map(len, taken))
        indices = [1 - np.mean(x) + sqrt(2 * log(n) / len(x)) if x else inf for x in taken]
        return max(range(h.K), key=lambda arm: (indices[arm], -len(taken[arm]), -arm))

    for t in count(1):
        arrived = sorted(h.arrived(t), key=lambda s: s + h.d[s])
        queues = [[h.loss(s) for s in arrived if h.arms[s - 1] == arm] for arm in range(h.K)]
        while len(taken[arm := wanted()]) < len(queues[arm]):
            taken[arm].append(queues[arm][len(taken[arm])])
        yield np.eye(h.K)[arm]
