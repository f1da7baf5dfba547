"""The kind of a world: what decides which learners can play in it, and how fast."""

from dataclasses import dataclass
from typing import Self

from lagbandit.worlds.environment import Environment


@dataclass(frozen=True)
class WorldKind:
    traits: frozenset[str]  # from `environment.TRAITS`
    own_losses: bool  # each seed draws its own losses
    one_seed: bool  # seeds cannot share a loop, as they differ in when feedback comes or in what they see
    has_every_loss: bool  # the losses of the arms that were not played exist, for full information
    policy_count: int
    round_nanoseconds: float  # what a round costs each seed, beyond the loop and the learner

    @classmethod
    def of(cls, environment: Environment, arms: int, delay_traits: frozenset[str], own_delays: bool) -> Self:
        """`own_delays` says that each seed draws its own delays."""
        traits = environment.traits | delay_traits
        if (
            environment.sets_delays
        ):  # a failure to convert has no delay, so there it cannot depend on the loss
            traits |= {"delays_by_arm"} if "conversions" in traits else {"delays_by_arm", "delays_by_loss"}
        return cls(
            traits=traits,
            own_losses=environment.own_draws,
            one_seed=environment.one_seed or own_delays or "delays_by_arm" in traits,
            has_every_loss=environment.has_every_loss,
            policy_count=arms if environment.policies is None else environment.policies.shape[1],
            round_nanoseconds=environment.round_nanoseconds,
        )
