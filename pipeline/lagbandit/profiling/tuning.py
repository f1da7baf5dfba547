"""Tunes learners on one kind of losses, and ranks the best of each on runs that the tuning never saw."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lagbandit.analysis.profile.contest import Ranking, TunedLearner, standings
from lagbandit.analysis.profile.recommendation import UNIFORM, Kind, Threshold
from lagbandit.analysis.results import analyse
from lagbandit.cell import Part, parameters_of
from lagbandit.config.axes import Axes
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.engine.compatibility import knowledge_of
from lagbandit.errors import InputError
from lagbandit.planning.cells import plan
from lagbandit.planning.completing import complete
from lagbandit.store.schema import About
from lagbandit.sweep.cost import estimate
from lagbandit.sweep.runner import Runner
from lagbandit.worlds.draw import delay_model, loss_model

SCALES = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0)
SKIPPER_SHARES = (0.25, 0.5, 0.75, 0.9, 0.99)  # of the outcomes, those that each threshold tried keeps
CUTOFF_SHARES = (0.9, 0.95, 0.99)
FINALISTS = 4

CONFIRMING = 4  # times as many runs as the tuning, which has `seeds`
LEAST_SEEDS = 8
SEEDS_PER_DRAW = 16  # of random losses or delays, so that the luck of one draw decides nothing
STAGE_SECONDS = 3.0  # forecast, on one core. Unless `seeds` is given, a longer stage has fewer runs.


@dataclass(frozen=True)
class Scenario:
    losses: str  # in words
    axes: Axes  # of the game


def entrant_of(learner: Part) -> TunedLearner:
    cls = learner.load()
    declared = parameters_of(cls)
    settings = {
        key: value
        for key, value in learner.arguments.items()
        if key not in declared or value != declared[key].default
    }
    # Skipper asks for T and D only to tune its threshold, and here that is given.
    knows = getattr(cls, "base_knows", ()) if learner.name == "skipper" else knowledge_of(cls)
    return TunedLearner(learner.name, settings, tuple(knows))


@dataclass(frozen=True)
class Tuner:
    request: Request
    runner: Runner
    out: str
    about: About
    seeds: int
    seed: int
    waits: np.ndarray  # the delays of the outcomes that come

    def contest(self, scenario: Scenario, learners: Sequence[Part], also: TunedLearner = UNIFORM) -> Ranking:
        """The leading learners at their best settings, with uniform play and `also`."""
        free = {each.name: self._free(each) for each in learners}
        entrants = [entrant for each in learners for entrant in self._coarse(each, free[each.name])]
        best = self._best_of_each(scenario, entrants)
        near = [entrant for each in best for entrant in _neighbours(each, free[each.name])]
        best = self._best_of_each(scenario, near)
        return self._confirm(scenario, [*best, UNIFORM, also])

    def threshold(self, scenario: Scenario, entrant: TunedLearner) -> Threshold:
        """Skipper's own, or else the shortest wait at which the learner does as well as with no limit."""
        if entrant.name == "skipper" and "beta" in entrant.settings:
            return self._threshold(int(entrant.settings["beta"]), "own")
        if entrant == UNIFORM:
            return self._threshold(self._quantiles([0.95])[0], "unneeded")
        longest = rounds = int(self.waits.max())
        cut = {beta: _cut(entrant, beta) for beta in self._quantiles(CUTOFF_SHARES) if beta < longest}
        if cut and self._can_play(scenario, _cut(entrant, longest)):
            contest = self._confirm(scenario, [entrant, *cut.values()])
            for beta in sorted(cut, reverse=True):
                standing = contest.of(cut[beta])
                if standing is None or not standing.as_good:
                    break
                rounds = beta
        return self._threshold(rounds, "enough" if rounds < longest else "longest")

    def _threshold(self, rounds: int, kind: Kind) -> Threshold:
        return Threshold(rounds, float(np.mean(self.waits <= rounds)), kind)

    def _quantiles(self, shares: Sequence[float]) -> list[int]:
        return sorted({max(1, int(wait)) for wait in np.quantile(self.waits, shares, method="inverted_cdf")})

    def _free(self, learner: Part) -> list[str]:
        """The parameters to tune. Those that the user set stay, and a plug-in's may mean anything."""
        given = {key.lower().removeprefix("learner.") for key in self.request.axes}
        free = ["beta"] if learner.name == "skipper" else []
        if learner.built_in and not learner.base and "scale" in learner.arguments and "eta" not in given:
            free.append("scale")
        return [key for key in free if key not in given]

    def _coarse(self, learner: Part, free: list[str]) -> list[TunedLearner]:
        values: Axes = {"scale": list(SCALES), "beta": self._quantiles(SKIPPER_SHARES)}
        entrants = [entrant_of(learner)]
        for key in free:
            entrants = [_with(each, key, value) for each in entrants for value in values[key]]
        return entrants

    def _best_of_each(self, scenario: Scenario, entrants: list[TunedLearner]) -> list[TunedLearner]:
        if len(entrants) == len({each.name for each in entrants}) <= FINALISTS:
            return entrants
        best: dict[str, TunedLearner] = {}
        for standing in self._play(scenario, entrants, 1, self.seed + 1).standings:
            best.setdefault(standing.entrant.name, standing.entrant)
        return list(best.values())[:FINALISTS]

    def _confirm(self, scenario: Scenario, entrants: list[TunedLearner]) -> Ranking:
        return self._play(scenario, entrants, CONFIRMING, self.seed + 2)

    def _play(self, scenario: Scenario, entrants: list[TunedLearner], effort: int, seed: int) -> Ranking:
        sample = self._sample(plan(self.request, _grids(scenario.axes, entrants)), effort)
        planned = plan(self.request, _grids(scenario.axes | sample | {"seed": [seed % 2**63]}, entrants))
        stored = complete(self.runner, self.out, self.about, planned, logging.DEBUG)
        by_cell = {each.cell.id: entrants[int(each.grids[0].name)] for each in planned}
        runs = sample["seeds"][0] * sample["instances"][0]
        return Ranking(scenario.losses, runs, standings(analyse(stored), by_cell))

    def _sample(self, planned: list[Planned], effort: int) -> Axes:
        """The seeds and instances that make up the runs, or as many of them as there is time for."""
        payload = self.request.payload
        problem = planned[0].cell.problem
        drawn = (
            loss_model(problem.losses, payload.files).is_random
            or delay_model(problem.delays, payload.files).is_random
        )

        def split(runs: int) -> tuple[int, int]:
            instances = max(effort, runs // SEEDS_PER_DRAW) if drawn else 1
            return runs // instances, instances

        def seconds(runs: int) -> float:
            seeds, instances = split(runs)
            return instances * sum(estimate(each.cell, seeds, payload).seconds for each in planned)

        runs = effort * max(self.seeds, LEAST_SEEDS)
        if "seeds" not in self.request.axes:
            allowed = max(STAGE_SECONDS, 1.1 * seconds(effort * LEAST_SEEDS))  # idle lanes cost as much
            while seconds(runs) > allowed:
                runs //= 2
        seeds, instances = split(runs)
        return {"seeds": [seeds], "instances": [instances]}

    def _can_play(self, scenario: Scenario, entrant: TunedLearner) -> bool:
        try:
            plan(self.request, _grids(scenario.axes, [entrant]))
        except InputError:
            return False
        return True


def _grids(game: Axes, entrants: Sequence[TunedLearner]) -> list[Grid]:
    """Each is named by its entrant's position."""
    grids = []
    for position, entrant in enumerate(entrants):
        settings = {f"learner.{key}": [value] for key, value in entrant.settings.items()}
        grids.append(Grid(str(position), game | settings | {"learner": [entrant.name], "checkpoints": [1]}))
    return grids


def _with(entrant: TunedLearner, key: str, value: float) -> TunedLearner:
    return replace(entrant, settings=entrant.settings | {key: int(value) if value % 1 == 0 else value})


def _neighbours(entrant: TunedLearner, free: list[str]) -> Iterator[TunedLearner]:
    yield entrant
    if "scale" in free:
        for factor in (0.5, 0.75, 1.5, 2):
            yield _with(entrant, "scale", entrant.settings["scale"] * factor)


def _cut(entrant: TunedLearner, beta: int) -> TunedLearner:
    """The same learner, told nothing that takes longer than beta."""
    settings = {f"base.{key}": value for key, value in entrant.settings.items()}
    return TunedLearner("skipper", {"base": entrant.name, "beta": beta, **settings})
