"""The contract of a world that is written in Python. docs/reference/plugins.md teaches it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Rounds(NamedTuple):
    """The next n rounds of a world, for any n of at least 1."""

    losses: ArrayLike  # n x K
    means: ArrayLike | None = None  # n x K, or K: the expected losses, which regret is then measured with
    contexts: ArrayLike | None = None  # n x `context_size`, in [0, 1]; with `policies`, n whole numbers
    delays: ArrayLike | None = None  # n, or n x K; only with `sets_delays`


class World:
    """Each seed has an instance of its own. `__init__` may name `arms`, `horizon` and the seed's `rng`."""

    measure = "best_arm"  # or "pseudo", "best_policy" or "best_per_round"
    reactive = False  # whether `rounds` is shown the plays
    unbounded = False  # whether losses may leave [0, 1]
    sets_delays = False  # whether `Rounds.delays` takes the place of `delays=`
    context_size = 0
    policies: ArrayLike | None = None  # for each policy and context, an arm or K probabilities

    def rounds(self, t: int, played: np.ndarray | None) -> Rounds:
        """Round t and any number after it. A reactive world sees the arms `played` since its last call."""
        raise NotImplementedError("a world needs the method rounds(t, played)")
