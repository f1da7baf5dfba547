"""A command line as data."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.internals import Invocation

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1)


@given(value=TEXT, bound=TEXT)
def test_a_command_survives_the_store_and_the_shell(value, bound):
    command = Invocation("run").with_overrides(out=value).with_flags(bound=[bound], average=True)
    assert Invocation.parse(command.argv()) == command
    assert Invocation.parse(shlex.split(str(command))[1:]) == command


@pytest.mark.parametrize("flag", ["--bound", "--bou"])
def test_a_flags_value_is_not_taken_for_an_override(flag):
    stored = Invocation.parse(["run", "--average", "+seeds=2", flag, "seeds=T"])
    assert stored.with_overrides(seeds=8).argv() == ["run", "seeds=8", "--average", f"{flag}=seeds=T"]
