"""QPM-D (Joulani, Gyorgy and Szepesvari 2013), a reduction from delays to no delay for independent losses.

Each arm's losses wait in a queue. Whenever the arm that the base wants has a loss waiting, the base is given
that loss and chooses again. Otherwise that arm is played. So the base sees a game with no delay. A random
base draws once for each loss that it is given, and not once a round. The default base is UCB1.
"""

from lagbandit.compiled import Base, FeedbackModel, Game, Guarantee, InputError, Play, Stamped, Wrapper
from lagbandit.learners.delayed_ucb import DelayedUcb
from lagbandit.learners.parts.one_arm_plays import OneArm
from lagbandit.learners.parts.queues import Queues
from lagbandit.learners.parts.stochastic_bounds import cost_of_waiting, logarithmic_orders


class QpmD(Wrapper):
    """QPM-D: queues each arm's losses, and feeds them to a base learner as if there were no delay."""

    base_class = DelayedUcb
    one_seed = True
    removes_delay = True
    draws_for_base = True
    assumes_fixed_means = True

    def __init__(self, arms: int, base: Base) -> None:
        self.chosen_base = base.without_delay()
        self.base, self.coins = self.chosen_base.make(), self.chosen_base.coins()
        self.queues, self.choice = Queues(arms), OneArm(arms)
        self.wanted, self.probability = 0, 1.0

    @classmethod
    def feedback_for(cls, base_model: FeedbackModel) -> str:
        if not base_model.bandit:
            raise InputError(
                f"qpm_d queues the losses of single arms, and its base needs {base_model.name} feedback."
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
        """Draws the arm that the base wants next."""
        self.wanted, self.probability = self.base.draw(len(self.choice.weights), self.coins)

    def learn(self, t: int, feedback: Stamped) -> None:
        self.queues.push(int(feedback.arm), feedback.loss)

    def theorem(self, game: Game) -> Guarantee:
        """Returns the paper's Theorem 6: the base's bound with no delay, plus the cost of waiting."""
        waiting, of_base = cost_of_waiting(game), self.chosen_base.guarantee(game, game.horizon)
        orders = logarithmic_orders(game) if "ln(T)" in of_base.orders else ()
        terms = of_base.terms._replace(delay=of_base.terms.delay + waiting)
        return Guarantee(terms, of_base.measure, covers=("delays_by_arm",), orders=orders)

    def tuning(self) -> dict[str, float]:
        return self.chosen_base.tuning()
