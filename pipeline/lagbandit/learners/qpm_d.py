"""QPM-D (Joulani, Gyorgy and Szepesvari 2013), a reduction from delays to no delay for independent losses.

Each arm's losses wait in a queue. The base lives in its own time: whenever the arm that it wants has a loss
waiting, it is given that loss and chooses again. Otherwise that arm is played. A random base draws once for
each loss that it is given, and not once a round. The default base is UCB1.
"""

from lagbandit.compiled import Game, Guarantee, Play, Stamped, Terms
from lagbandit.engine.loop import TOLERANCE
from lagbandit.engine.wrappers import Base, Wrapper
from lagbandit.errors import InputError
from lagbandit.learners.delayed_ucb import DelayedUcb
from lagbandit.learners.parts.choosing import Choice
from lagbandit.learners.parts.gaps import cost_of_waiting, logarithmic
from lagbandit.learners.parts.queues import Queues
from lagbandit.learners.parts.undelayed import BANDIT, NO_DELAY, undelayed, undelayed_bound


class QpmD(Wrapper):
    """Lets any base play as if there were no delay, by queueing each arm's losses until it asks."""

    base_class, hides, one_seed = DelayedUcb, tuple(NO_DELAY), True
    draws_for_base = True

    def __init__(self, arms: int, base: Base) -> None:
        self.source, self.base, self.coins = base, undelayed(base), base.coins()
        self.queues, self.choice = Queues(arms), Choice(arms)
        self.wanted, self.probability = 0, 1.0

    @classmethod
    def feedback_for(cls, base_feedback: str) -> str:
        if base_feedback not in BANDIT:
            raise InputError(
                f"qpm_d queues the losses of single arms, and its base needs {base_feedback} feedback."
            )
        return "timestamped"

    def reserve(self, t: int, rounds: int) -> None:
        unused = t + rounds - self.base.t  # at most this many plays have not reached the base
        self.queues.reserve(unused + 1)
        self.base.reserve(unused)

    def act(self, t: int) -> Play:
        if t == 1:
            self.ask_base()
        while self.queues.holds(self.wanted):
            self.base.learn(Stamped(t, float(self.wanted), self.queues.pop(self.wanted), self.probability))
            self.ask_base()
        return self.choice.play(self.wanted)

    def ask_base(self) -> None:
        weights, stated = self.base.act(0)
        total = least = 0.0
        for i in range(len(weights)):
            total, least = total + weights[i], min(least, weights[i])
        if len(weights) != len(self.choice.weights) or least < 0 or not abs(total / stated - 1) <= TOLERANCE:
            raise InputError("The base of qpm_d must give K probabilities that are at least 0 and sum to 1.")
        target, arm, below = self.coins.uniform(self.base.t) * total, 0, weights[0]
        while below <= target:
            arm += 1
            below += weights[arm]
        self.wanted, self.probability = arm, weights[arm] / total

    def learn(self, t: int, feedback: Stamped) -> None:
        self.queues.push(int(feedback.arm), feedback.loss)

    def theorem(self, game: Game) -> Guarantee:
        """The paper's Theorem 6: the base's bound with no delay, and the cost of the pulls outstanding."""
        waiting, said = cost_of_waiting(game), undelayed_bound(self.source, game, game.horizon)
        terms = said.bound if isinstance(said.bound, Terms) else Terms(other=said.bound)
        orders = logarithmic(game) if "ln(T)" in said.orders else ()
        terms = terms._replace(delay=terms.delay + waiting)
        return Guarantee(terms, said.measure, covers=("delays_by_arm",), orders=orders)

    def tuning(self) -> dict[str, float]:
        return self.source.told(**NO_DELAY).tuning()
