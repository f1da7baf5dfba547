"""The columns that several tables have."""

from collections.abc import Callable, Sequence

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.report.tables.table import Column, Kind, Row, StyledText, with_limits
from lagbandit.analysis.stats import outcomes


def texts(*names: str) -> list[Column]:
    return [Column(name) for name in names]


def numbers(*names: str, limits: bool = False) -> list[Column]:
    return [Column(name, "number", limits=limits) for name in names]


def computed(heading: str, write: Callable[[Row], str | Sequence[StyledText]], kind: Kind = "text") -> Column:
    """Returns a column whose entries `write` makes from the whole row. It is shown even if they are empty."""
    return Column("", kind, heading, write=write)


def regret(limits: bool = True) -> Column:
    """Returns the column `regret`, marked where it is a `single_run` or is of one `drawn_table`."""

    def write(row: Row) -> str:
        if row["single_run"]:
            return f"{formatting.number(row['regret'])} (a single run)"
        value = with_limits(row, "regret") if limits else formatting.number(row["regret"])
        return f"{value} (one draw)" if row["drawn_table"] else value

    return Column("regret", "number", write=write)


def ratio_to(bound: str) -> Column:
    return Column(f"{bound}_ratio", "number", f"regret / {formatting.line(bound)}")


def verdict_on(bound: str) -> list[Column]:
    """Returns the columns for a bound's verdict, and for the `sense` in which the bound is claimed."""
    name = formatting.line(bound)
    return [
        Column(f"{bound}_verdict", "verdict", f"{name} verdict"),
        Column(f"{bound}_sense", title=f"{name} is claimed"),
    ]


def tallied(lists: pl.Expr) -> pl.Expr:
    """Turns each list of outcomes into text, such as `1 holds, 11 vacuous`."""
    return lists.map_elements(outcomes.tally, return_dtype=pl.String)


LEARNER = Column("learner_label", title="learner")
PROBLEM = Column("problem_label", title="problem")
INSTANCE = Column("instance", "number", hide_zeros=True)
VERDICT = Column("verdict", "verdict")
SETTLING_COMMAND = Column("settling_command", "command", "to settle it")
SENSE = Column("sense", title="claimed")
