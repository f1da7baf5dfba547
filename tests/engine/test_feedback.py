"""What each feedback model shows a learner, and what it hides."""

import numpy as np
import pytest
from hypothesis import given

from lagbandit import InputError
from support.games import games, play, random_game

MODELS = ["timestamped", "announced", "unstamped", "anonymous", "full"]


def spy(model, script=None):
    """A plain learner that notes all it is given, and whose plays depend on all of it."""

    class Spy:
        feedback, seen = model, []

        def __init__(self, arms):
            self.arms = arms
            self.seen.clear()

        def act(self, t, *delay):
            self.seen.append(("act", t, *delay))
            return script[t - 1] if script else sum(repr(self.seen).encode()) % self.arms

        def learn(self, t, feedback):
            self.seen.append((t, *(np.asarray(value).tolist() for value in feedback)))

    return Spy


def seen(model, losses, delays, script=None):
    learner = spy(model, script)
    play(learner, losses, delays, range(1))
    return learner.seen


@pytest.mark.parametrize("model", MODELS)
@given(games(30))
def test_a_learner_gets_exactly_what_its_model_allows(model, drawn):
    losses, delays = drawn
    horizon, arms = losses.shape
    script, expected = [t * t % arms for t in range(horizon)], []
    for t in range(1, horizon + 1):
        expected.append(("act", t, min(delays[t - 1], horizon - t)) if model == "announced" else ("act", t))
        due = [
            (s, script[s - 1], losses[s - 1, script[s - 1]])
            for s in range(1, t + 1)
            if s + delays[s - 1] == t
        ]
        arrivals = {
            "unstamped": sorted((t, arm, loss) for _, arm, loss in due),
            "anonymous": [(t, script[t - 1], sum(loss for *_, loss in due))],
            "full": [(t, s, losses[s - 1].tolist()) for s, *_ in due],
        }
        expected += arrivals.get(model, [(t, *each, 1.0) for each in due]) * (t < horizon)
    assert seen(model, losses, delays, script) == expected


@pytest.mark.parametrize("model", MODELS)
def test_future_delays_and_losses_change_nothing(model):
    losses, delays = random_game(0, 3, 40, 6)
    other_losses, other_delays = losses.copy(), delays.copy()
    unknown = np.arange(1, 41) > 20 if model == "announced" else np.arange(1, 41) + delays > 20
    other_delays[unknown] += 3
    other_losses[np.arange(1, 41) + delays > 20] = 0.5
    before, after = seen(model, losses, delays), seen(model, other_losses, other_delays)
    shared = next(i for i, event in enumerate(before) if event[:2] == ("act", 21))
    assert before[:shared] == after[:shared]
    assert before != after


@pytest.mark.parametrize("model", MODELS)
def test_only_full_information_shows_the_arms_not_played(model):
    losses, delays = random_game(1, 2, 30, 3)
    assert (seen(model, losses, delays, [0] * 30) != seen(model, losses * [1, 0], delays, [0] * 30)) == (
        model == "full"
    )


@pytest.mark.parametrize(
    ("model", "other_losses", "other_delays"),
    [
        ("unstamped", [0.5, 0.25], [3, 2]),  # which round had which loss, in the order of arrival
        ("anonymous", [0.75, 0.0], [3, 2]),  # how the sum splits
        ("anonymous", [0.0, 0.75], [0, 2]),  # and whether a loss of 0 came at all
    ],
)
def test_hidden_facts_change_nothing(model, other_losses, other_delays):
    def view(model, first_losses, first_delays):
        losses = np.tile(np.array([*first_losses, 0.1, 0.2, 0.3, 0.4])[:, None], 2)
        return seen(model, losses, [*first_delays, 0, 0, 0, 0], [0] * 6)

    assert view(model, [0.25, 0.5], [3, 2]) == view(model, other_losses, other_delays)
    assert view("timestamped", [0.25, 0.5], [3, 2]) != view("timestamped", other_losses, other_delays)


def test_many_arrivals_at_once_are_sorted_for_each_seed():
    losses = random_game(2, 3, 300, 0)[0]
    delays, script = np.maximum(299 - np.arange(1, 301), 0), [t % 3 for t in range(300)]
    arrivals = [event for event in seen("unstamped", losses, delays, script) if event[0] == 299]
    assert arrivals == sorted((299, arm, losses[t, arm]) for t, arm in enumerate(script[:299]))


def test_a_learner_is_told_only_the_facts_it_names():
    told = {}

    class Asks(spy("timestamped")):
        def __init__(self, arms, max_delay, rate=1, **rest):
            super().__init__(arms)
            told.update(max_delay=max_delay, rate=rate, **rest)

    play(Asks, np.zeros((4, 2)), [9, 0, 0, 0], range(1), rate=2)
    assert told == {"max_delay": 3, "rate": 2}


def test_an_unknown_model_is_refused():
    with pytest.raises(InputError, match=r"'timestamp'.*'timestamped'"):
        seen("timestamp", np.zeros((2, 2)), [0, 0])


def test_a_greedy_learner_gains_nothing_on_coin_blocks():
    """Feedback one round early would let it play a block's best arm in the block's last round."""

    class Greedy:
        feedback = "full"

        def __init__(self):
            self.arm = 0

        def act(self, t):
            return self.arm

        def learn(self, t, feedback):
            self.arm = int(feedback.losses.argmin())

    losses = np.random.default_rng(0).integers(0, 2, (2000, 2)).repeat(2, axis=0)
    paid = play(Greedy, losses, np.full(4000, 1), range(1))["regret"][0, -1] + losses.sum(axis=0).min()
    assert abs(paid - 2000) < 4 * 2000**0.5  # a leak would pay about 1,500
