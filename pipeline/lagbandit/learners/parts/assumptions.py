"""Lets a bound state its assumptions. Where one fails, the report shows the reason in place of the bound."""

from lagbandit.compiled import NotApplicable


def assume(condition: bool, otherwise: str) -> None:
    """Raises `NotApplicable`, with the reason `otherwise`, unless the condition holds."""
    if not condition:
        raise NotApplicable(otherwise)


def assume_unscaled(scale: float) -> None:
    """Raises `NotApplicable` if the user has scaled the learning rate."""
    assume(scale == 1, "The theorem is about the rate that theory gives, and scale is not 1.")
