"""The names in bounds and ledgers are checked before anything is simulated."""

import pytest

import lagbandit

SMALL = "arms=2 horizon=100 seeds=2 cluster=inline"
TUNED = """
class Mine:
    def act(self, t): return 0
    def learn(self, t, feedback): pass
    def tuning(self): return {"rho": 0.125}
"""


def test_a_bound_may_name_what_a_plug_in_tunes(command, write, tmp_path):
    write("my_file.py", TUNED)
    line = f"run learner=my_file.Mine out=out {SMALL} --bound"
    assert "'rho'" in command(line, "rhoo*T").err
    assert not (tmp_path / "out").exists()
    assert command(line, "rho*T").status == 0
    assert lagbandit.load("out").verdicts.filter(bound="conjecture")["value"].to_list() == [12.5]


@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("checks: [{check: inequality, of: stabilty_span, at_most: T}]", "stability_span"),
        ("checks: [{check: inequality, of: stability_span, at_most: d_mx}]", "d_max"),
        ("checks: [{check: bound, of: theorm}]", "theorem"),
        ("checks: [{check: bound, of: theorem, where: {learner.betta: 2}}]", "learner.beta"),
        ("checks: [{check: bound, of: theorem}], where: {lerner: skipper}", "learner"),
        ("checks: [{check: tracks, of: rate}], against: horizn", "horizon"),
    ],
)
def test_a_misspelt_name_in_a_ledger_is_refused_before_the_run(command, write, tmp_path, entry, meant):
    write("mine.yaml", f"grids: [{{learner: skipper}}]\nledger: [{{claim: Mine, {entry}}}]")
    refused = command(f"run study=mine.yaml {SMALL}")
    assert refused.status == 2
    assert f"'{meant}'" in refused.err
    assert not (tmp_path / "results").exists()


def test_a_ledger_may_name_what_an_override_has_left_out(command):
    assert command("run study=paper learner=uniform losses=gap grids=separation --dry-run").status == 0


def test_every_command_refuses_a_bound_with_a_name_that_no_cell_has(command, unreported):
    sweep = f"learner=delayed_ucb {SMALL}"
    assert unreported(f"run {sweep} out=out").status == 0
    lines = [f"run {sweep}", f"worst-case {sweep}", "check learner=delayed_ucb", "report out"]
    for line in [*lines, "plot out --out f.pdf"]:
        for name in ("eta", "tuned.gamma", "learner.beta"):
            refused = command(line, "--bound", f"{name}*T")
            assert refused.status == 2 and f"'{name}'" in refused.err
    assert command("plot out --out f.pdf --bound mine=d*T").status == 0


def test_a_bound_may_name_what_one_learner_of_several_tunes(command):
    assert command(f"run learner=delayed_ucb,skipper --bound eta*T --dry-run {SMALL}").status == 0


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("run seeds=1,2,3", "seed=1,2,3"),
        ("profile seeds=range(1,4)", "seed=1,2,3"),
        ("check learner=exp3 seeds=[1,2]", "seed=1,2,3"),
        ("worst-case seeds=interval(1,4)", "seed=1,2,3"),
        ("run study=mine.yaml", "seed=1,2,3"),
        ("run instances=2,4", "instances"),
        ("run audit=true,false", "audit"),
        ("worst-case --bound T --bound K", "--bound"),
        ("table out --where arms=2 --where arms=3", "--where"),
    ],
)
def test_several_values_are_not_reduced_to_one(command, write, line, named):
    write("mine.yaml", "seeds: [1, 2]\ngrids: [{learner: exp3}]")
    refused = command(line)
    assert refused.status == 2 and named in refused.err
