"""Tunes learners on one kind of losses, and ranks the best of each on runs that the tuning never saw."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lagbandit.analysis.profile.ranking import UNIFORM, Ranking, TunedLearner, ranked_scores
from lagbandit.analysis.profile.recommendation import WaitAdvice
from lagbandit.analysis.results import analyse
from lagbandit.cell import BUILT_IN, Part, parameters_of
from lagbandit.config.axes import Axes
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.engine.compatibility import knowledge_of
from lagbandit.engine.contract import Contract
from lagbandit.errors import InputError
from lagbandit.planning.cells import plan
from lagbandit.planning.completing import complete_unpublished
from lagbandit.profiling.default_learners import SKIPPING_WRAPPER
from lagbandit.store.schema import About
from lagbandit.sweep.cost import estimate
from lagbandit.sweep.runner import Runner
from lagbandit.worlds.draw import delay_model, loss_model

RATE_FACTORS = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0)  # the values tried first for a learner's `rate_parameter`
FINER_FACTORS = (0.5, 0.75, 1.5, 2)  # times the best of those
THRESHOLD_SHARES = (0.25, 0.5, 0.75, 0.9, 0.99)  # the shares of outcomes that the thresholds tried keep
CUTOFF_SHARES = (0.9, 0.95, 0.99)  # likewise, for conversions, or for a learner with no threshold of its own
MOST_FINALISTS = 4

FINAL_RUNS_FACTOR = 4  # the finalists play this many times the runs of the tuning, which has `seeds`
LEAST_SEEDS = 8
SEEDS_PER_DRAW = 16  # of random losses or delays, so that the luck of one draw decides nothing
STEP_SECONDS = 3.0  # of one core. Unless `seeds` is given, a step that would take longer has fewer runs.


@dataclass(frozen=True)
class Scenario:
    """One kind of losses on which learners are ranked."""

    losses: str  # in words
    axes: Axes  # of the game


def tuned_learner(part: Part, free: Sequence[str] = ()) -> TunedLearner:
    """Returns the learner with the settings that differ from its defaults, and what its class declares.

    `free` are the parameters that tuning will set.
    """
    cls = part.load()
    declared, contract = parameters_of(cls), Contract(cls)
    settings = {
        key: value
        for key, value in json.loads(part.params).items()
        if key not in declared or value != declared[key].default
    }
    # Our own wrapper asks for facts such as T and D only to tune its threshold, which may be given instead.
    needs_no_facts = contract.threshold_parameter in [*settings, *free] and part.target.startswith(BUILT_IN)
    return TunedLearner(
        part.name,
        settings,
        tuple(contract.base_knows if needs_no_facts else knowledge_of(cls)),
        contract.rate_parameter,
        contract.threshold_parameter,
        contract.assumes_fixed_means,
        summary=(cls.__doc__ or "").strip().partition("\n")[0],
    )


def threshold_parameter(request: Request, name: str) -> str | None:
    """Returns the parameter that is this learner's threshold for skipping, if it takes one."""
    option = request.builder.options("learner", {"learner": [name]})[0]
    parameter = Contract(option.callee).threshold_parameter
    return parameter if parameter in option.defaults else None


