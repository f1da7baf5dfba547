"""Changes to a design's structure, which an optimiser of its numbers cannot make."""

from random import Random

from lagbandit.search.phased_game import Cycle, Phase, PhasedGame, changed, fitted, phases_of
from lagbandit.search.starts import drawn_act, drawn_losses, drawn_wait, with_columns, with_wait

MOST_PHASES = 10
MOST_COLUMNS = 6


def grown(design: PhasedGame, rng: Random, arms: int, delays: bool) -> PhasedGame:
    """The design after one change, chosen at random. `delays` says whether its delays are in use."""
    horizon = sum(act.rounds for act in design)
    changes = [_drop_act, _other_losses, _free_an_arm] if arms > 2 else [_drop_act, _other_losses]
    if len(phases_of(design)) < MOST_PHASES:
        changes += [_add_act, _add_act, _add_act, _split_act, _oscillate]
    if delays:
        changes += [_other_wait, _other_wait, _one_wait]
    return fitted(rng.choice(changes)(design, rng, arms, horizon), horizon)


def _add_act(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """The others shrink to make room. It takes a neighbour's delay."""
    place, new = rng.randint(0, len(design)), drawn_act(rng, arms, horizon // 2 + 1)
    (new,) = with_wait((new,), design[max(place - 1, 0)].phases[0].wait)
    others = [Cycle(max(act.rounds * (horizon - new.rounds) // horizon, 1), act.phases) for act in design]
    return (*others[:place], new, *others[place:])


def _drop_act(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    place = rng.randrange(len(design))
    return design[:place] + design[place + 1 :] or design


def _split_act(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """The game stays the same, and its two parts can then move apart."""
    (place,) = rng.choices(range(len(design)), [act.rounds for act in design])
    rounds, phases = design[place]
    first = max(round(rounds * rng.random()), 1)
    return (
        *design[:place],
        Cycle(first, phases),
        Cycle(max(rounds - first, 1), phases),
        *design[place + 1 :],
    )


def _oscillate(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """An act takes turns with one more phase."""
    place = rng.randrange(len(design))
    rounds, phases = design[place]
    if len(phases) == 1:
        phases = (phases[0]._replace(rounds=round(rounds ** rng.random())),)
    new = Phase(
        max(round(phases[0].rounds * 0.1 ** rng.random()), 1), drawn_losses(rng, arms), phases[0].wait
    )
    return (*design[:place], Cycle(rounds, (*phases, new)), *design[place + 1 :])


def _other_losses(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    chosen, losses = rng.choice(phases_of(design)), drawn_losses(rng, arms)
    return changed(design, lambda phase: phase._replace(losses=losses) if phase is chosen else phase)


def _free_an_arm(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    """One more arm gets losses of its own."""
    count = min(max(len(phase.losses) for phase in phases_of(design)) + 1, arms, MOST_COLUMNS)
    return changed(design, lambda p: p._replace(losses=with_columns(p.losses, count, p.losses[-1])))


def _other_wait(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    chosen, wait = rng.choice(phases_of(design)), drawn_wait(rng, horizon)
    return changed(design, lambda phase: phase._replace(wait=wait) if phase is chosen else phase)


def _one_wait(design: PhasedGame, rng: Random, arms: int, horizon: int) -> PhasedGame:
    return with_wait(design, drawn_wait(rng, horizon))
