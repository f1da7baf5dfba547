"""What a plug-in's compiled code may write, and what it is told otherwise."""

import math
import sys
from types import ModuleType

import numpy as np
import pytest

from lagbandit import InputError, simulate
from lagbandit.compiled import Compiled, Lanes, Learner, Table, run_compiled
from support.internals import WIDTH, at_width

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


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("dtype", "line"),
    [
        (int, "self.array[0] += 0.004"),
        (bool, "self.array[self.whole] += 1"),
        (np.float32, "self.array[0] += 1e-9"),
        (int, "array = self.array; array += 0.5"),
        (float, "self.x = table[self.real + 0.5]"),
        slow(np.uint8, "self.array[0] += 255"),
        slow(np.float32, "array = self.array; array += 1e-9"),
        slow(np.uint64, "self.array[0] = -1"),
        slow(int, "self.array[0] = math.nan"),
        slow(int, "self.array[0], self.array[1] = 1, 0.5"),
        slow(int, "self.array[1:] = 0.5"),
        slow(int, "self.array[1:][0] /= 2"),
        slow(int, "self.array.flat[0] = 0.5"),
        slow(int, "self.array.fill(0.5)"),
        slow(int, "self.array[:2] = (0.5, 1.0)"),
        slow(np.uint8, "np.add(self.array, self.array, self.array)"),
        slow(float, "table[1.5] = x"),
        slow(float, "self.whole = len(rows_of(table, 0, 1.5))"),
        slow(float, "for i in range(2.5): self.whole += 1"),
    ],
)
def test_a_number_is_never_silently_cut(mine, dtype, line):
    (instance := mine(line)()).array = np.ones(3, dtype)
    with pytest.raises(InputError, match=r"mine\.py, line 11: .*(not hold|whole number|not of the kind)"):
        run_compiled(instance)


@pytest.mark.parametrize("dtype", [np.int32, slow(bool), slow(np.float32)])
def test_a_number_that_fits_is_stored(mine, dtype):
    line = "self.array[0] = self.real; self.array[1] -= 1; self.array[2] = int(1.5); self.x = table[1.0]"
    (instance := mine(line)()).array = np.ones(3, dtype)
    run_compiled(instance)
    assert instance.array.tolist() == [0, 0, 1]
