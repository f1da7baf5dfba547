"""The candidates that a search of some space screens first."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from random import Random

from lagbandit.search import starts as designs
from lagbandit.search.design import Design, Wait, steady
from lagbandit.search.space import Candidate, Space

PATIENCES = (0.5, 0.99, 0.9, 0.7)  # how sure a crowd becomes before the best arm changes


def starts(space: Space, horizons: Sequence[int], count: int, rng: Random) -> list[Candidate]:
    """Classic designs, drawn designs and named families take turns, in case few are tried."""
    most = max(len(setting.designed) for setting in space.settings)
    main = [number for number, setting in enumerate(space.settings) if len(setting.designed) == most]
    others = [number for number in range(len(space.settings)) if number not in main] or main

    def candidate(number: int, origin: str, design: Design) -> Candidate:
        setting = space.settings[number]
        values = {dial.key: dial.drawn(rng) for dial in setting.dials}
        return Candidate(number, horizons[number], values, design, f"{origin}; {number}")

    def at_random(number: int) -> Candidate:
        setting = space.settings[number]
        design = designs.drawn(rng, setting.cell.problem.arms, horizons[number])
        kind = (
            f"drawn {rng.randrange(4)}" if "losses" in setting.designed else setting.cell.problem.losses.name
        )
        return candidate(number, kind, design)

    classics = [candidate(n, *classic) for n in main for classic in _classics(space, n, horizons[n])]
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


def crowds(space: Space, horizons: Sequence[int]) -> list[tuple[Candidate, float]]:
    """Games whose losses are still to be built against a crowd, each with the crowd's patience."""
    rng = Random(0)
    most = max(len(setting.designed) for setting in space.settings)
    games = []
    for number, setting in enumerate(space.settings):
        if "losses" in setting.designed and len(setting.designed) == most:
            horizon, values = horizons[number], {dial.key: dial.drawn(rng) for dial in setting.dials}
            sizes = (0, round(horizon**0.25), round(horizon**0.5)) if "delays" in setting.designed else (0,)
            for size in sizes:
                design = (steady(horizon, designs.GOOD_FIRST, Wait(size)),)
                games.append(Candidate(number, horizon, values, design, f"a crowd; {number}"))
    return [(game, patience) for patience in PATIENCES for game in games]


def _classics(space: Space, number: int, horizon: int) -> Iterator[tuple[str, Design]]:
    setting = space.settings[number]
    arms, losses = setting.cell.problem.arms, setting.cell.problem.losses.name
    plain = [(losses, (steady(horizon, designs.GOOD_FIRST),))]
    for kind, design in designs.classic_losses(arms, horizon) if "losses" in setting.designed else plain:
        if "delays" in setting.designed:
            for pattern, delayed in designs.classic_delays(design, arms, horizon):
                yield f"{kind}; {pattern}", delayed
        else:
            yield kind, design
