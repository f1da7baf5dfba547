"""Seeds whose feedback arrives in different rounds share a loop, and get the same bits as alone."""

from math import inf, log, sqrt

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagbandit
from lagbandit.compiled import ExponentialWeights, Lanes, Learner, Table
from support.games import NAMES
from support.internals import (
    WIDTH,
    Arguments,
    CannotShareLoop,
    Empirical,
    Fixed,
    Game,
    Geometric,
    Iid,
    Mixture,
    Pareto,
    Simulation,
    Uniform,
    at_width,
    class_of,
    draw_draw,
    inverse_cdf,
    loss_generators,
    plan,
    read_request,
    simulation,
)

SEEDS = range(5, 8 + WIDTH)  # a full loop, and one with spare lanes
OWN = "losses=iid delays=geometric delays.d=6"
BY_ARM = "losses=iid delays=by_arm delays.laws=[2,uniform:9,pareto:4:0.7]"


def game_of(overrides, checkpoints=40):
    request = read_request("run", Arguments(("learner=uniform", "arms=3", "horizon=600", *overrides.split())))
    return draw_draw(plan(request)[0].cell.problem, request.payload.files, checkpoints)


def assert_same_as_alone(cls, game, params=None, in_lanes=True):
    together, alone = (Simulation("it", cls, game, params or {}).play(SEEDS, width=w) for w in (None, 1))
    assert together.width == (WIDTH if in_lanes else 1)
    for name, column in alone.traces.items():
        assert column.tobytes() == together.traces[name].tobytes(), name
    assert together.tuning == alone.tuning


@given(
    st.sampled_from(
        [
            *("geometric delays.d=0.5", "geometric delays.d=70", "uniform delays.d=4", "power", "lossy"),
            *("pareto delays.d=9", "spikes delays.size=50 delays.probability=0.1", "arya_yang delays.case=2"),
        ]
    ),
    st.integers(2, 300),
    st.sampled_from([1, 7, 300]),
    st.booleans(),
)
def test_any_own_delays_give_the_same_bits_whether_kept_or_drawn_in_play(delays, horizon, checkpoints, kept):
    game = game_of(f"losses=iid delays={delays} horizon={horizon} seed={horizon}", checkpoints)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loss_generators, "BLOCK_ENTRIES", 200)
        if not kept:
            patch.setattr(simulation, "MOST_HELD", 0)
        assert_same_as_alone(class_of("exp3"), game)


def mark(kind, *values):
    return pytest.param(*values, marks=getattr(pytest.mark, kind))


CONVERSIONS = "losses=conversions losses.rates=[0.5,0.3,0.4] losses.window=90"
CASES = [
    ("exp3", BY_ARM),
    ("exp3", "losses=iid delays=by_loss delays.low=[geometric:9] delays.high=[lossy:0.5:1]"),
    *(mark("slow", name, OWN) for name in ("skipper", "dada_exp3", "thompson", "dexp3")),
    mark("slow", "conversion_klucb", f"{CONVERSIONS} delays=geometric delays.d=20"),
    *(mark("exhaustive", name, OWN) for name in ("delayed_exp3", "delayed_ucb", "zimmert_seldin", "exp3_ix")),
    *(mark("exhaustive", name, CONVERSIONS + " delays.d=9") for name in ("patient", "conversion_thompson")),
    mark("exhaustive", "anonymous", BY_ARM),
]


@pytest.mark.parametrize(("name", "world"), CASES)
def test_a_built_in_learner_stays_in_lanes_with_the_same_bits(name, world):
    assert_same_as_alone(class_of(name), game_of(world))


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", NAMES)
def test_every_built_in_learner_gives_the_same_bits_whichever_way_it_runs(name):
    game = game_of(OWN)
    together, alone = (Simulation(name, class_of(name), game).play(SEEDS, width=w).traces for w in (None, 1))
    assert all(alone[name].tobytes() == together[name].tobytes() for name in alone)


@pytest.mark.slow
def test_a_table_of_delays_gives_the_same_bits():
    rng = np.random.default_rng(0)
    losses = rng.random((300, 3))
    assert_same_as_alone(class_of("exp3"), Game(3, 300, lambda _: losses, rng.integers(0, 40, (300, 3)), 300))


