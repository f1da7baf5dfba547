"""The candidates that a search of some space screens first."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from random import Random

from lagbandit.search import starts as designs
from lagbandit.search.phased_game import PhasedGame, Wait, phases_of, steady
from lagbandit.search.space import Candidate, Space

PATIENCES = (0.5, 0.99, 0.9, 0.7)  # how sure a crowd becomes before the best arm changes


def starts(space: Space, horizons: Sequence[int], count: int, rng: Random) -> list[Candidate]:
    """Classic designs, drawn designs and named families take turns, in case few are tried."""
    main = _main(space)
    others = [number for number in range(len(space.settings)) if number not in main] or main

    def at_random(number: int) -> Candidate:
        setting = space.settings[number]
        design = designs.drawn(rng, setting.cell.problem.arms, horizons[number])
        kind = (
            f"drawn {rng.randrange(4)}" if "losses" in setting.designed else setting.cell.problem.losses.name
        )
        return _candidate(space, number, horizons[number], kind, design, rng)

    classics = _classic_candidates(space, horizons, rng)
    rng.shuffle(classics)
    undelayed = [each for each in classics if "no delay" in each.origin]
    classics = [each for pair in zip(cycle(undelayed or classics), classics) for each in pair]
    rng.shuffle(others)
    chosen = []
    for turn, family in enumerate(islice(cycle(others), count)):
        chosen += [*classics[6 * turn : 6 * turn + 6], at_random(rng.choice(main)), at_random(family)]
        if len(chosen) > 2 * count:
            break
    return chosen


def classics_in_order(space: Space) -> list[Candidate]:
    """The classic games, for a search that tries few: those with no delay first, and each kind in turn."""
    rng, horizons = Random(0), [setting.cell.problem.horizon for setting in space.settings]
    undelayed, delayed = list[Candidate](), list[Candidate]()
    for each in _classic_candidates(space, horizons, rng):
        (delayed if any(phase.wait.size for phase in phases_of(each.design)) else undelayed).append(each)
    rng.shuffle(delayed)
    return [*in_turns(undelayed, lambda each: each.origin), *delayed]


def in_turns(
    candidates: Iterable[Candidate], kind: Callable[[Candidate], str], share: int = 1
) -> list[Candidate]:
    """The first `share` candidates of every kind, then the next `share` of every kind, and so on."""
    counts = defaultdict[str, Iterator[int]](itertools.count)
    return sorted(candidates, key=lambda each: next(counts[kind(each)]) // share)


def crowds(space: Space, horizons: Sequence[int]) -> list[tuple[Candidate, float]]:
    """Games whose losses are still to be built against a crowd, each with the crowd's patience."""
    rng = Random(0)
    games = []
    for number in _main(space):
        if "losses" in (setting := space.settings[number]).designed:
            horizon, values = horizons[number], {dial.key: dial.drawn(rng) for dial in setting.dials}
            sizes = (0, round(horizon**0.25), round(horizon**0.5)) if "delays" in setting.designed else (0,)
            for size in sizes:
                design = (steady(horizon, designs.GOOD_FIRST, Wait(size)),)
                games.append(Candidate(number, horizon, values, design, f"a crowd; {number}"))
    return [(game, patience) for patience in PATIENCES for game in games]


def _main(space: Space) -> list[int]:
    """The settings in which the most is made of phases."""
    most = max(len(setting.designed) for setting in space.settings)
    return [number for number, setting in enumerate(space.settings) if len(setting.designed) == most]


def _candidate(
    space: Space, number: int, horizon: int, origin: str, design: PhasedGame, rng: Random
) -> Candidate:
    values = {dial.key: dial.drawn(rng) for dial in space.settings[number].dials}
    return Candidate(number, horizon, values, design, f"{origin}; {number}")


def _classic_candidates(space: Space, horizons: Sequence[int], rng: Random) -> list[Candidate]:
    return [
        _candidate(space, number, horizons[number], origin, design, rng)
        for number in _main(space)
        for origin, design in _classics(space, number, horizons[number])
    ]


def _classics(space: Space, number: int, horizon: int) -> Iterator[tuple[str, PhasedGame]]:
    setting = space.settings[number]
    arms, losses = setting.cell.problem.arms, setting.cell.problem.losses.name
    plain = [(losses, (steady(horizon, designs.GOOD_FIRST),))]
    for kind, design in designs.classic_losses(arms, horizon) if "losses" in setting.designed else plain:
        if "delays" in setting.designed:
            for pattern, delayed in designs.classic_delays(design, arms, horizon):
                yield f"{kind}; {pattern}", delayed
        else:
            yield kind, design
