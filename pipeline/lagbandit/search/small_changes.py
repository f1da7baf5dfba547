"""Changes a counterexample a little, in several ways, to see whether it rests on an accident.

Only what the search was free to choose is changed.
"""

from collections.abc import Callable, Iterator

from lagbandit.search.phased_game import (
    LOSS_DECIMALS,
    NO_DELAY,
    Cycle,
    Phase,
    PhasedGame,
    constant_cycle,
    fit_to_horizon,
    map_phases,
    padded,
    with_delay,
)
from lagbandit.search.space import Candidate, Space

MOST_OF_A_KIND = 3  # changes of a phase's length, and changes of a parameter

Change = tuple[str, PhasedGame]  # words that can follow "If", and the changed game


def small_changes(space: Space, game: Candidate) -> dict[str, Candidate]:
    """Returns each changed game that differs from `game` and from the others, by the change in words."""
    subspace, changes = space.subspaces[game.subspace], list[Change]()
    if subspace.phased:
        changes += list(_of_lengths(game.cycles))[:MOST_OF_A_KIND]
    if "losses" in subspace.phased:
        changes += _of_losses(game.cycles, subspace.cell.problem.arms)
    if "delays" in subspace.phased:
        shorter = map_phases(game.cycles, lambda p: p._replace(delay=p.delay.scaled(0.9, game.horizon)))
        changes.append(("the delays are 10% shorter", shorter))
    changed = {words: game._replace(cycles=fit_to_horizon(cycles, game.horizon)) for words, cycles in changes}
    for parameter in subspace.ranges[:MOST_OF_A_KIND]:
        old, high = game.values[parameter.key], max(parameter.high, game.horizon * parameter.in_rounds)
        values = (parameter.scaled(old, factor, high) for factor in (0.95, 1.05))
        new = next((value for value in values if value != old), old)
        changed[f"{parameter.key} is {new}"] = game._replace(values=game.values | {parameter.key: new})
    first_words = {repr(space.keys(each)): words for words, each in reversed(changed.items())}
    first_words.pop(repr(space.keys(game)), None)
    return {words: each for words, each in changed.items() if words in first_words.values()}


def without_delay(space: Space, game: Candidate) -> Candidate | None:
    """Returns the same losses with no delay, or None if the game has none or its delays were given."""
    undelayed = game._replace(cycles=with_delay(game.cycles, NO_DELAY))
    is_free = "delays" in space.subspaces[game.subspace].phased
    return undelayed if is_free and undelayed != game else None


def _of_lengths(cycles: PhasedGame) -> Iterator[Change]:
    end = 0
    for place, cycle in enumerate(cycles):
        before, after, start, end = cycles[:place], cycles[place + 1 :], end + 1, end + cycle.rounds
        if len(cycle.phases) > 1:
            phases = tuple(each._replace(rounds=max(round(1.1 * each.rounds), 1)) for each in cycle.phases)
            words = f"the phases that take turns from round {start:,} are 10% longer"
            yield words, (*before, Cycle(cycle.rounds, phases), *after)
        elif after:
            longer = constant_cycle(cycle.rounds + 1, cycle.phases[0].losses, cycle.phases[0].delay)
            yield f"the phase that ends in round {end:,} is one round longer", (*before, longer, *after)


def _of_losses(cycles: PhasedGame, arms: int) -> Iterator[Change]:
    def changed(change: Callable[[tuple[float, ...]], list[float]]) -> PhasedGame:
        def of_phase(phase: Phase) -> Phase:
            losses = padded(phase.losses, min(3, arms), phase.losses[-1])
            new = tuple(round(loss, LOSS_DECIMALS) for loss in change(losses))
            return phase if new == losses else phase._replace(losses=new)

        return map_phases(cycles, of_phase)

    yield "the gaps between the arms are 5% smaller", changed(lambda xs: [x + (max(xs) - x) / 20 for x in xs])
    nudged = changed(lambda xs: [xs[0] + (0.01 if xs[0] < 0.5 else -0.01), *xs[1:]])
    yield "the first arm's losses move by 0.01 towards 1/2", nudged
    yield "the first two arms change places", changed(lambda xs: [xs[1], xs[0], *xs[2:]])
