"""Each world against what its definition says, as seen by a learner that notes all it is told."""

import json
from math import inf
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagbandit
from lagbandit import InputError, Rounds, World
from lagbandit.compiled import Guarantee
from support.internals import (
    Game,
    Part,
    PlayLog,
    Problem,
    PythonWorld,
    SharedTable,
    Simulation,
    guarantee,
    loss_generators,
)
from support.internals import delay_generators as generators
from support.internals import draw_draw as draw

TARGETS = {
    "iid": "stochastic.Iid",
    "conversions": "stochastic.Conversions",
    "reactive": "reactive.Reactive",
    "policies": "contexts.Policies",
    "arya_yang": "contexts.AryaYang",
    "gap": "loss_generators.gap",
}


def world(losses, delays=("none", {}), arms=3, horizon=300, checkpoints=None):
    parts = (
        Part(losses[0], f"lagbandit.worlds.{TARGETS[losses[0]]}", json.dumps(losses[1])),
        Part(delays[0], f"lagbandit.worlds.delay_generators.{delays[0]}", json.dumps(delays[1])),
    )
    return draw(Problem(*parts, arms, horizon), {}, checkpoints or horizon)


class Watched(NamedTuple):
    arms: np.ndarray
    shown: list  # what `act` was given after t
    heard: list  # (t, feedback)
    traces: dict


def watch(game, model="timestamped", choose=None, seed=0):
    """Unless `choose(t)` gives them, the plays depend on everything that the learner has been told."""
    arms, shown, heard = [], [], []

    class Spy:
        feedback, accepts = model, ("unbounded",)

        def __init__(self):
            self.mixed = 0

        def note(self, *told):
            self.mixed = crc32(np.hstack([np.ravel(each) for each in told]).tobytes(), self.mixed)

        def act(self, t, *more):
            self.note(t, *more)
            shown.extend(more)
            arms.append(choose(t) if choose else self.mixed % game.arms)
            return arms[-1]

        def learn(self, t, feedback):
            self.note(t, *feedback)
            heard.append((t, feedback))

    traces = Simulation("spy", Spy, game, width=1).play(range(seed, seed + 1)).traces
    return Watched(np.array(arms), shown, heard, traces)


def columns(watched):
    """The arrivals as arrays: the delay, and then the arm and the loss."""
    return np.array([(t - each.round, each.arm, each.loss) for t, each in watched.heard]).T


def table(losses, delays, window=None, **more):
    environment = SharedTable(lambda _: losses)
    environment.window = window
    return Game(losses.shape[1], len(losses), environment, delays, len(losses), **more)


def test_iid_losses_have_their_means_and_regret_sums_the_gaps():
    game = world(("iid", {"means": [0.9, 0.2, 0.5]}), horizon=3000)
    first, second = (watch(game, choose=lambda t: t % 3, seed=seed) for seed in (0, 1))
    _, arms, losses = columns(first)
    assert [losses[arms == arm].mean() for arm in range(3)] == pytest.approx([0.9, 0.2, 0.5], abs=0.05)
    assert first.traces["regret"] == pytest.approx(np.array([0.7, 0, 0.3])[first.arms].cumsum())
    assert first.traces["realised_regret"][:-1] == pytest.approx(losses.cumsum() - 0.2 * np.arange(1, 3000))
    assert abs(np.corrcoef(losses[arms == 2], columns(second)[2][arms == 2])[0, 1]) < 0.1


def test_a_seeds_losses_are_one_table_of_independent_arms_for_every_learner():
    game = world(("iid", {"means": [0.5, 0.5, 0.5]}), horizon=2000)
    whole = np.array([each.losses for _, each in watch(game, "full").heard])
    _, arms, losses = columns(watch(game))
    assert (losses == whole[np.arange(1999), arms.astype(int)]).all()
    assert np.corrcoef(whole.T) == pytest.approx(np.eye(3), abs=0.08)


def test_each_seed_draws_its_own_delays_and_is_told_its_own_total():
    game = world(("iid", {}), ("geometric", {"d": 5}))
    for seed in (0, 1):
        watched, own = watch(game, seed=seed), game.of_seed(seed)
        assert all(t - each.round == own.delays[each.round - 1] for t, each in watched.heard)
        assert watched.traces["outstanding"].sum() == own.total_delay
    assert game.of_seed(1).total_delay != game.total_delay
    assert world(("gap", {}), ("geometric", {"d": 5})).of_seed(1).own_delays is None


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([1, 4, 60]))
def test_a_table_of_delays_is_read_at_the_arm_played(seed, horizon, longest):
    rng = np.random.default_rng(seed)
    losses, delays = rng.random((horizon, 3)), rng.integers(0, longest, (horizon, 3))
    watched, rounds = watch(table(losses, delays)), np.arange(1, horizon + 1)
    due = rounds + delays[rounds - 1, watched.arms]
    assert [(t, each.round) for t, each in watched.heard] == sorted(
        (t, s) for t, s in zip(due, rounds, strict=True) if t < horizon
    )
    assert watched.traces["outstanding"].tolist() == [((rounds < t) & (due >= t)).sum() for t in rounds]
    assert table(losses, delays).total_delay == np.minimum(delays.max(axis=1), horizon - rounds).sum()


