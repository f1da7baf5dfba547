"""A game made of phases, each with constant losses and one rule for its delays.

This is the form in which the search builds games. It can move their numbers, scale them to another size, and
write them as the recipes of `losses=phases` and `delays=phases`.
"""

from collections.abc import Callable, Iterable, Iterator
from math import ceil, exp
from typing import NamedTuple

from lagbandit.worlds import recipes

LOSS_DECIMALS = 3


class DelayRule(NamedTuple):
    """A fixed delay of `size` rounds, or feedback released every `size` rounds."""

    size: int = 0
    batched: bool = False

    def scaled(self, factor: float, horizon: int) -> "DelayRule":
        """Returns the rule with its size times `factor`, from 1 to the horizon. No delay stays none."""
        return DelayRule(min(max(round(self.size * factor), 1), horizon), self.batched) if self.size else self

    def __str__(self) -> str:
        return f"batch {self.size}" if self.batched else str(self.size)


NO_DELAY = DelayRule()


class Phase(NamedTuple):
    """Some rounds with the same losses and the same rule for their delays."""

    rounds: int
    losses: tuple[float, ...]  # the last holds for all the remaining arms
    delay: DelayRule = NO_DELAY


class Cycle(NamedTuple):
    """Phases that take turns for about `rounds` rounds. A lone phase lasts for all of them."""

    rounds: int
    phases: tuple[Phase, ...]

    @property
    def period(self) -> int:
        return sum(phase.rounds for phase in self.phases)


PhasedGame = tuple[Cycle, ...]  # the cycles are played one after another


def constant_cycle(rounds: float, losses: tuple[float, ...], delay: DelayRule = NO_DELAY) -> Cycle:
    """Returns a cycle of one phase."""
    count = max(round(rounds), 1)
    return Cycle(count, (Phase(count, losses, delay),))


def phases_of(cycles: PhasedGame) -> list[Phase]:
    return [phase for cycle in cycles for phase in cycle.phases]


def map_phases(cycles: PhasedGame, change: Callable[[Phase], Phase]) -> PhasedGame:
    """Returns the game with `change` applied to each phase."""
    return tuple(Cycle(cycle.rounds, tuple(map(change, cycle.phases))) for cycle in cycles)


def with_delay(cycles: PhasedGame, delay: DelayRule) -> PhasedGame:
    """Returns the game with this rule for the delays of every phase."""
    return map_phases(cycles, lambda phase: phase._replace(delay=delay))


def padded(losses: tuple[float, ...], count: int, fill: float) -> tuple[float, ...]:
    """Returns the losses, extended with `fill` to at least `count` arms."""
    return losses + (fill,) * (count - len(losses))


def with_bad_arms(cycles: PhasedGame) -> PhasedGame:
    """Returns the game in which any further arms have the largest loss of each phase."""

    def extended(phase: Phase) -> Phase:
        worst = max(phase.losses)
        return phase if phase.losses[-1] == worst else phase._replace(losses=(*phase.losses, worst))

    return map_phases(cycles, extended)


def fit_to_horizon(given: Iterable[Cycle], horizon: int) -> PhasedGame:
    """Returns the cycles rounded to whole periods, with the last one cut or extended to the horizon."""
    cycles, left, wanted = [], horizon, list(given)
    for number, cycle in enumerate(wanted, 1):
        period = cycle.period if len(cycle.phases) > 1 else 1
        rounds = left if number == len(wanted) else min(left, period * max(round(cycle.rounds / period), 1))
        if rounds:
            first, *others = cycle.phases
            lone = not others or first.rounds >= rounds
            cycles.append(
                constant_cycle(rounds, first.losses, first.delay) if lone else Cycle(rounds, cycle.phases)
            )
        left -= rounds
    return tuple(cycles)


def moved(cycles: PhasedGame, steps: Iterator[float], move_losses: bool, move_delays: bool) -> PhasedGame:
    """Returns the game with each of its numbers moved by the next of `steps`, where 1 is a long step.

    Equal delays move together, and no delay stays none, so that a theorem's assumption stays true.
    """
    horizon = sum(cycle.rounds for cycle in cycles)
    delays = dict.fromkeys(phase.delay for phase in phases_of(cycles) if move_delays and phase.delay.size)
    moved_delays = {delay: delay.scaled(_factor(next(steps)), horizon) for delay in delays}

    def phase_moved(phase: Phase, period_factor: float | None) -> Phase:
        rounds = phase.rounds
        if period_factor is not None:
            rounds = round(rounds * period_factor * _factor(next(steps) / 4))
        step_scale = 0.3 * max(max(phase.losses) - min(phase.losses), 0.15)
        levels = (min(max(x + step_scale * next(steps), 0.0), 1.0) for x in phase.losses)
        new = tuple(round(x, LOSS_DECIMALS) for x in levels) if move_losses else phase.losses
        return Phase(min(max(rounds, 1), horizon), new, moved_delays.get(phase.delay, phase.delay))

    patterns = []
    for cycle in cycles:
        period_factor = _factor(next(steps)) if len(cycle.phases) > 1 else None
        patterns.append(tuple(phase_moved(phase, period_factor) for phase in cycle.phases))
    shares = [cycle.rounds * (_factor(next(steps)) if len(cycles) > 1 else 1) for cycle in cycles]
    lengths = (max(round(horizon * share / sum(shares)), 1) for share in shares)
    return fit_to_horizon(map(Cycle, lengths, patterns), horizon)


def _factor(step: float) -> float:
    return exp(0.6 * min(max(step, -50), 50))


def resized(
    cycles: PhasedGame,
    horizon: int,
    growth: float,
    period_power: float,
    short_cycle_power: float,
    gap_power: float,
) -> PhasedGame:
    """Returns the game for a T or K that is `growth` times as large.

    Its numbers grow by powers of `growth`. Phases and delays grow by `period_power`, and the gaps between
    losses by `gap_power`. The longest cycle has the power 1, and the others `short_cycle_power`.
    """
    longest = max(cycle.rounds for cycle in cycles)

    def phase_resized(phase: Phase) -> Phase:
        top = max(phase.losses)
        levels = (round(max(top - (top - x) * growth**gap_power, 0.0), LOSS_DECIMALS) for x in phase.losses)
        rounds = max(round(phase.rounds * growth**period_power), 1)
        return Phase(rounds, tuple(levels), phase.delay.scaled(growth**period_power, horizon))

    shares = [
        cycle.rounds * growth ** (1 if cycle.rounds == longest else short_cycle_power) for cycle in cycles
    ]
    lengths = (max(round(horizon * share / sum(shares)), 1) for share in shares)
    patterns = (cycle.phases for cycle in map_phases(cycles, phase_resized))
    return fit_to_horizon(map(Cycle, lengths, patterns), horizon)


def recipe(cycles: PhasedGame, group: str) -> str:
    """Returns the game's losses or delays as the recipe that `losses=phases` or `delays=phases` reads."""

    def content(phase: Phase) -> str:
        return ",".join(f"{x:g}" for x in phase.losses) if group == "losses" else str(phase.delay)

    written = []
    for cycle in cycles:
        phases = tuple(recipes.RecipePhase(phase.rounds, content(phase)) for phase in cycle.phases)
        if len({phase.content for phase in phases}) == 1:
            phases = (recipes.RecipePhase(cycle.rounds, phases[0].content),)
        written.append(
            recipes.RecipeCycle(ceil(cycle.rounds / sum(phase.rounds for phase in phases)), phases)
        )
    return recipes.written(written)
