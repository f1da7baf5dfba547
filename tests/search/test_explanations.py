"""What a search says the learner did, and whether a small change undoes its counterexample."""

import numpy as np
import pytest

from support.internals import behaviour
from support.search_commands import replay, search, unreported_search

ONE_SIZE = '--where "K == 2 and T <= 1024"'


def described(losses, on_first_arm, changes=0):
    """Describes a game of 100 stretches of 10 rounds, from each one's losses and the learner's play."""
    losses, first = np.broadcast_to(losses, (100, 2)).astype(float), np.broadcast_to(on_first_arm, 100)
    probabilities = np.column_stack([first, 1 - first])
    paid = (probabilities * losses).sum(axis=1)
    game = behaviour.GameSummary(
        *(np.arange(10, 1001, 10), np.stack([losses] * 3, 1), np.zeros((100, 3))),
        *(np.broadcast_to(changes, 100), probabilities, paid, 8),
    )
    return " ".join(behaviour.on_a_table(game, has_switches=False))


WAVE = np.tile([[0, 1], [0.9, 0]], (50, 1))
KINDS = {
    "keeps to arm 2": ([[1, 1]] * 30 + [[0, 0.8]] * 70, np.repeat([0.5, 0], [30, 70])),
    "hardly learns": ([0, 1], 0.52),
    "raise its probability of arm 1": ([0, 1], np.minimum(np.linspace(0.5, 3, 100), 1)),
    "out of step": (WAVE, np.tile([0.1, 0.9], 50), 1),
    "no more than arm 1": (WAVE, np.tile([1, 0], 50), 1),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_way_to_fail_gets_its_own_words(kind):
    assert [each for each in KINDS if each in described(*KINDS[kind])] == [kind]


def test_it_finds_the_rounds_in_which_regret_grows():
    said = described(*KINDS["keeps to arm 2"])
    assert (
        "rounds 301 to 1,000" in said and "loses 0.8 a round, against 0 for arm 1" in said and "tie" in said
    )


def test_changes_of_the_better_arm_are_blamed_only_if_they_cost_the_learner():
    """The learner explores while the arms take turns, and then commits to the wrong one."""
    losses, changes = [*WAVE[:12], *[[1, 0]] * 88], np.repeat([1, 0], [12, 88])
    said = described(losses, [0.1, 0.9] * 6 + [1] * 88, changes)
    assert "rounds 121 to 1,000" in said and "keeps to arm 1" in said and "changes" not in said
    assert "about every 10 rounds" in described(*KINDS["out of step"])


@pytest.mark.slow
def test_a_short_search_that_finds_nothing_says_that_it_is_weak():
    found = unreported_search(f"learner=exp3 arms=2 horizon=64 --bound T --trials 20 {ONE_SIZE}").findings
    assert not found.found and "weak evidence" in found.remarks[0]


@pytest.mark.slow
def test_deterministic_ucb_is_broken_by_a_fragile_game():
    found = search(
        f"learner=delayed_ucb delays=none arms=2 horizon=1024 --bound sqrt(K*T*ln(T)) --trials 160 {ONE_SIZE}"
    )
    assert "violated by delayed_ucb" in found.out[:70] and "fragile" in found.out
    assert " ".join(found.findings.behaviour) in found.out
    undoing = next(each for each in found.findings.changes if each.undoes_it)
    assert replay(undoing.game._asdict()).status == 0 and replay(found.games[0]).status == 1


@pytest.mark.slow
def test_exp3_is_broken_by_a_robust_game_that_needs_its_delays():
    line = f"learner=exp3 arms=2 horizon=1024 --bound sqrt(2*K*T*ln(K)) --trials 60 {ONE_SIZE}"
    said = " ".join(unreported_search(line).findings.fragility)
    assert "robust" in said and "It needs its delays" in said


@pytest.mark.slow
def test_a_change_that_leaves_the_condition_is_not_played():
    found = unreported_search(
        'learner=exp3 arms=2 horizon=256 --bound 20 --trials 40 --where "D > 0"'
    ).findings
    assert found.changes and not any("no delay" in each.game.description for each in found.changes)