class Tuned(Learner):
    """Is told each seed's D, branches on its feedback, reads an array, and counts in lanes."""

    def __init__(self, arms, horizon, total_delay):
        self.eta, self.unused = sqrt(log(arms) / (arms * horizon + total_delay)), total_delay
        self.weights, self.ones, self.discounts = (
            ExponentialWeights(arms, self.eta),
            Lanes(),
            0.9 ** np.arange(9),
        )
        self.rounds = np.zeros(1)
        self.report = {"rounds": self.rounds}
        self.patience = 3 + total_delay % 5 / 1

    def act(self, t):
        self.rounds[0] = t
        return self.weights.play()

    def learn(self, t, feedback):
        if feedback.loss > 0.5:
            self.ones += 1
            self.weights.charge(feedback.arm, self.discounts[t - feedback.round] / feedback.probability)

    def tuning(self):
        return {"twice_eta": 2 * self.eta, "ones": self.ones, "D": self.unused, "T": self.report["rounds"][0]}


@pytest.mark.slow
def test_a_plug_in_with_its_own_rate_in_each_seed_stays_in_lanes_in_the_real_command(
    command, unreported, write
):
    write(
        "mine.py",
        f"from {__name__} import Tuned\n\nclass Alone(Tuned):\n    one_seed = True\n\nclass Mine(Tuned): ...",
    )
    line = f"run learner=mine.Mine,mine.Alone {OWN} arms=3 horizon=400 seeds=35 cluster=inline out=out"
    lines = [each for each in command(f"{line} --dry-run").out.splitlines() if "cell(s) of" in each]
    assert (
        f"Mine play up to {WIDTH} seeds" in lines[0]
        and "Alone play one seed" in lines[1]
        and "one_seed" in lines[1]
    )
    assert unreported(line).status == 0

    results = lagbandit.load("out")
    for frame in results.traces, results.analysis.stored.runs:
        mine, alone = (
            frame.filter(pl.col("cell") == cell).drop("cell").collect() for cell in results.summary["cell"]
        )
        assert mine.height >= 35 and mine.sort("seed", maintain_order=True).equals(
            alone.sort("seed", maintain_order=True)
        )
    assert mine["tuning"].n_unique() == 35


class Counting(Learner):
    def __init__(self, arms):
        self.weights, self.count, self.seen = Table(arms, 1.0), 0, np.zeros(4)
        self.records = np.zeros(1, [("n", float)])

    def act(self, t):
        self.weights[0] = 1 + self.count + self.seen[0]
        return self.weights

    def learn(self, t, feedback):
        self.count += 1


def why_one_seed(cls):
    with at_width(WIDTH), pytest.raises(CannotShareLoop) as refusal:
        Simulation("it", cls, game_of(OWN)).loop(range(WIDTH))
    return str(refusal.value)


@pytest.mark.parametrize(
    "statement",
    [
        "self.seen[0] += 1",
        "self.skipped = t",
        *(
            mark("slow", each)
            for each in (
                "part = self.seen[:2]; part[0] = t",
                "self.seen.fill(t)",
                "self.seen.flat[0] = t",
                "np.add(self.seen, 1, self.seen)",
                "np.fill_diagonal(self.seen.reshape((2, 2)), t)",
                "for x in np.nditer(self.seen): x[()] = t",
                "self.records[0].n += 1",
            )
        ),
    ],
)
def test_a_learn_that_changes_what_the_seeds_would_share_runs_one_seed_at_a_time(statement):
    scope = {"np": np}
    exec(f"def learn(self, t, feedback):\n    {statement}", scope)
    assert "`learn`" in why_one_seed(type("Changing", (Counting,), {"learn": scope["learn"]}))


class BranchingAct(Counting):
    def act(self, t):
        self.weights[0] = 2 if self.weights[1] > 3 else 1
        return self.weights

    def learn(self, t, feedback):
        self.weights[feedback.arm] += feedback.loss


class Windowed(Tuned):
    def act(self, t):
        self.ones += t > self.unused
        return self.weights.play()


class Reserving(Tuned):
    def reserve(self, t, rounds):
        self.discounts = np.full(9, self.eta)


