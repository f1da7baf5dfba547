"""The checks `published` and `wins`."""

import pytest

from support.internals import analyse
from support.made_up_sweeps import around, cell, sweep


def verdict(check, *cells, **entry):
    return (
        analyse(sweep(*cells, ledger=[{"claim": "a", "checks": [check], **entry}])).ledger["verdict"].item()
    )


@pytest.mark.parametrize(
    ("values", "seeds", "expected"),
    [
        ({1: "520", 2: "0.068*T"}, 1000, "unrefuted"),  # two deviations of one run, and 60 of the mean
        ({1: "500", 2: "660"}, 1000, "violated"),
        ({1: "530", 2: "700"}, 1000, "inconclusive"),
        ({1: "500", 2: "700"}, 2, "inconclusive"),
        ({1: "500", 3: "700"}, 1000, "incomplete"),
    ],
)
def test_a_published_run_must_lie_among_ours(values, seeds, expected):
    cells = (cell(around(300 + 200 * d, 10, seeds), delays_params={"d": d}) for d in (1, 2))
    assert (
        verdict({"check": "published", "values": values, "within": 3}, *cells, against="delays.d") == expected
    )


@pytest.mark.parametrize(
    ("learner", "among", "expected"),
    [
        ("a", "ac", "holds"),
        ("c", "abc", "violated"),
        ("a", "abc", "inconclusive"),
        ("b", "bc", "holds"),
        ("b", "ab", "inconclusive"),
        ("a", "a", "incomplete"),
    ],
)
@pytest.mark.parametrize("over", ["seeds", "instances"])
def test_a_winner_is_clearly_ahead_of_each_rival_that_the_entry_has(learner, among, expected, over):
    regrets = {name: around(mean, 10, seed=mean) for name, mean in {"a": 100, "b": 101, "c": 130}.items()}
    if over == "seeds":
        cells = [cell(runs, learner=name, worst_regret=150.0) for name, runs in regrets.items()]
    else:
        cells = [
            cell([run] * 2, learner=name, instance=index, horizon=150, worst_regret=150.0, measure="pseudo")
            for name, runs in regrets.items()
            for index, run in enumerate(runs)
        ]
    assert verdict({"check": "wins", "learner": learner}, *cells, where={"learner": list(among)}) == expected


def test_a_lead_that_a_rare_run_could_undo_is_only_unrefuted():
    cells = cell(around(100), learner="a"), cell(around(120), learner="b")
    assert verdict({"check": "wins", "learner": "a"}, *cells) == "unrefuted"
    assert verdict({"check": "wins", "learner": "b"}, *cells) == "inconclusive"


def on_instances(learner, mean):
    common = {"learner": learner, "horizon": 150, "worst_regret": 150.0, "measure": "pseudo"}
    return [
        cell([run] * 2, instance=index, **common) for index, run in enumerate(around(mean, 10, seed=mean))
    ]


@pytest.mark.parametrize(("regret_of_a", "expected"), [(20, "holds"), (140, "violated")])
def test_a_winner_must_also_win_on_the_problems_that_have_one_instance(regret_of_a, expected):
    alone = [
        cell(around(mean, 3, seed=mean), learner=name, losses="switching", worst_regret=150.0)
        for name, mean in (("a", regret_of_a), ("b", 80))
    ]
    averaged = [*on_instances("a", 30), *on_instances("b", 120)]
    assert verdict({"check": "wins", "learner": "a"}, *averaged) == "holds"
    assert verdict({"check": "wins", "learner": "a"}, *averaged, *alone) == expected


def test_a_rival_with_no_average_is_not_taken_for_beaten():
    cells = [*on_instances("a", 30), *on_instances("b", 120), on_instances("c", 20)[0]]
    assert verdict({"check": "wins", "learner": "a"}, *cells) == "inconclusive"
