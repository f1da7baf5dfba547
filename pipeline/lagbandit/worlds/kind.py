"""The kind of a world: what decides which learners can play in it, and how fast."""

from dataclasses import dataclass
from typing import Self

from lagbandit.worlds.environment import Environment


@dataclass(frozen=True)
class WorldKind:
    traits: frozenset[str]  # from `environment.TRAITS`
    own_losses: bool  # each seed draws its own losses
    own_delays: bool  # each seed draws its own delays
    iid_delays: bool  # the delays are independent draws from one law
    one_seed: bool  # seeds cannot share a loop, as the world itself keeps a state for each
    has_every_loss: bool  # the losses of the arms that were not played exist, for full information
    policy_count: int
    round_nanoseconds: float  # what a round costs each seed, beyond the loop and the learner

    @classmethod
    def of(
        cls, environment: Environment, arms: int, delay_traits: frozenset[str], own_delays: bool, iid: bool
    ) -> Self:
        traits = environment.traits | delay_traits
        if environment.sets_delays:
            # A failure to convert has no delay, so with conversions the delay cannot depend on the loss.
            traits |= {"delays_by_arm"} if "conversions" in traits else {"delays_by_arm", "delays_by_loss"}
        return cls(
            traits=traits,
            own_losses=environment.own_draws,
            own_delays=own_delays,
            iid_delays=iid and "delays_by_arm" not in traits,
            one_seed=environment.one_seed,
            has_every_loss=environment.has_every_loss,
            policy_count=arms if environment.policies is None else environment.policies.shape[1],
            round_nanoseconds=environment.round_nanoseconds,
        )

    @property
    def own_arrivals(self) -> bool:
        """Whether feedback comes in different rounds for different seeds."""
        return self.own_delays or "delays_by_arm" in self.traits
