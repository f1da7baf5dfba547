"""A parameter that takes a float gets one, however its annotation is written."""

import pytest

import lagbandit

PLUG_IN = """
from __future__ import annotations
from typing import TYPE_CHECKING
import numpy as np

if TYPE_CHECKING:
    from numpy.random import Generator

def table(horizon: int, rng: Generator, high: {annotation} = 1):
    losses = np.full((horizon, 2), high)
    losses[:, 0] = 0.5  # an array of whole numbers would make this 0
    return losses

def read(path):
    return np.loadtxt(path)
"""
RUN = "run learner=uniform delays.d=0 arms=2 horizon=8 seeds=1 cluster=inline out=out"


@pytest.mark.parametrize("annotation", ["float", "float | None", "np.float64"])
def test_a_whole_number_is_passed_as_a_float(unreported, write, annotation):
    write("mine.py", PLUG_IN.format(annotation=annotation))
    assert unreported(f"{RUN} losses=mine.table").status == 0
    assert lagbandit.load("out").summary["regret_mean"].item() == 2


def test_losses_and_delays_may_have_the_same_numbers(unreported, write):
    write("mine.py", PLUG_IN.format(annotation="float"))
    write("both.txt", "0 1\n" * 8)
    files = "losses=mine.read losses.path=both.txt delays=mine.read delays.path=both.txt"
    assert unreported(f"run learner=uniform seeds=1 cluster=inline out=out {files}").status == 0
    assert lagbandit.load("out").summary.select("regret_mean", "total_delay").row(0) == (4, 7)
