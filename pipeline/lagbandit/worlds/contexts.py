"""Worlds with contexts."""

from itertools import product

import numpy as np

from lagbandit import limits, validate
from lagbandit.worlds.search_ranges import GAP, searched
from lagbandit.worlds.world import Rounds, World

ROUNDS = 8192  # written at a time


@searched(gap=GAP)
class Policies(World):
    """Contexts take turns, and each has its own best arm. The policies are all maps from contexts to arms."""

    measure = "best_policy"

    def __init__(self, arms: int, contexts: int = 3, gap: float = 0.5) -> None:
        self.contexts = validate.count("losses.contexts", contexts, 1, 64)
        limits.refuse_above(
            limits.POLICY_ENTRIES,
            float(arms) ** min(contexts + 1, 50) * contexts,
            "The size of the policy class, policies x contexts x arms,",
        )
        self.policies = np.array(list(product(range(arms), repeat=self.contexts)))
        half = validate.number("losses.gap", gap, 0, 1) / 2
        self.losses = np.where(
            np.arange(self.contexts)[:, None] % arms == np.arange(arms), 0.5 - half, 0.5 + half
        )

    def rounds(self, t: int, played: np.ndarray | None) -> Rounds:
        contexts = np.arange(t, t + ROUNDS) % self.contexts
        return Rounds(self.losses[contexts], contexts=contexts)


class AryaYang(World):
    """Three arms whose rewards are smooth in a context on the unit square, plus Gaussian noise.

    This is the experiment of Arya and Yang (2020). A loss is 1 - the reward.
    """

    arms, measure, unbounded, context_size = 3, "best_per_round", True, 2

    def __init__(self, rng: np.random.Generator, noise: float = 0.5) -> None:
        self.rng, self.noise = rng, validate.number("losses.noise", noise)

    def rounds(self, t: int, played: np.ndarray | None) -> Rounds:
        contexts = self.rng.random((ROUNDS, 2))
        x, y = contexts.T
        rewards = np.column_stack(
            [0.7 * (x + y), 0.5 * x**0.75 + np.sin(y), 2 * x / (0.5 + (1.5 + y) ** 1.5)]
        )
        return Rounds(1 - rewards - self.rng.normal(0, self.noise, rewards.shape), 1 - rewards, contexts)
