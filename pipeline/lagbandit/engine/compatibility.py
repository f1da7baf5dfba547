"""What a learner's class declares, and which worlds that lets it play in."""

from typing import Any

from lagbandit import validate
from lagbandit.cell import facts_of
from lagbandit.engine.feedback import CHANNELS
from lagbandit.errors import InputError
from lagbandit.worlds.game import Game
from lagbandit.worlds.stochastic import Resampled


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


def check_fit(name: str, cls: type, game: Game) -> None:
    if reason := _obstacle(cls, game):
        raise InputError(f"Learner '{name}' cannot play in this world: {reason}")


def _obstacle(cls: type, game: Game) -> str | None:
    feedback, traits = feedback_of(cls), game.traits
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
    if isinstance(game.setting, Resampled) and feedback == "full":
        return "it must see every arm's loss, and a log holds only that of the arm played."
    return None


def _accepts(cls: type, trait: str) -> bool:
    return trait in getattr(cls, "accepts", ())
