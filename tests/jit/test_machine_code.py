"""Machine code is reused by every copy of the same plug-in, and by nothing else."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import lagbandit
from lagbandit.compiled import run_compiled
from support.internals import Frozen, Packed, disk_cache, machine_code, may_use, snapshot

SOURCE = """import collections, enum, functools, math, numba, types, numpy as np
from lagbandit.compiled import *
def module(**values): vars(made := types.ModuleType("made")).update(values); return made
{}
class Mine(Compiled):
    instances = 0
    def __init__(self):
        global COUNT
        self.value, Mine.instances, COUNT = 0.0, Mine.instances + 1, Mine.instances
    def run(self):
        self.value = {}
"""
# A preamble that uses V, and an expression whose value is then V.
READERS = {
    "global": ("x = V", "x"),
    "array": ("x = np.full(2, V)", "x[1]"),
    "large array": ("x = np.full(200_000, V)", "x[len(x) - 1]"),
    "tuple": ("x = collections.namedtuple('X', 'a')((0, V))", "x.a[1]"),
    "enum": ("x = enum.Enum('X', {'A': V})", "x.A.value"),
    "closure": ("x = (lambda v: compiled(lambda: v))(V)", "x()"),
    "default": ("x = compiled(lambda v=V: v)", "x()"),
    "inner function": ("y = V", "(lambda: y)()"),
    "submodule": (
        "config = module(RATE=V); pkg = module(config=config)\n"
        "pkg.maths = module(rate=compiled(lambda: pkg.config.RATE))",
        "pkg.maths.rate()",
    ),
    "module passed on": ("x = compiled(lambda given: given.RATE); config = module(RATE=V)", "x(config)"),
    "lazy module": ("x = module(__getattr__=lambda name: {'RATE': V}.get(name))", "x.RATE"),
    "njit": ("y = V; x = numba.njit(lambda: y)", "x()"),
    "choice of function": ("x = [math.floor, math.ceil][int(V) - 1]", "x(1.5)"),
}
PREAMBLE = "\n".join(
    f"def make_{number}():\n" + "".join(f"    {line}\n" for line in preamble.splitlines())
    + f"    return compiled(lambda: {expression})\nread_{number} = make_{number}()"
    for number, (preamble, expression) in enumerate(READERS.values())
)  # fmt: skip


def define(preamble, expression, value=1.0):
    notebook = {"__name__": "__main__", "V": value}
    exec(compile(SOURCE.format(preamble, expression), "mine.py", "exec"), notebook)
    return notebook["Mine"]


def result(cls):
    run_compiled(instance := cls())
    return instance.value


@pytest.mark.parametrize("reader", READERS)
def test_the_digest_follows_every_value_that_compiled_code_can_read(reader):
    first, again, edited = (Frozen([define(*READERS[reader], value)]) for value in (1.0, 1.0, 2.0))
    assert first.portable and first.digest == again.digest != edited.digest


@pytest.mark.slow
def test_compiled_code_reads_each_of_those_values():
    total = " + ".join(f"read_{number}()" for number in range(len(READERS)))
    assert [result(define(PREAMBLE, total, value)) / len(READERS) for value in (1.0, 2.0)] == [1, 2]


def test_one_class_sees_a_global_change_even_through_a_function_that_has_been_compiled():
    cls = define("x = numba.njit(lambda: V); y = compiled(lambda: V)", "x() + y()")
    notebook = cls.run.__globals__
    assert (notebook["x"](), result(cls)) == (1, 2)
    notebook["V"] = 2.0
    assert result(cls) == 4
    assert pickle.loads(snapshot.take("x", notebook["x"]).pickled)() == 2


def test_copies_share_machine_code_and_are_not_kept():
    original = define("x = compiled(lambda: V)", "x()")
    pickled, codes, copies = snapshot.take("Mine", original).pickled, set(), weakref.WeakSet()
    for _ in range(400):
        copies.add(cls := pickle.loads(pickled))
        codes.add(machine_code(Packed(cls()).layout))
        codes.add(machine_code(Packed(cls()).layout))  # by now its Python state has changed
    assert len(codes) == 1
    gc.collect()
    assert len(copies) < 300


def test_what_cannot_be_hashed_is_not_shared():
    preamble = "x = numba.extending.intrinsic(lambda _: None)"
    first, second = (Frozen([define(preamble, "x()")]) for _ in range(2))
    assert not first.portable and first.digest != second.digest


@pytest.mark.parametrize(
    ("preamble", "expression", "expected"),
    [
        ("", "where(True, 0, 1)", False),
        ("x = any_seed", "x(True)", True),
        ("import lagbandit.compiled as c; x = compiled(lambda m: m.any_seed(True))", "x(c)", True),
    ],
)
def test_a_call_of_any_seed_is_found(preamble, expression, expected):
    assert may_use(define(preamble, expression), "any_seed") == expected


def one():
    return 1


def two():
    return 2


@pytest.mark.parametrize("damage", ["bit", "cut", "swap", "processor", "source"])
def test_a_cached_file_that_is_not_the_right_one_is_compiled_again(damage, tmp_path, monkeypatch):
    def load(function):
        dispatcher = disk_cache.cached("i8()")(function)
        return dispatcher(), bool(dispatcher.stats.cache_hits)

    monkeypatch.setattr(disk_cache.config, "CACHE_DIR", str(tmp_path))
    assert [load(one), load(two), load(one)] == [(1, False), (2, False), (1, True)]
    ours, other = sorted(tmp_path.rglob("*.nbc"))
    data = bytearray(ours.read_bytes())
    data[len(data) // 3] ^= 1
    if damage in ("processor", "source"):
        monkeypatch.setattr(disk_cache, f"_{damage.upper()}", "another")
    else:
        ours.write_bytes({"bit": data, "cut": data[:100], "swap": other.read_bytes()}[damage])
    assert [load(one), load(one)] == [(1, False), (1, True)]


LEARNER = """
import pkg.maths
from lagbandit.compiled import Learner, Table

class Mine(Learner):
    def __init__(self, arms):
        self.weights = Table(arms, 1.0)

    def act(self, t):
        self.weights[0] = pkg.maths.rate()
        return self.weights

    def learn(self, t, feedback):
        pass
"""


@pytest.mark.slow
def test_an_edit_to_a_constant_of_another_module_gives_the_new_result(command, write):
    write("mine.py", LEARNER)
    write("pkg/__init__.py", "")
    maths = "import pkg.config\nfrom lagbandit.compiled import *\nrate = compiled(lambda: pkg.config.RATE)"
    write("pkg/maths.py", maths)
    for rate in (1.0, 3.0):
        write("pkg/config.py", f"RATE = {rate}")
        assert command(f"run learner=mine.Mine arms=2 horizon=40 cluster=inline out={rate}x").status == 0
        traces = lagbandit.load(f"{rate}x").traces.collect()
        assert np.allclose(traces["best_arm_probability"], rate / (1 + rate))