def test_the_delays_of_arms_not_played_change_nothing():
    rng = np.random.default_rng(0)
    losses, delays = rng.random((60, 3)), rng.integers(0, 5, (60, 3))
    arms = watch(table(losses, delays)).arms
    played = np.arange(3) == arms[:, None]
    assert (watch(table(losses, np.where(played, delays, 9))).arms == arms).all()
    assert (watch(table(losses, np.where(played, 9, delays))).arms != arms).any()


def test_delays_follow_the_law_of_the_arm_and_its_loss():
    laws = {"low": [0, "geometric:6"], "high": [7, 2]}
    game = world(("iid", {"means": [0.5, 0.25]}), ("by_loss", laws), 2, 12_000, 1)  # past one stack of draws
    waits, arms, losses = columns(watch(game, choose=lambda t: int(t % 4 > 0)))
    by_case = {(arm, loss): waits[(arms == arm) & (losses == loss)] for arm in (0, 1) for loss in (0, 1)}
    assert [set(by_case[case]) for case in ((0, 0), (0, 1), (1, 1))] == [{0}, {7}, {2}]
    assert (by_case[1, 0].mean(), by_case[1, 0].var()) == pytest.approx((6, 42), rel=0.1)
    assert [law.mean for law in game.delay_laws] == [3.5, 0.75 * 6 + 0.25 * 2]


def test_only_successes_within_the_window_are_reported():
    rng = np.random.default_rng(1)
    losses, delays = rng.choice([0, 0.25, 1], (80, 3)), rng.integers(0, 8, 80)
    watched = watch(table(losses, delays, window=4), "conversions")
    paid = losses[np.arange(80), watched.arms]
    told = (paid < 1) & (delays <= 4)
    expected = [(s + 1 + delays[s], (s + 1, watched.arms[s], 1 - paid[s])) for s in np.flatnonzero(told)]
    assert watched.heard == sorted(each for each in expected if each[0] < 80)

    # A failure and a late success look alike, and a failure's delay is never shown.
    hidden = losses.copy()
    hidden[np.arange(80), watched.arms] = np.where(told, paid, np.where(paid == 1, 0, 1))
    other = table(hidden, np.where(told, delays, np.where(paid == 1, 5, 0)), window=4)
    assert (watch(other, "conversions").arms == watched.arms).all()
    assert (watch(table(hidden, delays, window=4), "conversions").arms != watched.arms).any()


def test_a_reactive_adversary_charges_the_arm_played_last():
    watched = watch(world(("reactive", {"base": [0.7, 0.3, 0.5]})))
    resulting = np.tile([0.7, 0.3, 0.5], (300, 1))
    resulting[np.arange(1, 300), watched.arms[:-1]] = 1
    paid = resulting[np.arange(300), watched.arms]
    assert columns(watched)[2].tolist() == paid[:-1].tolist()
    assert watched.traces["regret"] == pytest.approx(paid.cumsum() - resulting.cumsum(axis=0).min(axis=1))


def test_a_log_gives_each_arm_its_own_rows():
    rows = [(0, 0.25, 3), (1, 1.0, 0), (0, 0.75, 1), (1, 0.0, 2**31 - 1), (0, 0.25, 3)]
    plays = np.array(rows, [("arm", int), ("loss", float), ("delay", int)])
    parts = (
        Part("log", "lagbandit.log", "{}", "digest"),
        Part("none", "lagbandit.worlds.delay_generators.none"),
    )
    game = draw(
        Problem(*parts, 2, 2000),
        {("losses", "digest"): PlayLog({name: plays[name] for name in plays.dtype.names})},
    )
    watched = watch(game, choose=lambda t: t % 2)
    seen = [(arm, loss, wait) for wait, arm, loss in columns(watched).T]
    shares = {row: seen.count(row) / 1000 for row in set(seen)}
    assert shares == pytest.approx({rows[0]: 2 / 3, rows[2]: 1 / 3, rows[1]: 1 / 2}, abs=0.05)
    assert watched.traces["regret"] == pytest.approx(1000 * (0.5 - 1.25 / 3))
    assert watched.traces["outstanding"][0] == pytest.approx(1000 * (1 - shares[rows[1]]), abs=4)


