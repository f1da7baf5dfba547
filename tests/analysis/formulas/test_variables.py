"""A name that is both a built-in symbol and a parameter."""

import pytest

import lagbandit
from lagbandit import InputError
from support.internals import analyse, typed_claims
from support.made_up_sweeps import cell, claim, sweep

LEARNER = """
class Mine:
    def __init__(self, arms, tau=3):
        self.arms = arms

    def act(self, t):
        return [1 / self.arms] * self.arms

    def learn(self, feedback):
        pass
"""


def test_the_command_refuses_the_name_and_accepts_the_parameter_in_full(command, write, tmp_path):
    write("with_tau.py", LEARNER)
    write("conf/learner/mine.yaml", "_target_: with_tau.Mine\ntau: 3\n")
    run = "run --config-dir conf learner=mine horizon=20 seeds=2 budget=0 cluster=inline out=out --bound"
    refused = command(run, "tau*T")
    assert refused.status == 2 and "learner.tau" in refused.err
    assert not (tmp_path / "out").exists()

    assert command(run, "learner.tau*T").status == 0
    assert lagbandit.load("out").verdicts.filter(bound="conjecture")["value"].item() == 60
    refused = command("report out --bound", "other=tau*T")
    assert refused.status == 2 and "learner.tau" in refused.err


@pytest.mark.parametrize(
    ("column", "parameter"),
    [("learner_params", "learner.window"), ("tuning", "tuned.Q"), ("losses_params", "losses.Delta_min")],
)
def test_a_parameter_of_any_part_may_clash(column, parameter):
    name = parameter.partition(".")[2]
    with pytest.raises(InputError, match=parameter):
        analyse(sweep(cell([1], **{column: {name: 3}})), typed_claims(name))


def test_built_in_parameters_may_share_a_name_with_the_symbol_that_they_set():
    same = cell(
        [1], losses_params={"window": 50_000}, window=10_000, tuning={"mean_delay": 4}, mean_delay=4.0
    )
    verdicts = analyse(sweep(same), typed_claims("window + mean_delay")).verdicts
    assert verdicts.filter(bound="conjecture")["value"].item() == 50_004


def test_a_clash_that_only_the_run_reveals_gives_no_value():
    stored = sweep(cell([1], tuning={"Q": 3}, skipping_cost=7.0, claims=[claim("Q")]))
    assert analyse(stored).verdicts.filter(bound="mine")["verdict"].item() == "not_applicable"
