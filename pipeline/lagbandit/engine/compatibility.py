"""Decides whether a class is a learner, what it must know in advance, and which worlds it can play in."""

from lagbandit.cell import facts_of
from lagbandit.engine.contract import Contract
from lagbandit.engine.feedback_models import model_of
from lagbandit.errors import InputError
from lagbandit.worlds.kind import WorldKind


def feedback_of(cls: type) -> str:
    """Returns the name of the learner's feedback model."""
    return model_of(cls).name


def knowledge_of(cls: type) -> list[str]:
    """Returns the facts that the learner must know in advance, beyond the number of arms."""
    own = [fact for fact in facts_of(cls) if fact not in ("arms", "rng")]
    return own + [fact for fact in Contract(cls).base_knows if fact not in own]


def check_learner(name: str, cls: object) -> None:
    """Refuses anything but a class with `act`, `learn` and a known feedback model."""
    if not (isinstance(cls, type) and hasattr(cls, "act") and hasattr(cls, "learn")):
        raise InputError(f"Learner '{name}' must be a class with the methods act and learn.")
    model_of(cls)


def check_fit(name: str, cls: type, world: WorldKind) -> None:
    """Refuses a learner that cannot play in this kind of world."""
    if reason := _why_not(cls, world):
        raise InputError(f"Learner '{name}' cannot play in this world: {reason}")


def _why_not(cls: type, world: WorldKind) -> str | None:
    """Returns the reason why the learner cannot play in this kind of world, or None if it can."""
    model, accepts, traits = model_of(cls), Contract(cls).accepts, world.traits
    if "conversions" in traits and not model.reports_only_successes and "conversions" not in accepts:
        return (
            f"it needs {model.name} feedback, and here only successes are ever reported. "
            "Choose a learner for conversions, or losses=iid, which reports every outcome."
        )
    if "unbounded" in traits and "unbounded" not in accepts:
        return "it needs losses in [0, 1], and these are unbounded."
    if "delays_by_arm" in traits and model.act_argument == "delay":
        return "it must be told each delay before it plays, and here the delay depends on the play."
    if "delays_by_arm" in traits and "delay_law" in knowledge_of(cls):
        return "it must be told the one law of the delays, and here the law depends on the play."
    if model.shows_every_loss and not world.has_every_loss:
        return "it must see every arm's loss, and a log holds only that of the arm played."
    return None
