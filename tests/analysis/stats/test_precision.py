from support.internals import more_seeds
from support.made_up_sweeps import around, cell, sweep


def test_only_rough_cells_get_more_seeds():
    stored = sweep(
        cell(around(100, 1)),
        cell(around(100, 50)),
        cell(around(100, 50, seeds=128)),
        cell(around(100, 50, seeds=200)),
        cell([100]),
        cell(around(-100, 1)),
        cell(around(0, 0.1)),
        cell(around(0, 50)),
        cell(around(100, 50), error="Boom"),
        cell(around(100, 50), seeds_wanted=128),
    )
    assert more_seeds(stored, precision=0.01, max_seeds=200) == {"c1": 128, "c2": 200, "c4": 2, "c7": 128}
