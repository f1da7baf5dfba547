"""What a search may vary, and one point of it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import exp, log
from random import Random
from typing import Any, NamedTuple, Self

from lagbandit.cell import Cell, Part
from lagbandit.search import phased_game as designs
from lagbandit.search.phased_game import Cycle, Phase, PhasedGame, Wait

Keys = dict[str, Any]  # config keys, each with one value


class ParameterRange(NamedTuple):
    """A parameter that is searched between two ends. With `entries`, it is a list of that many numbers."""

    key: str
    low: float
    high: float
    log: bool = False
    whole: bool = False
    entries: int = 0
    in_rounds: bool = False  # its upper end is the horizon, whatever that is

    def drawn(self, rng: Random) -> Any:
        values = [self.at(rng.random(), self.high) for _ in range(self.entries or 1)]
        return values if self.entries else values[0]

    def moved(self, value: Any, steps: Iterator[float], horizon: int) -> Any:
        high = max(horizon, self.low) if self.in_rounds else self.high
        numbers = value if self.entries else [value]
        values = [self.at(self.share(number, high) + 0.1 * next(steps), high) for number in numbers]
        return values if self.entries else values[0]

    def scaled(self, value: Any, factor: float, high: float) -> Any:
        numbers = value if self.entries else [value]
        values = [self.at(self.share(number * factor, high), high) for number in numbers]
        return values if self.entries else values[0]

    def at(self, share: float, high: float) -> float:
        share = min(max(share, 0), 1)
        value = (
            self.low * exp(share * log(high / self.low)) if self.log else self.low + share * (high - self.low)
        )
        return min(max(round(value) if self.whole else float(f"{value:.4g}"), self.low), high)

    def share(self, value: float, high: float) -> float:
        if high == self.low:
            return 0.0
        return (
            log(value / self.low) / log(high / self.low)
            if self.log
            else (value - self.low) / (high - self.low)
        )


@dataclass(frozen=True)
class Setting:
    """One choice of learner, families and sizes. `designed` names the groups that are made of phases."""

    keys: Keys
    cell: Cell  # with some value for each dial
    dials: tuple[ParameterRange, ...]
    designed: tuple[str, ...]


class Candidate(NamedTuple):
    """A game and a learner, as plain data. `ratio` is its regret / bound, once that has been measured."""

    setting: int
    horizon: int
    values: Keys  # of the setting's dials
    design: PhasedGame
    origin: str  # the kind of start that it descends from
    ratio: float = float("-inf")

    @classmethod
    def from_json(cls, data: list) -> Self:
        stored = cls(*data)
        design = tuple(
            Cycle(rounds, tuple(Phase(n, tuple(losses), Wait(*wait)) for n, losses, wait in phases))
            for rounds, phases in stored.design
        )
        return stored._replace(design=design)


@dataclass(frozen=True)
class Space:
    settings: tuple[Setting, ...]

    def keys(self, candidate: Candidate) -> Keys:
        """The config keys that replay it."""
        keys = (
            self.settings[candidate.setting].keys | {"horizon": candidate.horizon} | self._varied(candidate)
        )
        if "delays" in self.settings[candidate.setting].designed:
            wait, *others = {phase.wait for phase in designs.phases_of(candidate.design)}
            if not others and not wait.batched:
                del keys["delays.recipe"]
                keys |= {"delays": "fixed", "delays.d": wait.size} if wait.size else {"delays": "none"}
        return dict(sorted(keys.items(), key=lambda item: _ORDER.get(item[0].partition(".")[0], 3)))

    def cell(self, candidate: Candidate) -> Cell:
        """A cell to play. It is never stored, so its id means nothing."""
        cell, varied = self.settings[candidate.setting].cell, self._varied(candidate)

        def part(group: str, planned: Part) -> Part:
            own = {key.partition(".")[2]: value for key, value in varied.items() if key.startswith(group)}
            return replace(planned, params=json.dumps(planned.arguments | own)) if own else planned

        losses, delays = part("losses", cell.problem.losses), part("delays", cell.problem.delays)
        problem = replace(cell.problem, losses=losses, delays=delays, horizon=candidate.horizon)
        return replace(cell, learner=part("learner", cell.learner), problem=problem)

    def moved(self, candidate: Candidate, steps: Iterator[float]) -> Candidate:
        """The candidate with a step taken for each of its numbers."""
        setting, design = self.settings[candidate.setting], candidate.design
        values = {d.key: d.moved(candidate.values[d.key], steps, candidate.horizon) for d in setting.dials}
        if setting.designed:
            design = designs.moved(design, steps, "losses" in setting.designed, "delays" in setting.designed)
        return candidate._replace(values=values, design=design)

    def resized(self, candidate: Candidate, horizon: int) -> Iterator[Candidate]:
        """The candidate at another horizon, in each way that its numbers might grow with T."""
        growth = horizon / candidate.horizon
        for periods, openings, gaps in _GROWTHS:
            values = dict(candidate.values)
            for dial in self.settings[candidate.setting].dials:
                if dial.in_rounds:
                    values[dial.key] = dial.scaled(values[dial.key], growth**periods, horizon)
            design = designs.resized(candidate.design, horizon, growth, periods, openings, gaps)
            yield candidate._replace(horizon=horizon, values=values, design=design)

    def widened(self, candidate: Candidate, old_arms: int) -> Iterator[Candidate]:
        """The candidate, made for `old_arms`, at its setting's K, in each way that it might grow with K."""
        arms, horizon = self.size(candidate)
        lists = [dial.key for dial in self.settings[candidate.setting].dials if dial.entries]
        for fill, design in ((max, designs.with_bad_arms(candidate.design)), (min, candidate.design)):
            old = candidate.values
            values = old | {key: old[key] + [fill(old[key])] * (arms - old_arms) for key in lists}
            for powers in _WIDENINGS:
                wider = designs.resized(design, horizon, arms / old_arms, *powers)
                yield candidate._replace(values=values, design=wider)

    def size(self, candidate: Candidate) -> tuple[int, int]:
        """K and T."""
        return self.settings[candidate.setting].cell.problem.arms, candidate.horizon

    def distinct(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """One candidate for each different game, in order."""
        return list({repr(self.keys(each)): each for each in candidates}.values())

    def _varied(self, candidate: Candidate) -> Keys:
        groups = self.settings[candidate.setting].designed
        return candidate.values | {f"{g}.recipe": designs.recipe(candidate.design, g) for g in groups}


_ORDER = {"learner": 0, "losses": 1, "delays": 2}
# The powers of K, and then of T, that `design.resized` takes.
_WIDENINGS = [(0, 1, 0), (0.5, 1.5, 0), (0.5, 1.5, 0.5), (0, 1, 0.5)]
_GROWTHS = [
    (1, 1, 0),
    (0.5, 1, 0),
    (0, 1, 0),
    (0.5, 0.5, 0),
    (0, 0.5, 0),
    (1, 1, -0.5),
    (0.5, 1, -0.5),
    (0, 1, -0.5),
]
