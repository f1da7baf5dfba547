"""A class or function that is passed from Python is copied with the user's modules as they are."""

import pickle
import sys
from importlib import import_module

import pytest

import lagbandit
from lagbandit.compiled import Learner
from support.internals import snapshot

FILES = {
    "cfg.py": "V = 0.5\ndef get(): return V",
    "later.py": "import cfg\ndef get(): return cfg.V",
    "pack/__init__.py": "",
    "pack/near.py": "import pack.far\ndef get():\n    from . import far\n    return far.cfg.V",
    "pack/far.py": "import cfg, pack.near",
    "spaced/inner.py": "import cfg",
}


@pytest.fixture
def cfg(write, tmp_path, monkeypatch):
    for name, text in FILES.items():
        write(name, text)
    monkeypatch.syspath_prepend(tmp_path)
    module = import_module("cfg")
    module.V = 0.8
    yield module
    for name in [
        name for name in sys.modules if name.partition(".")[0] in ("cfg", "later", "pack", "spaced")
    ]:
        del sys.modules[name]


def cell(source, name="f"):
    exec(source, notebook := {"__name__": "__main__"})
    return notebook[name]


@pytest.mark.parametrize(
    "body",
    [
        "import cfg; return cfg.V",
        "from cfg import V; return V",
        "import cfg as c; return c.get()",
        "import cfg; cfg.V *= 2; return cfg.get() / 2",
        "def inner():\n        import cfg; return cfg.V\n    return inner()",
        "import later; return later.get()",
        "import pack.near; return pack.near.get()",
        "from pack import near; return near.get()",
        "from spaced.inner import cfg; return cfg.V",
    ],
)
def test_an_import_inside_a_function_sees_the_module_as_it_was_at_the_call(cfg, body):
    function = cell(f"def f():\n    {body}")
    for name in ("later", "pack.near", "spaced.inner"):
        import_module(name)
    first, again = snapshot.take("f", function), snapshot.take("f", function)
    cfg.V = 0.3
    assert first.digest == again.digest != snapshot.take("f", function).digest
    assert [pickle.loads(first.pickled)() for _ in range(2)] == [0.8, 0.8]
    assert (sys.modules["cfg"], cfg.V) == (cfg, 0.3)


@pytest.mark.parametrize("line", ["import later", "import pack.near", "from pack import near"])
def test_a_module_that_would_read_another_from_its_file_is_refused_and_never_run(cfg, command, line):
    with pytest.raises(lagbandit.InputError, match="cfg"):
        lagbandit.run(losses=cell(f"def f(horizon):\n    {line}"), cluster="inline")
    assert not {"later", "pack"} & sys.modules.keys()


@pytest.mark.parametrize(
    "found", ["importlib.import_module('cfg')", "__import__('cfg')", "sys.modules['cfg']"]
)
def test_a_module_that_is_found_by_a_call_is_refused(cfg, found):
    with pytest.raises(lagbandit.InputError, match="import cfg"):
        snapshot.take("f", cell(f"import importlib, sys\ndef f(): return {found}.V"))


def test_a_sweep_sees_a_module_that_was_changed_in_memory(cfg, command):
    losses = cell("def f(horizon):\n    import cfg, numpy\n    return numpy.tile([0, cfg.V], (horizon, 1))")
    results = lagbandit.run(learner="uniform", losses=losses, arms=2, horizon=10, cluster="inline", out="out")
    assert results.summary["regret_mean"].item() == pytest.approx(4)


MOVED = """
import dataclasses, enum, functools, typing, numba
from lagbandit.compiled import *
class Pair(typing.NamedTuple):
    a: int = 1
@dataclasses.dataclass
class Settings:
    eta: float = 0.1
class Kind(enum.Enum):
    A = 1
@compiled
def twice(x: Vector) -> Vector: return 2 * splat(x)
@numba.njit
def thrice(x: float) -> float: return 3 * x
class Mine(Learner):
    rate: float = 1.0
    def __init__(self, arms: int) -> None:
        super().__init__()
        self.a, self.b = Settings(), Pair(Kind.A)
    def act(self, t: int) -> Play: return softmax, rows_of, twice, thrice, validate
"""


def test_a_digest_depends_neither_on_where_the_code_stands_nor_on_what_was_looked_at(monkeypatch):
    digest = snapshot.take("Mine", cell(MOVED, "Mine")).digest
    moved = cell(MOVED.replace("\nclass", "\n\n# A comment\nclass").replace("\n@", "\n\n@"), "Mine")
    assert moved.__annotations__ and not moved.__init__.__globals__["Kind"].__annotations__
    monkeypatch.setattr(Learner, "__module__", "lagbandit.compiled")
    assert snapshot.take("Mine", moved).digest == digest
    assert snapshot.take("Mine", cell(MOVED.replace("0.1", "0.2"), "Mine")).digest != digest