def scripted(rounds, horizon=40, delay=2, arms=2, **declared):
    cls = type("Mine", (World,), {"rounds": staticmethod(rounds), **declared})
    setting = PythonWorld("mine", lambda seed: cls(), arms, horizon, random=False)
    return Game(arms, horizon, setting, np.full(horizon, delay), horizon)


def stretches(size, **arrays):
    return lambda t, played: Rounds(**{name: each[t - 1 : t - 1 + size] for name, each in arrays.items()})


@pytest.mark.parametrize("measure", ["best_arm", "best_per_round"])
@pytest.mark.parametrize("size", [1, 7, 40])
def test_a_world_shows_its_contexts_and_is_measured_by_its_means(measure, size, monkeypatch):
    monkeypatch.setattr(loss_generators, "BLOCK_ENTRIES", 10)  # so that long stretches come in pieces
    losses, means, contexts = np.random.default_rng(2).random((3, 40, 2))
    rounds = stretches(size, losses=losses, means=means, contexts=contexts)
    watched = watch(scripted(rounds, measure=measure, context_size=2), "contextual")
    assert np.array_equal(watched.shown, contexts)
    for _, each in watched.heard:
        assert each.loss == losses[each.round - 1, each.arm]
        assert np.array_equal(each.context, contexts[each.round - 1])
    best = means.cumsum(axis=0).min(axis=1) if measure == "best_arm" else means.min(axis=1).cumsum()
    assert watched.traces["regret"] == pytest.approx(means[np.arange(40), watched.arms].cumsum() - best)


def test_a_policy_class_gives_advice_and_the_measure():
    rng = np.random.default_rng(3)
    losses, contexts, policies = rng.random((40, 2)), rng.integers(3, size=40), rng.dirichlet([1, 1], (5, 3))
    rounds = stretches(9, losses=losses, contexts=contexts)
    watched = watch(scripted(rounds, measure="best_policy", policies=policies), "advice")
    advice = policies[:, contexts].swapaxes(0, 1)
    assert np.array_equal(watched.shown, advice)
    assert all(np.array_equal(each.advice, advice[each.round - 1]) for _, each in watched.heard)
    best = np.einsum("tji,ti->tj", advice, losses).cumsum(axis=0).min(axis=1)
    assert watched.traces["regret"] == pytest.approx(losses[np.arange(40), watched.arms].cumsum() - best)


@pytest.mark.parametrize("model", ["contextual", "advice"])
def test_means_other_arms_and_later_contexts_change_nothing(model):
    rng = np.random.default_rng(4)
    losses, means, contexts = *rng.random((2, 40, 2)), rng.integers(2, size=40)

    def plays(losses, means, contexts):
        rounds = stretches(40, losses=losses, means=means, contexts=contexts)
        return watch(scripted(rounds, measure="best_policy", policies=[[0, 1], [1, 1]]), model).arms

    arms = plays(losses, means, contexts)
    hidden = np.where(np.arange(2) == arms[:, None], losses, 0.5)
    assert (plays(hidden, 1 - means, contexts) == arms).all()
    later = plays(losses, means, np.where(np.arange(40) < 20, contexts, 1 - contexts))
    assert (later[:20] == arms[:20]).all()
    assert (later[20:] != arms[20:]).any()


def test_only_a_reactive_world_sees_the_plays(monkeypatch):
    monkeypatch.setattr(loss_generators, "BLOCK_ENTRIES", 6)
    seen = []

    def rounds(t, played):
        seen.append(played)
        return Rounds(np.zeros((5, 2)))

    game = scripted(rounds, reactive=True)
    seen.clear()
    assert np.concatenate(seen if (arms := watch(game, "contextual").arms).any() else []).tolist() == [
        *arms[:35]
    ]
    seen.clear()
    watch(scripted(rounds), "contextual")
    assert set(seen) == {None}


@pytest.mark.parametrize(
    ("rounds", "declared", "message"),
    [
        (np.zeros((3, 2)), {}, "lagbandit.Rounds"),
        (Rounds(np.zeros((0, 2))), {}, r"shape \(1, 2\)"),
        (Rounds(np.zeros((3, 5))), {}, r"shape \(3, 2\)"),
        (Rounds([[0, 2]]), {}, "unbounded"),
        (Rounds([[0, np.nan]]), {"unbounded": True}, "finite"),
        (Rounds([[0, 1]]), {"context_size": 2}, "`contexts`.*numbers"),
        (Rounds([[0, 1]], contexts=[[-1]]), {"context_size": 1}, "`contexts`"),
        (Rounds([[0, 1]], contexts=[2]), {"policies": [[0, 1]]}, "from 0 to 1"),
        (Rounds([[0, 1]], contexts=[0]), {"policies": [[0, 2]]}, "arm.* 0 to 1"),
        (Rounds([[0, 1]], delays=[1]), {}, "sets_delays"),
        (Rounds([[0, 1]], delays=[-1]), {"sets_delays": True}, "delay.*whole"),
        (Rounds([[0, 1]]), {"measure": "pseudo"}, "`means`"),
        (Rounds([[0, 1]]), {"measure": "best_policy"}, "`policies`"),
    ],
)
def test_a_world_that_breaks_the_contract_is_told_how(rounds, declared, message):
    with pytest.raises(InputError, match=message):
        scripted(lambda t, played: rounds, **declared)


