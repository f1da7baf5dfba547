"""A game of phases, in which losses and delays change together. Its numbers can be moved and rescaled."""

from collections.abc import Callable, Iterable, Iterator
from math import ceil, exp
from typing import NamedTuple

from lagbandit.worlds import recipes

PLACES = 3  # of a loss


class Wait(NamedTuple):
    """A fixed delay of `size` rounds, or feedback released every `size` rounds."""

    size: int = 0
    batched: bool = False

    def times(self, factor: float, horizon: int) -> "Wait":
        return Wait(min(max(round(self.size * factor), 1), horizon), self.batched) if self.size else self

    def __str__(self) -> str:
        return f"batch {self.size}" if self.batched else str(self.size)


NO_WAIT = Wait()


class Phase(NamedTuple):
    rounds: int
    losses: tuple[float, ...]  # the last holds for all the remaining arms
    wait: Wait = NO_WAIT


class Cycle(NamedTuple):
    """Phases that take turns for about `rounds` rounds. A lone phase lasts for all of them."""

    rounds: int
    phases: tuple[Phase, ...]

    @property
    def period(self) -> int:
        return sum(phase.rounds for phase in self.phases)


PhasedGame = tuple[Cycle, ...]


def steady(rounds: float, losses: tuple[float, ...], wait: Wait = NO_WAIT) -> Cycle:
    count = max(round(rounds), 1)
    return Cycle(count, (Phase(count, losses, wait),))


def phases_of(design: PhasedGame) -> list[Phase]:
    return [phase for act in design for phase in act.phases]


def changed(design: PhasedGame, change: Callable[[Phase], Phase]) -> PhasedGame:
    return tuple(Cycle(act.rounds, tuple(map(change, act.phases))) for act in design)


def with_bad_arms(design: PhasedGame) -> PhasedGame:
    """The design, where any further arms have the largest loss of each phase."""

    def extended(phase: Phase) -> Phase:
        worst = max(phase.losses)
        return phase if phase.losses[-1] == worst else phase._replace(losses=(*phase.losses, worst))

    return changed(design, extended)


def fitted(acts: Iterable[Cycle], horizon: int) -> PhasedGame:
    """Acts of whole periods, of which the last one runs to the horizon."""
    design, left, wanted = [], horizon, list(acts)
    for number, act in enumerate(wanted, 1):
        period = act.period if len(act.phases) > 1 else 1
        rounds = left if number == len(wanted) else min(left, period * max(round(act.rounds / period), 1))
        if rounds:
            first, *others = act.phases
            lone = not others or first.rounds >= rounds
            design.append(steady(rounds, first.losses, first.wait) if lone else Cycle(rounds, act.phases))
        left -= rounds
    return tuple(design)


def moved(design: PhasedGame, steps: Iterator[float], losses: bool, delays: bool) -> PhasedGame:
    """The design with a step taken for each of its numbers, where 1 is a long step.

    Equal delays move together, and no delay stays none, so that a theorem's assumption stays true.
    """
    horizon = sum(act.rounds for act in design)
    waits = dict.fromkeys(phase.wait for phase in phases_of(design) if delays and phase.wait.size)
    longer = {wait: wait.times(_factor(next(steps)), horizon) for wait in waits}

    def phase_moved(phase: Phase, stretch: float | None) -> Phase:
        rounds = phase.rounds if stretch is None else round(phase.rounds * stretch * _factor(next(steps) / 4))
        reach = 0.3 * max(max(phase.losses) - min(phase.losses), 0.15)
        levels = (min(max(x + reach * next(steps), 0.0), 1.0) for x in phase.losses)
        new = tuple(round(x, PLACES) for x in levels) if losses else phase.losses
        return Phase(min(max(rounds, 1), horizon), new, longer.get(phase.wait, phase.wait))

    acts = []
    for act in design:
        stretch = _factor(next(steps)) if len(act.phases) > 1 else None
        acts.append(tuple(phase_moved(phase, stretch) for phase in act.phases))
    shares = [act.rounds * (_factor(next(steps)) if len(design) > 1 else 1) for act in design]
    lengths = (max(round(horizon * share / sum(shares)), 1) for share in shares)
    return fitted(map(Cycle, lengths, acts), horizon)


def _factor(step: float) -> float:
    return exp(0.6 * min(max(step, -50), 50))


def resized(
    design: PhasedGame, horizon: int, growth: float, periods: float, openings: float, gaps: float
) -> PhasedGame:
    """The design at a size that is `growth` times its own. The rest are the powers by which its numbers grow.

    `periods` covers delays too, and `openings` the acts that are shorter than the longest, whose power is 1.
    """
    longest = max(act.rounds for act in design)

    def phase_resized(phase: Phase) -> Phase:
        top = max(phase.losses)
        levels = (round(max(top - (top - x) * growth**gaps, 0.0), PLACES) for x in phase.losses)
        rounds = max(round(phase.rounds * growth**periods), 1)
        return Phase(rounds, tuple(levels), phase.wait.times(growth**periods, horizon))

    shares = [act.rounds * growth ** (1 if act.rounds == longest else openings) for act in design]
    lengths = (max(round(horizon * share / sum(shares)), 1) for share in shares)
    return fitted(map(Cycle, lengths, (act.phases for act in changed(design, phase_resized))), horizon)


def recipe(design: PhasedGame, group: str) -> str:
    """The design's losses or delays, as `losses=phases` and `delays=phases` read them."""

    def content(phase: Phase) -> str:
        return ",".join(f"{x:g}" for x in phase.losses) if group == "losses" else str(phase.wait)

    acts = []
    for act in design:
        phases = tuple(recipes.RecipePhase(phase.rounds, content(phase)) for phase in act.phases)
        if len({phase.content for phase in phases}) == 1:
            phases = (recipes.RecipePhase(act.rounds, phases[0].content),)
        acts.append(recipes.RecipeCycle(ceil(act.rounds / sum(phase.rounds for phase in phases)), phases))
    return recipes.written(acts)
