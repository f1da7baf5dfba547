"""Reads the sweep that is to be bundled, and refuses one that no command can reproduce."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Self

import polars as pl

from lagbandit.bundling.replanning import Row
from lagbandit.cell import REVISION
from lagbandit.errors import InputError
from lagbandit.invocation import Invocation
from lagbandit.plugins.inputs import Input
from lagbandit.store import reading
from lagbandit.store.inventory import Inventory
from lagbandit.store.progress import progress
from lagbandit.store.schema import IS_PRUNED, PLAN, About, Stored
from lagbandit.store.shards import CELL_INPUTS


@dataclass(frozen=True)
class StoredSweep:
    stored: Stored
    command: Invocation  # without its cluster, which changes no result and which a referee may lack
    rows: list[Row]  # the plan's rows of the cells that did not fail
    versions: dict[str, int]  # of its plug-ins, by `Part.key`
    inputs: list[Input]  # what they read

    @classmethod
    def latest(cls, out: str) -> Self:
        folder = reading.existing(out)
        sweep, inventory = reading.published(folder), Inventory(folder)
        command = run_command(sweep.about)
        if sweep.about.versions.get("lagbandit") != version("lagbandit") or (
            sweep.plan["revision"].ne_missing(REVISION).any()
        ):
            raise InputError(f"Another release of lagbandit made this sweep. Run it again first: {command}")
        stored = reading.view(inventory, sweep)
        if pruned := ", ".join(stored.cells.filter(IS_PRUNED)["learner"].unique(maintain_order=True)):
            raise InputError(
                f"The cells of {pruned} were pruned, but the sweep's command still plays them. Take them "
                f"out of the command or its study, and run it again, which reuses the rest: {command}"
            )
        cells = stored.cells.filter(pl.col("error").is_null())
        if (cells["seeds"] < cells["seeds_wanted"]).any():
            raise InputError(f"This sweep is unfinished, or a shard is damaged. Finish it first: {command}")
        if cells.is_empty():
            raise InputError("Every cell of this sweep failed, so it has no traces to reproduce.")
        plan = cells.select(PLAN.names())
        facts = inventory.facts(progress(inventory, plan).spans, CELL_INPUTS)
        plugins, inputs = (_distinct(facts, column) for column in ("plugins", "inputs"))
        if command.value_of("cluster") != "inline":
            command = command.without(*(key for key in command.keys if key.partition(".")[0] == "cluster"))
        return cls(stored, command, plan.to_dicts(), dict(plugins), [Input(*each) for each in inputs])

    @property
    def about(self) -> About:
        return self.stored.about


def run_command(about: About) -> Invocation:
    """Returns the `run` command of a sweep, or raises InputError with the reason why it has none."""
    command = Invocation.parse(about.command)
    if command is None and "_lagbandit_snapshot_" in str(about.config):
        raise InputError(
            "This sweep was given a class or a function in Python, and its source is not stored. "
            'Put that code in a file, and run the sweep with its name, as in learner="mine.MyLearner".'
        )
    if command is None:
        raise InputError(
            "This sweep was given an array, a data frame or a value in Python that no command can spell. "
            'Save it to a file, and run the sweep with that, as in params={"losses.path": "losses.parquet"}.'
        )
    if command.name != "run":
        advice = " Its study/worst_case.yaml is a study that `run` takes." * (command.name == "worst-case")
        raise InputError(
            f"Only a sweep of `run` can be bundled, and this one is of `{command.name}`.{advice}"
        )
    return command


def _distinct(facts: pl.LazyFrame, column: str) -> list[tuple]:
    entries = facts.select(column).explode(column).drop_nulls().unnest(column)
    return entries.unique().sort(pl.all()).collect().rows()
