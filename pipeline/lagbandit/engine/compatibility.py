"""What a learner's class declares, and which worlds that lets it play in."""

from typing import Any

from lagbandit import validate
from lagbandit.cell import facts_of
from lagbandit.engine.feedback import CHANNELS
from lagbandit.errors import InputError
from lagbandit.worlds.kind import WorldKind


def feedback_of(cls: type) -> str:
    return validate.choice("feedback model", getattr(cls, "feedback", "timestamped"), CHANNELS)


def knowledge_of(cls: type) -> list[str]:
    """The facts that the learner must know in advance, beyond the number of arms."""
    own = [fact for fact in facts_of(cls) if fact not in ("arms", "rng")]
    return own + [fact for fact in getattr(cls, "base_knows", ()) if fact not in own]


def check_learner(name: str, cls: Any) -> None:
    if not (isinstance(cls, type) and hasattr(cls, "act") and hasattr(cls, "learn")):
        raise InputError(f"Learner '{name}' must be a class with the methods act and learn.")
    feedback_of(cls)


def check_fit(name: str, cls: type, world: WorldKind) -> None:
    if reason := _obstacle(cls, world):
        raise InputError(f"Learner '{name}' cannot play in this world: {reason}")


def runs_one_seed(cls: type, world: WorldKind) -> bool:
    """Whether the world, the feedback model or the learner's class keeps seeds from sharing a loop."""
    if feedback_of(cls) == "full" and world.own_losses:  # the seeds in a loop share one vector of losses
        return True
    return world.one_seed or CHANNELS[feedback_of(cls)].one_seed or getattr(cls, "one_seed", False)


def _obstacle(cls: type, world: WorldKind) -> str | None:
    feedback, traits = feedback_of(cls), world.traits
    if "conversions" in traits and feedback != "conversions" and not _accepts(cls, "conversions"):
        return (
            f"it needs {feedback} feedback, and here only successes are ever reported. "
            "Choose a learner for conversions, or losses=iid, which reports every outcome."
        )
    if "unbounded" in traits and not _accepts(cls, "unbounded"):
        return "it needs losses in [0, 1], and these are unbounded."
    if "delays_by_arm" in traits and feedback == "announced":
        return "it must be told each delay before it plays, and here the delay depends on the play."
    if "delays_by_arm" in traits and "delay_law" in knowledge_of(cls):
        return "it must be told the one law of the delays, and here the law depends on the play."
    if feedback == "full" and not world.has_every_loss:
        return "it must see every arm's loss, and a log holds only that of the arm played."
    return None


def _accepts(cls: type, trait: str) -> bool:
    return trait in getattr(cls, "accepts", ())