def test_a_world_that_fails_late_or_draws_from_elsewhere_is_named():
    with pytest.raises(InputError, match=r"seed 0, round 8.*ZeroDivisionError"):
        watch(scripted(lambda t, played: Rounds([[0, 0 / (8 - t)]])), "contextual")
    outside = np.random.default_rng(0)
    with pytest.raises(InputError, match="`rng`"):
        scripted(lambda t, played: Rounds(outside.random((5, 2))))


@pytest.mark.parametrize(
    "written", ["3", "uniform:4", "geometric:7.5", "pareto:5:3", "power:2.5", "spikes:1:9:0.3", "lossy:0.7:2"]
)
def test_a_law_describes_its_own_draws(written):
    law = generators.by_arm(2, [written]).low[0]
    drawn, delays = law.draw(np.random.default_rng(0), 200_000), np.arange(-1, 40)
    assert law.cdf(delays) == pytest.approx((drawn[:, None] <= delays).mean(axis=0), abs=0.005)
    assert law.mean == pytest.approx(drawn.mean(), rel=0.02)
    for share in (0.01, 0.5, 0.69, 0.99):
        found = law.quantile(share)
        assert law.cdf(found - 1) < share <= law.cdf(found) if found < inf else law.cdf(1e15) < share
    assert law.quantile(1) >= drawn.max()


@pytest.mark.parametrize(
    ("losses", "delays", "said", "reason"),
    [
        ("iid", "fixed", 5.0, None),
        ("gap", "fixed", Guarantee(5.0, "pseudo"), "against the best mean"),
        ("iid", "fixed", Guarantee(5.0, probability=0.9), "against the best arm"),
        ("gap", "by_arm", 5.0, "depend on the arm"),
        ("gap", "by_arm", Guarantee(5.0, covers=("delays_by_arm",)), None),
        ("iid", "by_loss", Guarantee(5.0, "pseudo", covers=("delays_by_arm",)), "depend on the loss"),
        ("reactive", "fixed", 5.0, "sees past plays"),
        ("policies", "fixed", 5.0, "best policy"),
        ("gap", "fixed", Guarantee(5.0, "best_policy"), None),
    ],
)
def test_a_bound_counts_only_where_it_says_it_holds(losses, delays, said, reason):
    cls = type("Sure", (), {"theorem": lambda self, game: said})
    bound = guarantee(Simulation("sure", cls, world((losses, {}), (delays, {}))), "theorem")
    assert bound.value == 5 if reason is None else bound.value is None and reason in bound.reason


@pytest.mark.parametrize("laws", [[0, "spikes:0:200:0.01", 3], ["geometric:5", "lossy:0.99", "uniform:9"]])
def test_the_expected_total_delay_is_that_of_many_draws(laws):
    game, rng = world(("iid", {}), ("by_arm", {"laws": laws})), np.random.default_rng(0)
    for draw_longest in (game.draw_longest, lambda rng: game.arm_laws.longest_of(rng, game.horizon)):
        totals = [game.with_delays(draw_longest(rng)).total_delay for _ in range(2000)]
        error = np.std(totals) / 2000**0.5
        assert game.with_expected_delay().total_delay == pytest.approx(np.mean(totals), abs=3 * error)


def test_a_fact_is_passed_even_if_its_argument_has_a_default():
    class Asks:
        def __init__(self, delay_law, context_size=7):
            self.told = delay_law.mean, context_size

    game = world(("iid", {}), ("geometric", {"d": 5}))
    assert Simulation("asks", Asks, game).build().told == (5, 0)


@pytest.mark.slow
def test_delayed_exp3_with_delays_by_arm_matches_an_outside_implementation():
    losses, delays = np.tile([0.7, 0.5, 0.3, 0.5, 0.7], (20_000, 1)), np.tile([0, 0, 100, 0, 0], (20_000, 1))
    runs = lagbandit.simulate("delayed_exp3", losses, delays, seeds=400, eta=0.0008871473648, cap="none")
    assert runs["regret"].mean() == pytest.approx(1737.379, abs=4 * 1.6637 * 2**0.5)
