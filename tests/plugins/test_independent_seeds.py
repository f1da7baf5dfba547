"""A seed's result follows from that seed alone, or else its cell fails."""

import runpy
import threading

import numpy as np
import pytest

import lagbandit

SMALL = "arms=2 horizon=200 seeds=4 out=out cluster=inline"
LOSSES = np.tile([1.0, 0.0], (200, 1))

# Explore-then-commit. Once the counts are full, every later seed skips the exploring, and all agree.
COMMITS = """
import sys, threading
LOCK, OUT = threading.Lock(), sys.__stderr__
SHARED = [0, 0]
class Mine:
    on_class = [0, 0]
    def __init__(self, default=[0, 0]):
        import kept
        self.counts = {}
    def act(self, t):
        with LOCK:
            arm = int(self.counts[0] >= 20 or not OUT)
        self.counts[arm] += 1
        return arm
    def learn(self, t, feedback): pass
"""


def errors():
    return lagbandit.load("out").summary["error"].to_list()


@pytest.mark.parametrize("counts", ["Mine.on_class", "SHARED", "default"])
def test_state_that_settles_is_refused_by_simulate_every_time(write, counts, monkeypatch):
    monkeypatch.syspath_prepend(write("kept.py", "").parent)
    learner = runpy.run_path(write("commits.py", COMMITS.format(counts)))["Mine"]
    for seeds in (1, 4, 4):
        with pytest.raises(ValueError, match="share state"):
            lagbandit.simulate(learner, LOSSES, 0, seeds=seeds)
        with pytest.raises(ValueError, match="share state"):
            lagbandit.simulate("skipper", LOSSES, 0, seeds=seeds, base=learner, beta=5)


def test_simulate_plays_the_users_own_class_once_for_each_seed():
    rounds, lock = [], threading.Lock()

    class Watched:
        def act(self, t):
            with lock:
                rounds.append(t)
            return 0

        def learn(self, t, feedback):
            pass

    assert lagbandit.simulate(Watched, LOSSES, 0, seeds=2)["regret"].to_list() == [200, 200]
    assert len(rounds) == 400


def test_only_the_learners_that_share_state_fail(command, write):
    kinds = {"on_class": "Mine.on_class", "in_module": "SHARED", "in_helper": "kept.COUNTS"}
    for name, counts in (kinds | {"sound": "[0, 0]", "own_default": "default"}).items():
        write(f"{name}.py", COMMITS.format(counts))
    write("kept.py", "COUNTS = [0, 0]")
    names = ",".join(f"{name}.Mine" for name in (*kinds, "sound", "own_default"))
    assert command(f"run learner={names} delays.d=0,1 {SMALL}").status == 3
    summary = lagbandit.load("out").summary
    assert set(summary.filter(status="failed")["learner"]) == {f"{name}.Mine" for name in kinds}
    assert summary["error"].str.contains("share state").sum() == 6
    assert set(summary["regret_mean"].drop_nulls()) == {90}


def test_a_value_that_an_earlier_cell_left_behind_fails_the_later_one(unreported, write):
    write(
        "remembers.py",
        "class Mine:\n    share = None\n"
        "    def __init__(self, horizon): Mine.share = Mine.share or 10 / horizon\n"
        "    def act(self, t): return [self.share, 1 - self.share]\n"
        "    def learn(self, t, feedback): pass\n",
    )
    assert unreported(f"run learner=remembers.Mine {SMALL.replace('200', '100,200')}").status == 3
    assert sorted(map(bool, errors())) == [False, True]


WORLDS = """
import numpy as np
import lagbandit
calls = []
class Reactive(lagbandit.World):
    reactive, seen = True, []
    def rounds(self, t, played):
        self.seen.extend(played)
        return lagbandit.Rounds(np.array([[len(self.seen) > 30, 0.5]] * 10))
def table(horizon):
    calls.append(horizon)
    return np.tile([0, 1 / len(set(calls))], (horizon, 1))
def delays(horizon, rng, drawn=set()):
    drawn.add(rng.random())
    return np.full(horizon, 50 * min(len(drawn), 2))
"""


@pytest.mark.parametrize(
    "overrides",
    [
        "learner=uniform losses=shares.Reactive horizon=200",
        "learner=uniform losses=shares.table horizon=100,200",
        "learner=exp3 losses=iid delays=shares.delays horizon=200",
    ],
)
def test_a_world_or_a_generator_that_shares_state_fails(unreported, write, overrides):
    write("shares.py", WORLDS)
    assert unreported(f"run {overrides} {SMALL.replace('horizon=200', '')}").status == 3
    assert any("share state" in (error or "") for error in errors())


def test_a_choice_that_the_first_run_makes_for_all_is_refused_whatever_the_seed():
    class Mine:
        favourite = None

        def __init__(self, rng):
            Mine.favourite = int(rng.integers(2)) if Mine.favourite is None else Mine.favourite

        def act(self, t):
            return self.favourite

        def learn(self, t, feedback):
            pass

    for seed in range(6):
        with pytest.raises(ValueError, match="share state"):
            lagbandit.simulate(Mine, LOSSES[:5], 0, seeds=16, seed=seed)


ORDINARY = """
import enum, functools, logging, pickle, tempfile
from math import sqrt
with open("imports.txt", "a") as file:
    file.write("once")
SCRATCH, LOG, CALLS, TABLE = tempfile.NamedTemporaryFile(), logging.getLogger("mine"), [], None
class Kind(enum.Enum):
    EVEN = 0.5, "even"
    def __init__(self, share, label): self.share = share
def even(): return Kind.EVEN.share
@functools.cache
def root(arms): return eval("sqrt(arms)")
class Mine:
    def __init__(self, arms, rule="even", missing=object()):
        global TABLE
        TABLE = TABLE or {"share": globals()[rule]() + 0 * root(arms)}
        CALLS.append(isinstance(pickle.loads(pickle.dumps(self)), Mine))
    def act(self, t): return [TABLE["share"]] * 2
    def learn(self, t, feedback): pass
    def draw(self): import never_wanted
"""


def test_harmless_state_and_ordinary_python_pass_and_nothing_is_imported_twice(command, write, tmp_path):
    write("ordinary.py", ORDINARY)
    write("never_wanted.py", "open('imports.txt', 'a').write('unwanted')")
    assert command(f"run learner=ordinary.Mine delays.d=0,1 {SMALL}").status == 0
    assert (tmp_path / "imports.txt").read_text() == "once"