class Choosing(Tuned):
    def __init__(self, arms, horizon, total_delay):
        super().__init__(arms, horizon, total_delay)
        self.other = ExponentialWeights(arms, 1.0)
        self.chosen = self.other if total_delay % 2 else self.weights


class Large(Tuned):
    def __init__(self, arms, horizon):
        super().__init__(arms, horizon, 0)
        self.history = Table(5_000_000)


@pytest.mark.parametrize(
    ("cls", "named"),
    [
        *((Counting, "self.count"), (BranchingAct, "`act`"), (Windowed, "self.unused")),
        *((Reserving, "`reserve`"), (Choosing, "one object"), (Large, "memory")),
    ],
)
def test_the_reason_for_one_seed_at_a_time_names_the_cause(cls, named):
    assert named in why_one_seed(cls)


@pytest.mark.slow
def test_a_learner_that_cannot_share_a_loop_still_plays():
    assert_same_as_alone(Counting, game_of(OWN), in_lanes=False)


@pytest.mark.slow
@pytest.mark.parametrize("first_with_a_table", [0, SEEDS[2]])
def test_seeds_that_draw_their_own_tables_of_delays_get_each_arms_delay(first_with_a_table):
    def delays(seed):
        return np.random.default_rng(seed).integers(0, 50, (200, 3) if seed >= first_with_a_table else 200)

    assert_same_as_alone(
        class_of("exp3"), Game(3, 200, Iid(3), delays(0), 9, own_delays=delays), in_lanes=False
    )


def test_planning_leaves_a_plug_ins_globals_as_they_were(command, write):
    write("mine.py", CACHING)
    done = command(f"run learner=mine.Caching {OWN} arms=3 horizon=50 seeds=32 --dry-run")
    assert "`reserve`" in done.out  # so it was built twice without meeting the other game's horizon


CACHING = f"""
from {__name__} import Reserving
HORIZONS = {{}}
class Caching(Reserving):
    def __init__(self, arms, horizon, total_delay):
        assert HORIZONS.setdefault(arms, horizon) == horizon
        super().__init__(arms, horizon, total_delay)
"""


def test_delays_or_feedback_that_take_much_memory_narrow_the_lanes_and_then_leave_them():
    def width(horizon, delay, laws):
        delays = np.broadcast_to(delay, horizon)
        game = Game(2, horizon, Iid(2), delays, laws=laws, own_delays=lambda seed: delays)
        return Simulation("exp3", class_of("exp3"), game).grouping(64).width

    assert [width(horizon, 0, None) for horizon in (10**5, 10**6, 2 * 10**6)] == [WIDTH, 8, 1]
    assert [width(3 * 10**6, d, [Fixed(d)] * 2) for d in (0, 10**6, 1_400_000, 10**9)] == [WIDTH, 8, 1, WIDTH]


LAWS = [Uniform(7), Uniform(10**12), Geometric(1), Geometric(50), Pareto(3, 0.5), Empirical([1, 5, inf])]


@given(st.sampled_from([*LAWS, Mixture(Fixed(1), Fixed(9), 0.3)]), st.lists(st.integers(1, 99), min_size=1))
def test_a_law_gives_the_same_delays_however_many_are_drawn_at_once(law, counts):
    rng = np.random.default_rng(1)
    in_parts = np.concatenate([law.draw(rng, count) for count in counts])
    assert np.array_equal(in_parts, law.draw(np.random.default_rng(1), sum(counts)))


@pytest.mark.parametrize("mean", [0, 1.9, 2, 2.1, 50, 1e15])
def test_geometric_delays_are_those_of_numpy(mean):
    expected = np.random.default_rng(2).geometric(1 / (1 + mean), 5000) - 1
    assert np.array_equal(Geometric(mean).draw(np.random.default_rng(2), 5000), expected)


@given(st.sampled_from(LAWS), st.integers(0, 9000), st.integers(1, 3000))
def test_the_guide_table_finds_what_a_search_finds(law, length, count):
    cdf, uniforms = law.cdf_below(length), np.random.default_rng(count).random(count)
    assert np.array_equal(cdf, law.cdf(np.arange(length)))
    uniforms[: length // 2] = np.minimum(cdf[: min(length // 2, count)], 0.5)  # ties
    assert np.array_equal(inverse_cdf(cdf, uniforms), cdf.searchsorted(uniforms, "right"))
