"""What a plug-in's compiled code may write, what it is told otherwise, and what names its machine code."""

import math
import sys
from types import ModuleType

import numpy as np
import pytest

from lagbandit import InputError, simulate
from lagbandit.compiled import Compiled, Lanes, Learner, Table, run_compiled
from support.internals import WIDTH, at_width, disk_cache, fingerprint

SOURCE = """import math, numba, numpy as np
from lagbandit.compiled import *
{}
class Mine(Compiled):
    def __init__(self, rows=3):
        self.table, self.arm, self.x, self.array = Table(rows, 2.0), Lanes(1), Lanes(4), np.zeros(3)
        self.whole, self.real = 0, 0.0

    def run(self):
        table, arm, x = self.table, self.arm, self.x
        {}
"""


@pytest.fixture
def mine(monkeypatch):
    def define(line, preamble=""):
        monkeypatch.setitem(sys.modules, "mine", module := ModuleType("mine"))
        exec(compile(SOURCE.format(preamble, line), "mine.py", "exec"), vars(module))
        return module.Mine

    return define


@pytest.mark.parametrize("width", [1, WIDTH])
def test_the_usual_spellings_work_on_lanes(mine, width):
    cls = mine("table[arm] += x; self.x = table[arm] + max(x, 5) * min(1, x) + math.sqrt(x) * (arm == 1)")
    with at_width(width):
        run_compiled(done := cls())
    assert done.x.values.tolist() == [[6 + 5 + 2] * width]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("if x > 1: self.whole = 1", "where(condition, a, b)"),
        ("self.x = x ** 2", "x * x"),
        ("self.x = math.exp(x)", "lagbandit.compiled"),
        ("self.array[arm] += 1", "Table"),
        ("self.x = table[int(arm)]", "table[arm]"),
        ("self.whole += 0.5", "0.0"),
        ("self.real = x", "Lanes()"),
        ("self.real = np.zeros(3)[0]", "__init__"),
        ("self.x = pick(self.array, arm)", "Table"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(mine, line, remedy):
    with pytest.raises(InputError, match=r"mine\.py, line 11: ") as refusal:
        run_compiled(mine(line)())
    assert remedy in str(refusal.value) and "double" not in str(refusal.value)


class ReturnsAnArray(Learner):
    def __init__(self, arms):
        self.weights = np.ones(arms)

    def act(self, t):
        return self.weights

    def learn(self, t, feedback):
        pass


class MisspellsAField(Learner):
    def __init__(self, arms):
        self.weights, self.total = Table(arms, 1.0), Lanes(arms)

    def act(self, t):
        return self.weights, self.total

    def learn(self, t, feedback):
        self.weights[feedback.action] += 1


@pytest.mark.parametrize(
    ("cls", "remedy"), [(ReturnsAnArray, "Table"), (MisspellsAField, "action.*plugins.md")]
)
def test_a_breach_of_the_contract_gets_a_remedy(cls, remedy):
    with pytest.raises(InputError, match=remedy):
        simulate(cls, np.zeros((4, 2)), 0)


@pytest.mark.parametrize("rows", [3, 40])
@pytest.mark.parametrize("arm", [-1, 0.5, 40, math.nan])
def test_an_arm_outside_a_table_is_an_error_at_any_size(mine, rows, arm):
    learner = mine("add_at(table, arm, x)")(rows)
    learner.arm.values[0, -1] = arm
    with pytest.raises(IndexError, match="arm"):
        run_compiled(learner)


def test_an_index_outside_an_array_names_its_line(mine):
    with pytest.raises(IndexError, match=r"mine\.py, line 11"):
        run_compiled(mine("self.array[self.whole + 3] = 1")())


def test_two_names_for_one_object_share_its_numbers():
    class Counter(Compiled):
        def __init__(self):
            self.count = 0

    class Holder(Compiled):
        def __init__(self, counter):
            self.before, self.counter = 0.0, counter

    class Pair(Compiled):
        def __init__(self):
            self.one = self.other = Counter()
            self.holder = Holder(self.one)

        def run(self):
            self.one.count += 1
            self.other.count += 10
            self.holder.counter.count += 100

    run_compiled(pair := Pair())
    assert pair.one.count == 111


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f = 1.0", "f = 2.0"),
        ("f = np.zeros(2)", "f = np.ones(2)"),
        ("f = minimum", "f = maximum"),
        ("f = math.exp", "f = math.log"),
        ("f = compiled(lambda: 1)", "f = compiled(lambda: 2)"),
        ("g = 1; f = compiled(lambda: g)", "g = 2; f = compiled(lambda: g)"),
    ],
)
def test_a_fingerprint_follows_all_that_the_code_could_read(mine, before, after):
    first, again, edited = (fingerprint(mine("f", preamble)) for preamble in (before, before, after))
    assert first and edited and first == again != edited


def test_code_that_calls_a_users_numba_function_is_not_kept(mine):
    assert fingerprint(mine("f", "f = numba.njit(lambda: 1)")) is None


def test_processors_do_not_share_cache_files(monkeypatch):
    def files():
        return disk_cache.cached()(test_processors_do_not_share_cache_files)._cache._impl.filename_base

    ours = files()
    monkeypatch.setattr(disk_cache, "_PROCESSOR", "another")
    assert files() != ours