@dataclass(frozen=True)
class Tuner:
    """Tunes and ranks learners. Its cells are stored in `out` for reuse, but belong to no sweep."""

    request: Request
    runner: Runner
    out: str
    about: About
    seeds: int
    seed: int
    delays: np.ndarray  # of the outcomes that come. The thresholds that are tried are their quantiles.
    conversions: bool  # whether only successes are reported, so that a late one looks like a failure

    def rank(self, scenario: Scenario, parts: Sequence[Part], also: TunedLearner = UNIFORM) -> Ranking:
        """Ranks the leading learners at their best settings, together with uniform play and `also`."""
        free = {part.name: self._free_parameters(part) for part in parts}
        coarse = [learner for part in parts for learner in self._coarse_grid(part, free[part.name])]
        best = self._best_of_each(scenario, coarse)
        fine = [learner for each in best for learner in _fine_grid(each, free[each.name])]
        best = self._best_of_each(scenario, fine)
        return self._confirm(scenario, [*best, UNIFORM, also])

    def wait_advice(self, scenario: Scenario, learner: TunedLearner, silence_is_reported: bool) -> WaitAdvice:
        """Returns the learner's own threshold, or else the shortest wait that does as well as no limit."""
        longest = rounds = int(self.delays.max())
        if learner == UNIFORM:
            return WaitAdvice(self._quantiles([0.95])[0], "unneeded")
        if silence_is_reported:
            return WaitAdvice(longest, "timeout")
        if (own := learner.threshold_parameter) and isinstance(learner.settings.get(own), int | float):
            return WaitAdvice(int(learner.settings[own]), "own")
        cutoffs = [cutoff for cutoff in self._quantiles(CUTOFF_SHARES) if cutoff < longest]
        if cutoffs and self._can_play(scenario, self._skipping(learner, longest)):
            ranking = self._confirm(scenario, [learner, *(self._skipping(learner, each) for each in cutoffs)])
            for cutoff in reversed(cutoffs):
                score = ranking.of(self._skipping(learner, cutoff))
                if score is None or not score.as_good:
                    break
                rounds = cutoff
        return WaitAdvice(rounds, "enough" if rounds < longest else "longest")

    def _skipping(self, learner: TunedLearner, cutoff: int) -> TunedLearner:
        """Returns the learner inside a wrapper that drops all feedback with a delay above `cutoff`."""
        threshold = threshold_parameter(self.request, SKIPPING_WRAPPER)
        assert threshold is not None
        settings = {f"base.{key}": value for key, value in learner.settings.items()}
        return TunedLearner(SKIPPING_WRAPPER, {"base": learner.name, threshold: cutoff, **settings})

    def _quantiles(self, shares: Sequence[float]) -> list[int]:
        """Returns these quantiles of the delays in rising order, each at least 1 and without repeats."""
        return sorted({max(1, int(each)) for each in np.quantile(self.delays, shares, method="inverted_cdf")})

    def _free_parameters(self, part: Part) -> list[str]:
        """Returns the parameters to tune: the threshold and a built-in learner's rate, unless given."""
        given = {key.lower().removeprefix("learner.") for key in self.request.axes}
        contract = Contract(part.load())
        rate = contract.rate_parameter if part.built_in and "eta" not in given else None
        names = filter(None, [contract.threshold_parameter, rate])
        return [name for name in names if name in part.arguments and name not in given]

    def _coarse_grid(self, part: Part, free: list[str]) -> list[TunedLearner]:
        """Returns the learner at each combination of the first values to try for its free parameters."""
        learners = [start := tuned_learner(part, free)]
        thresholds = self._quantiles(CUTOFF_SHARES if self.conversions else THRESHOLD_SHARES)
        for key in free:
            values = RATE_FACTORS if key == start.rate_parameter else thresholds
            learners = [_with_setting(each, key, value) for each in learners for value in values]
        return learners

    def _best_of_each(self, scenario: Scenario, learners: list[TunedLearner]) -> list[TunedLearner]:
        """Returns the best settings of each of the leading learners."""
        if len(learners) == len({each.name for each in learners}) <= MOST_FINALISTS:
            return learners
        best: dict[str, TunedLearner] = {}
        for score in self._play(scenario, learners, 1, self.seed + 1).scores:
            best.setdefault(score.learner.name, score.learner)
        return list(best.values())[:MOST_FINALISTS]

    def _confirm(self, scenario: Scenario, learners: list[TunedLearner]) -> Ranking:
        """Ranks the learners on more runs, with a root seed that the tuning never used."""
        return self._play(scenario, learners, FINAL_RUNS_FACTOR, self.seed + 2)

    def _play(self, scenario: Scenario, learners: list[TunedLearner], runs_factor: int, seed: int) -> Ranking:
        sample = self._seeds_and_instances(plan(self.request, _grids(scenario.axes, learners)), runs_factor)
        planned = plan(self.request, _grids(scenario.axes | sample | {"seed": [seed % 2**63]}, learners))
        stored = complete_unpublished(self.runner, self.out, self.about, planned)
        by_cell = {each.cell.id: learners[int(each.grids[0].name)] for each in planned}
        runs = sample["seeds"][0] * sample["instances"][0]
        return Ranking(scenario.losses, runs, ranked_scores(analyse(stored), by_cell))

    def _seeds_and_instances(self, planned: list[Planned], runs_factor: int) -> Axes:
        """Returns the axes `seeds` and `instances`, for all the runs or as many as there is time for."""
        payload = self.request.payload
        problem = planned[0].cell.problem
        drawn = (
            loss_model(problem.losses, payload.files).is_random
            or delay_model(problem.delays, payload.files).is_random
        )

        def split(runs: int) -> tuple[int, int]:
            instances = max(runs_factor, runs // SEEDS_PER_DRAW) if drawn else 1
            return runs // instances, instances

        def seconds(runs: int) -> float:
            seeds, instances = split(runs)
            return instances * sum(estimate(each.cell, seeds, payload).seconds for each in planned)

        runs = runs_factor * max(self.seeds, LEAST_SEEDS)
        if "seeds" not in self.request.axes:
            allowed = max(STEP_SECONDS, 1.1 * seconds(runs_factor * LEAST_SEEDS))  # idle lanes cost as much
            while seconds(runs) > allowed:
                runs //= 2
        seeds, instances = split(runs)
        return {"seeds": [seeds], "instances": [instances]}

    def _can_play(self, scenario: Scenario, learner: TunedLearner) -> bool:
        try:
            plan(self.request, _grids(scenario.axes, [learner]))
        except InputError:
            return False
        return True


def _grids(game: Axes, learners: Sequence[TunedLearner]) -> list[Grid]:
    """Returns a grid for each learner, named by the learner's position in the list."""
    grids = []
    for position, learner in enumerate(learners):
        settings = {f"learner.{key}": [value] for key, value in learner.settings.items()}
        grids.append(Grid(str(position), game | settings | {"learner": [learner.name], "checkpoints": [1]}))
    return grids


def _with_setting(learner: TunedLearner, key: str, value: float) -> TunedLearner:
    return replace(learner, settings=learner.settings | {key: int(value) if value % 1 == 0 else value})


def _fine_grid(learner: TunedLearner, free: list[str]) -> Iterator[TunedLearner]:
    """Yields the learner, and then the learner at nearby rates if its rate is being tuned."""
    yield learner
    if (rate := learner.rate_parameter) and rate in free:
        for factor in FINER_FACTORS:
            yield _with_setting(learner, rate, learner.settings[rate] * factor)
