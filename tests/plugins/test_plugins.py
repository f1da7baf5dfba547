"""Users' own learners and generators."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lagbandit
from lagbandit.compiled import Learner, Table, where
from support.internals import WorkerPayload, loader, one_command

DOCS = Path(__file__).parents[2] / "docs"
SMALL = "--config-dir conf cluster=inline out=out arms=2 horizon=50 seeds=3"
LOSSES = np.tile([0.0, 1.0], (10, 1))


def in_a_new_process(arguments, folder):
    done = subprocess.run(
        [sys.executable, "-m", "lagbandit", *arguments], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_manuals_compiled_learner_plays_as_its_plain_one(command, tmp_path):
    shutil.copytree(DOCS / "examples/tutorial", tmp_path, dirs_exist_ok=True)
    plain, fast = (runpy.run_path(f"{name.lower()}.py")[name] for name in ("Plain", "Fast"))
    losses = np.random.default_rng(0).random((200, 3))
    regrets = (
        lagbandit.simulate(cls, losses, np.arange(200) % 5, seeds=4)["realised_regret"]
        for cls in (plain, fast)
    )
    assert np.array_equal(*regrets)


RIVER = """
from omegaconf import OmegaConf
from river.bandit import Exp3
from river_tools import reward

OmegaConf.register_new_resolver("inverse", lambda x: 1 / x)


class River:
    def __init__(self, arms, rng, gamma):
        self.arms, self.policy = list(range(arms)), Exp3(gamma=gamma, seed=int(rng.integers(2**32)))

    def act(self, t):
        return self.policy.pull(self.arms)

    def learn(self, t, feedback):
        self.policy.update(feedback.arm, reward(feedback.loss))
