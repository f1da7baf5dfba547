"""Hydra composes our own configs, and leaves a calling program's Hydra as it was."""

import subprocess
import sys

import pytest
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from support.internals import Sources

APP = """
from dataclasses import dataclass
import hydra, lagbandit
from hydra.core.config_store import ConfigStore

@dataclass
class Config:
    rounds: int = 20

ConfigStore.instance().store("config", Config)

@hydra.main(config_path=None, config_name="config", version_base="1.2")
def main(config):
    results = lagbandit.run(learner="uniform", arms=2, horizon=config.rounds, seeds=2, out="out")
    print(results.summary["regret_mean"].item(), hydra.compose("config").rounds, hydra.version.getbase())

main()
"""


@pytest.mark.parametrize(
    ("group", "name"),
    [("learner", "skipper"), ("learner", "qpm_d"), ("cluster", "attach"), ("study", "quick")],
)
def test_an_option_is_what_hydra_composes_for_it_alone(group, name):
    with initialize_config_module("lagbandit.conf", version_base=None):
        alone = OmegaConf.to_container(compose("config", [f"{group}={name}"]))[group]
    assert Sources().option(group, name) == alone


@pytest.mark.slow
def test_a_hydra_application_can_call_us(write, tmp_path):
    command = [sys.executable, write("app.py", APP), "rounds=40", "hydra.job.chdir=false"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.split()[-3:] == ["10.0", "20", "1.2"], ran.stderr
    assert "Warning" not in ran.stderr
