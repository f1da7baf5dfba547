"""The space of a search, which says what it may vary, and a candidate, which is one point of the space."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import exp, log
from random import Random
from typing import Any, NamedTuple, Self

from lagbandit.cell import Cell, Part
from lagbandit.search import phased_game
from lagbandit.search.phased_game import Cycle, DelayRule, Phase, PhasedGame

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

    def draw(self, rng: Random) -> Any:
        """Returns a random value."""
        values = [self.value_at(rng.random(), self.high) for _ in range(self.entries or 1)]
        return values if self.entries else values[0]

    def moved(self, value: Any, steps: Iterator[float], horizon: int) -> Any:
        """Returns the value moved by the next of `steps`, where 1 is a tenth of the range."""
        high = max(horizon, self.low) if self.in_rounds else self.high
        numbers = value if self.entries else [value]
        values = [self.value_at(self.share_of(number, high) + 0.1 * next(steps), high) for number in numbers]
        return values if self.entries else values[0]

    def scaled(self, value: Any, factor: float, high: float) -> Any:
        """Returns the value times `factor`, kept within the range up to `high`."""
        numbers = value if self.entries else [value]
        values = [self.value_at(self.share_of(number * factor, high), high) for number in numbers]
        return values if self.entries else values[0]

    def value_at(self, share: float, high: float) -> float:
        """Returns the value at this share of the way from `low` to `high`."""
        share = min(max(share, 0), 1)
        value = (
            self.low * exp(share * log(high / self.low)) if self.log else self.low + share * (high - self.low)
        )
        return min(max(round(value) if self.whole else float(f"{value:.4g}"), self.low), high)

    def share_of(self, value: float, high: float) -> float:
        """Returns the share of the way from `low` to `high` at which the value lies."""
        if high == self.low:
            return 0.0
        return (
            log(value / self.low) / log(high / self.low)
            if self.log
            else (value - self.low) / (high - self.low)
        )


@dataclass(frozen=True)
class Subspace:
    """One choice of learner, families of losses and delays, K and T, with the numbers left to vary."""

    keys: Keys
    cell: Cell  # with some value for each of the ranges
    ranges: tuple[ParameterRange, ...]
    phased: tuple[str, ...]  # of "losses" and "delays", those that are made of phases


class Candidate(NamedTuple):
    """A game and a learner, as plain data. `ratio` is its regret / bound, once that has been measured."""

    subspace: int  # its position in the space
    horizon: int
    values: Keys  # one for each of the subspace's ranges
    cycles: PhasedGame
    start_kind: str  # the kind of initial game that it descends from, as "losses; delays; subspace"
    ratio: float = float("-inf")
    seeds: int = 0  # that the ratio was measured on

    @classmethod
    def from_json(cls, data: list) -> Self:
        stored = cls(*data)
        cycles = tuple(
            Cycle(rounds, tuple(Phase(n, tuple(losses), DelayRule(*delay)) for n, losses, delay in phases))
            for rounds, phases in stored.cycles
        )
        return stored._replace(cycles=cycles)


@dataclass(frozen=True)
class Space:
    """All the games that one search may try."""

    subspaces: tuple[Subspace, ...]

    @property
    def horizons(self) -> list[int]:
        """The horizon of each subspace."""
        return [subspace.cell.problem.horizon for subspace in self.subspaces]

    def keys(self, candidate: Candidate) -> Keys:
        """Returns the config keys with which `lagbandit run` plays the candidate."""
        keys = (
            self.subspaces[candidate.subspace].keys | {"horizon": candidate.horizon} | self._varied(candidate)
        )
        if "delays" in self.subspaces[candidate.subspace].phased:
            delay, *others = {phase.delay for phase in phased_game.phases_of(candidate.cycles)}
            if not others and not delay.batched:
                del keys["delays.recipe"]
                keys |= {"delays": "fixed", "delays.d": delay.size} if delay.size else {"delays": "none"}
        return dict(sorted(keys.items(), key=lambda item: _KEY_ORDER.get(item[0].partition(".")[0], 3)))

    def cell(self, candidate: Candidate) -> Cell:
        """Returns the cell that plays the candidate. The cell is never stored, so its id means nothing."""
        cell, varied = self.subspaces[candidate.subspace].cell, self._varied(candidate)

        def part(group: str, planned: Part) -> Part:
            own = {key.partition(".")[2]: value for key, value in varied.items() if key.startswith(group)}
            return replace(planned, params=json.dumps(json.loads(planned.params) | own)) if own else planned

        losses, delays = part("losses", cell.problem.losses), part("delays", cell.problem.delays)
        problem = replace(cell.problem, losses=losses, delays=delays, horizon=candidate.horizon)
        return replace(cell, learner=part("learner", cell.learner), problem=problem)

    def moved(self, candidate: Candidate, steps: Iterator[float]) -> Candidate:
        """Returns the candidate with each of its numbers moved by the next of `steps`."""
        subspace, cycles = self.subspaces[candidate.subspace], candidate.cycles
        values = {
            each.key: each.moved(candidate.values[each.key], steps, candidate.horizon)
            for each in subspace.ranges
        }
        if subspace.phased:
            cycles = phased_game.moved(
                cycles, steps, "losses" in subspace.phased, "delays" in subspace.phased
            )
        return candidate._replace(values=values, cycles=cycles)

    def resized(self, candidate: Candidate, horizon: int) -> Iterator[Candidate]:
        """Yields the candidate at another horizon, once for each way that its numbers might grow with T."""
        growth = horizon / candidate.horizon
        for powers in _POWERS_OF_T:
            values = dict(candidate.values)
            for parameter in self.subspaces[candidate.subspace].ranges:
                if parameter.in_rounds:
                    values[parameter.key] = parameter.scaled(
                        values[parameter.key], growth ** powers[0], horizon
                    )
            cycles = phased_game.resized(candidate.cycles, horizon, growth, *powers)
            yield candidate._replace(horizon=horizon, values=values, cycles=cycles)

    def with_more_arms(self, candidate: Candidate, old_arms: int) -> Iterator[Candidate]:
        """Yields a candidate made for `old_arms` at its subspace's K, in each way that it might grow."""
        arms, horizon = self.size(candidate)
        lists = [
            parameter.key for parameter in self.subspaces[candidate.subspace].ranges if parameter.entries
        ]
        for fill, cycles in ((max, phased_game.with_bad_arms(candidate.cycles)), (min, candidate.cycles)):
            old = candidate.values
            values = old | {key: old[key] + [fill(old[key])] * (arms - old_arms) for key in lists}
            for powers in _POWERS_OF_K:
                wider = phased_game.resized(cycles, horizon, arms / old_arms, *powers)
                yield candidate._replace(values=values, cycles=wider)

    def size(self, candidate: Candidate) -> tuple[int, int]:
        """Returns the candidate's K and T."""
        return self.subspaces[candidate.subspace].cell.problem.arms, candidate.horizon

    def distinct(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Returns one candidate for each different game, in order."""
        return list({repr(self.keys(each)): each for each in candidates}.values())

    def _varied(self, candidate: Candidate) -> Keys:
        """Returns the config keys that differ among the candidates of one subspace."""
        groups = self.subspaces[candidate.subspace].phased
        return candidate.values | {f"{g}.recipe": phased_game.recipe(candidate.cycles, g) for g in groups}


_KEY_ORDER = {"learner": 0, "losses": 1, "delays": 2}
# The powers that `phased_game.resized` takes, for a larger K and then for a larger T.
_POWERS_OF_K = [(0, 1, 0), (0.5, 1.5, 0), (0.5, 1.5, 0.5), (0, 1, 0.5)]
_POWERS_OF_T = [
    (1, 1, 0),
    (0.5, 1, 0),
    (0, 1, 0),
    (0.5, 0.5, 0),
    (0, 0.5, 0),
    (1, 1, -0.5),
    (0.5, 1, -0.5),
    (0, 1, -0.5),
]