"""


@pytest.mark.slow
def test_rivers_exp3_sweeps_on_ray_with_a_local_module_a_resolver_and_a_rescaled_file(write, tmp_path):
    write("mine/wrapped_river.py", RIVER)
    write("mine/river_tools.py", "def reward(loss):\n    return 1 - loss\n")
    write("mine/conf/learner/river.yaml", "_target_: wrapped_river.River\ngamma: ${inverse:${arms}}\n")
    write("rewards.csv", "a,b,c,d,e\n" + "30,10,10,10,10\n" * 400)
    line = "run --config-dir mine/conf learner=river,uniform losses=file losses.path=rewards.csv delays.d=0,5"
    line += " losses.kind=reward losses.rescale=true seeds=8 cluster.cpus=2 out=out"
    in_a_new_process(line.split(), tmp_path)
    summary = lagbandit.load(tmp_path / "out").summary
    river, uniform = (summary.filter(learner=name) for name in ("river", "uniform"))
    assert river["learner.gamma"].to_list() == [0.2, 0.2]
    assert (river["regret_high"] < 0.6 * uniform["regret_mean"]).all()
    assert (river["regret_se"] > 0).all()


def test_editing_a_plug_in_or_what_it_imports_reruns_its_cells(unreported, write):
    methods = " def act(self, t): return ARM\n def learn(self, t, feedback): pass\n"
    write("edited/learner.py", f"from edited.choice import ARM\nclass Mine:\n{methods}")
    write("conf/learner/mine.yaml", "_target_: edited.learner.Mine")
    for arm, regret, said in ((0, 0, "2 simulated"), (0, 0, "0 simulated"), (1, 25, "1 simulated")):
        write("edited/choice.py", f"ARM = {arm}\n")
        assert said in unreported(f"run learner=mine,uniform {SMALL}").err
        assert lagbandit.load("out").summary["regret_mean"][0] == regret
    assert lagbandit.load("out", everything=True).summary["series"].n_unique() == 3


def test_a_worker_without_the_users_folder_gets_a_copy():
    with one_command():
        loader.install(WorkerPayload(modules={"travelling/inner.py": "VALUE = 7"}, folders=["gone"]))
        from travelling.inner import VALUE

    assert VALUE == 7


def test_own_generators(command, write):
    write(
        "own_problems.py",
        "import numpy as np\n"
        "def blocks(arms, horizon, level=1.0):\n"
        "    for _ in range(horizon // 10): yield np.tile([0, level], (10, 1))\n"
        "def waits(horizon, rng): return rng.integers(1, 3, horizon)\n",
    )
    write("conf/losses/blocks.yaml", "_target_: own_problems.blocks")
    write("conf/delays/waits.yaml", "_target_: own_problems.waits")
    result = command(f"run learner=uniform losses=blocks losses.level=0.5,2 delays=waits instances=2 {SMALL}")
    good, bad = lagbandit.load("out").summary.partition_by("status")
    assert result.status == 3
    assert (good["regret_mean"].to_list(), good["max_delay"].to_list()) == ([12.5] * 2, [2, 2])
    assert re.search(r"row 1, column 2\b.*2\.0", bad["error"][0])
    assert "2 failed" in command("status out").out


@pytest.mark.parametrize(("group", "shape"), [("losses", "(horizon, 2)"), ("delays", "horizon")])
def test_a_generator_with_its_own_randomness_fails_its_cell(command, write, group, shape):
    source = "import numpy as np\nshared = np.random.default_rng(0)\n"
    source += f"def make(horizon): return shared.integers(2, size={shape})"
    write(f"unseeded_{group}.py", source)
    write(f"conf/{group}/unseeded.yaml", f"_target_: unseeded_{group}.make")
    assert command(f"run {group}=unseeded {SMALL}").status == 3
    assert "`rng`" in lagbandit.load("out").summary["error"][0]


@pytest.mark.parametrize(
    ("source", "config", "message"),
    [
        ("", "eta: 1", "_target_"),
        ("", "_target_: nowhere.Mine", "nowhere.Mine"),
        ("class Mine(:\n", "_target_: faulty.Mine", "line 1"),
        ("class Mine: pass", "_target_: faulty.Mine", "act and learn"),
        (
            "class Mine:\n act = learn = 1\n def __init__(self, eta): pass",
            "_target_: faulty.Mine",
            "learner.eta",
        ),
        (
            "class Mine:\n act = learn = 1\n def __init__(self, eta): pass",
            "_target_: faulty.Mine\netta: 1",
            "'eta'",
        ),
    ],
)
def test_a_plug_in_that_cannot_run_is_refused(command, write, source, config, message):
    write("faulty.py", source)
    write("conf/learner/mine.yaml", config)
    result = command(f"run learner=mine {SMALL}")
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("play", "message"),
    [
        ([1.5, -0.5], "-0.5"),
        ([0.5, np.nan], "sum.* nan"),
        ([0.5, 0.4], "sum.* 0.9"),
        ([1.0], "2 probabilities"),
        (2, "0 to 1"),
        (None, "None"),
    ],
)
def test_bad_probabilities_name_the_learner_seed_and_round(play, message):
    built = []

    class Faulty:
        def act(self, t):
            if t == 1:
                self.seed = len(built)
                built.append(self)
            return play if (self.seed, t) == (35, 4) else np.float32([1 / 3, 2 / 3])

        def learn(self, t, feedback):
            pass

    with pytest.raises(ValueError, match=f"'Faulty', seed 35, round 4: .*{message}"):
        lagbandit.simulate(Faulty, LOSSES, np.zeros(10))


def test_a_compiled_learner_is_checked_too():
    class Drifting(Learner):
        def __init__(self, arms):
            self.weights = Table(arms, 0.5)

        def act(self, t):
            return self.weights, 1.0

        def learn(self, t, feedback):
            self.weights[0] += where(feedback.arm == 1, 0.25 * (t == 3), 0)

    with pytest.raises(ValueError, match=r"'Drifting', seed \d+, round 4: .* sum.* 1.25"):
        lagbandit.simulate(Drifting, LOSSES, np.zeros(10))


def test_a_learner_that_does_not_compile_is_told_where():
    class Misspelt(Learner):
        def __init__(self, arms):
            self.weights = Table(arms, 0.5)

        def act(self, t):
            return self.wieghts, 1.0

        def learn(self, t, feedback):
            pass

    with pytest.raises(ValueError, match=r"test_plugins.py, line \d+: .*'wieghts'"):
        lagbandit.simulate(Misspelt, LOSSES, np.zeros(10))
