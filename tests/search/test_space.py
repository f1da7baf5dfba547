"""The ranges that generators declare, and the cost of the games in a search's space."""

from dataclasses import replace

import pytest

from support.internals import (
    Arguments,
    GameCost,
    Goal,
    Search,
    TaskResult,
    modelled_seconds,
    parameters_of,
    read_request,
    search_ranges,
    space_of,
)


def request_and_space(overrides):
    request = read_request("worst-case", Arguments(f"arms=3 horizon=400 {overrides}".split()), searching=True)
    return request, space_of(request, request.grids[0].axes, ["phases"])


@pytest.mark.parametrize(
    ("overrides", "ranges"),
    [
        ("losses=iid delays=none", {"losses.means": (0, 1, 3)}),
        ("losses=iid losses.gap=0.1 delays=by_arm", {"delays.laws": (1, 400, 3)}),
        ("losses=gap delays=pareto delays.d=5", {"losses.gap": (0.01, 1, 0), "delays.shape": (0.3, 3, 0)}),
        ("losses=random_means delays.d=interval(2,9)", {"delays.d": (2, 9, 0)}),
    ],
)
def test_the_parameters_that_are_left_out_are_searched(overrides, ranges):
    (subspace,) = request_and_space(f"learner=uniform {overrides}")[1].subspaces
    assert {each.key: (each.low, each.high, each.entries) for each in subspace.ranges} == ranges


@pytest.mark.parametrize("group", ["losses", "delays"])
def test_a_declared_range_names_a_parameter_of_its_generator(group):
    builder = request_and_space("learner=uniform delays=none")[0].builder
    for option in builder.options(group, {group: list(builder.sources.names(group))}):
        declared = search_ranges(option.callee)
        named = {*declared, *filter(None, (each.unless_given for each in declared.values()))}
        assert named <= parameters_of(option.callee).keys(), option.name


def test_a_game_costs_what_a_sweep_would_for_the_slowest_learner():
    request, space = request_and_space("learner=uniform,zimmert_seldin losses=gap delays=none")
    slowest = space.subspaces[1].cell
    longer = replace(slowest, problem=replace(slowest.problem, horizon=9000), checkpoints=1)
    assert GameCost(space, request.payload, 5).seconds(9000) == modelled_seconds(longer, 5, request.payload)


@pytest.mark.parametrize(("trials", "widest"), [(6000, 16), (100_000, 65)])
def test_a_larger_search_runs_more_climbs_side_by_side(trials, widest):
    request, space = request_and_space("learner=exp3 losses=gap delays=none")
    stages = []

    def run_tasks(tasks):
        """Counts the games, and plays none."""
        starts = [
            task.arguments[0] if type(task.arguments[0]) is list else task.arguments[:1] for task in tasks
        ]
        stages.append(sum(task.function.__name__ == "climb" for task in tasks))
        rated = [[each._replace(ratio=0.5) for each in some[:1]] for some in starts]
        return [TaskResult(some, task.games, task.games, "") for some, task in zip(rated, tasks, strict=True)]

    search = Search(space, Goal("theorem"), GameCost(space, request.payload, 2), run_tasks)
    assert search.hardest(trials, seconds=1) and max(stages) == widest and search.games <= trials
