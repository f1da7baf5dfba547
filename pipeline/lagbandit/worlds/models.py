"""What an option of `losses=` or `delays=` stands for. Each kind of world subclasses one of these.

A model is cheap to make, and says what it is before anything is drawn. The config, the cost estimate and
the workers all ask the model, so a new kind of world needs no change in any of them.
"""

import numpy as np

from lagbandit.cell import Problem
from lagbandit.worlds.delay_laws import ArmLaws, Law
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.in_flight import InFlight


class Model:
    arms: int | None = None  # K, if the model sets it
    rounds: int | None = None  # T, where the user gives none
    is_random = False  # whether another instance or root seed draws other numbers
    arms_advice = "The numbers of arms must agree."  # for a user whose K is not `arms`

    def check_horizon(self, horizon: int) -> None:
        """Raises InputError if the model cannot give this many rounds."""


class LossModel(Model):
    sets_delays = False  # whether each loss comes with its delay, in place of `delays=`
    depends_on_delays = False  # whether the losses are made from facts of the delays, such as d_max

    def environment(self, problem: Problem) -> Environment:
        """Returns the losses of this problem. It must be quick, so a table is drawn only when it is read."""
        raise NotImplementedError

    def in_flight(self, problem: Problem) -> InFlight | None:
        """Estimates the feedback that is outstanding, if the model sets the delays and can tell."""
        return None


class DelayModel(Model):
    def draw(self, problem: Problem, *seed: int) -> np.ndarray | ArmLaws:
        """Returns T delays, T x K delays, or a law for each arm: the instance's, or else this seed's own."""
        raise NotImplementedError

    def law(self) -> Law | None:
        """Returns the law from which every delay is drawn independently, if there is one."""
        return None

    def traits(self, problem: Problem) -> frozenset[str]:
        """Returns those of `environment.TRAITS` that the delays have, as far as is known without a draw."""
        return frozenset()

    def in_flight(self, problem: Problem) -> InFlight:
        """Estimates the feedback that is outstanding, for an estimate of memory."""
        raise NotImplementedError
