"""Reads the columns of a log of plays that say which arm was played, and with what probability."""

import re

import numpy as np
import polars as pl

from lagbandit import validate
from lagbandit.errors import unknown
from lagbandit.logs.plays import blocks, totals_by_block_and_arm
from lagbandit.readers.fields import names_no_arm, to_numbers
from lagbandit.readers.input_file import as_list
from lagbandit.readers.raw_table import ROW, Column, RawTable, column_name, listed, normalised

ARM, PROPENSITY = "arm", "propensity"  # the columns of the frames here
_PROPENSITY_NAME = re.compile(
    r"(logg(ed|ing))?propensity(score)?|pscore|(action|arm|assignment|logging)prob(ability)?"
)
_STANDARD_ERRORS = 5  # by which an arm's summed weights may differ from the other arms'


def with_named_arms(table: RawTable, rows: pl.DataFrame, key: str, unnamed: str) -> pl.DataFrame:
    """Returns the rows with `ARM` as text. Those that name no arm are refused, dropped or kept."""
    file, is_unnamed = table.file, names_no_arm(rows[key], table.file.placeholders)
    file.check_choice("unnamed", unnamed, ["refuse", "drop", "keep"])
    count = f"{is_unnamed.sum():,} of {rows.height:,} rows name no arm"
    if is_unnamed.all():
        raise file.error(f"{count}. Set losses.arm to the column that does.", column=table.label(key))
    if unnamed == "refuse":
        answers = f"{file.option('unnamed', 'drop')}. If that is an arm, set {file.option('unnamed', 'keep')}"
        table.refuse_where(
            rows, key, is_unnamed, f"is no arm's name, and {count}. To omit them, set {answers}."
        )
    elif unnamed == "drop" and is_unnamed.any():
        file.tell(f"{count}, and are left out.")
        rows = rows.filter(~is_unnamed)
    return rows.with_columns(pl.col(key).cast(pl.String).fill_null("").replace("", "(blank)").alias(ARM))


def without_listed_arms(table: RawTable, rows: pl.DataFrame, without: object) -> pl.DataFrame:
    """Returns the rows of the arms that the user has not listed."""
    if not (names := [str(name) for name in as_list(without)]):
        return rows
    known = rows[ARM].unique().sort()
    for name in names:
        if name not in known:
            raise table.file.error(str(unknown("arm", name, known)))
    return rows.filter(~pl.col(ARM).is_in(names))


def without_small_arms(table: RawTable, rows: pl.DataFrame, min_rows: int | None) -> pl.DataFrame:
    """Returns the rows of the arms that have at least `min_rows`, if that is given."""
    if min_rows is None:
        return rows
    is_kept = pl.len().over(ARM) >= validate.count("losses.min_rows", min_rows, 1)
    if len(small := rows.filter(~is_kept)[ARM]):
        names = listed(small.unique().sort())
        table.file.tell(f"the arms with fewer than {min_rows:,} rows are left out: {names}.")
    return rows.filter(is_kept)


def propensity_key(table: RawTable, given: Column | None, used: list[str]) -> str | None:
    """Returns the key of the column that the user named, or else of one that is called a propensity."""
    if given is not None:
        return None if given == "none" else table.find(column_name("losses.propensity", given))
    named = [key for key, name in table.names.items() if _PROPENSITY_NAME.fullmatch(normalised(name))]
    return next((key for key in named if key not in used), None)


def with_propensities(table: RawTable, rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """Returns the rows with `PROPENSITY`, which must lie above 0 and be at most 1."""
    (values,) = to_numbers(table, rows.select(ROW, key), [key], _without_them(table))
    is_probability = values.is_between(0, 1, closed="right").fill_null(False)
    problem = f"is not a probability above 0. Correct it. {_without_them(table)}"
    table.refuse_where(rows, key, ~is_probability, problem)
    return rows.with_columns(values.cast(pl.Float64).alias(PROPENSITY))


def ask_about_found_propensities(table: RawTable, rows: pl.DataFrame, key: str) -> None:
    """Asks about a column that only its name marks as propensities, unless 1 over them averages K."""
    mean = rows.select((1 / pl.col(PROPENSITY)).mean()).item()
    arms = rows[ARM].value_counts()["count"]
    if not 0.75 * int((100 * arms >= rows.height).sum()) <= mean <= 1.25 * len(arms):
        answer = f"If they are, set {table.file.option('propensity', table.as_option(key))}."
        problem = f"are these the probabilities of the arms that were played? {answer} {_without_them(table)}"
        raise table.file.error(problem, column=table.label(key))


def check_propensities(table: RawTable, key: str, arms: np.ndarray, propensities: np.ndarray) -> None:
    """Refuses propensities that do not fit the plays.

    Weighted by 1 over the true ones, every arm has about the same total in any part of the log.
    """
    for parts in (1, 8):
        part, weights = blocks(np.arange(len(arms)), -(-len(arms) // parts)), 1 / propensities
        totals = totals_by_block_and_arm(part, arms, arms.max() + 1, weights)
        expected = totals.mean(axis=1, keepdims=True)
        usual_weights = np.bincount(arms, weights**2) / np.bincount(arms, weights)
        own_variances = totals_by_block_and_arm(part, arms, arms.max() + 1, weights**2)
        variances = np.maximum(own_variances, expected * usual_weights)
        if (abs(totals - expected) > _STANDARD_ERRORS * np.sqrt(variances)).any():
            problem = (
                "these do not fit how often each arm was played. A propensity is the probability of the "
                f"row's own arm, and every arm must be possible in every row. {_without_them(table)}"
            )
            raise table.file.error(problem, column=table.label(key))


def _without_them(table: RawTable) -> str:
    return f"To compare the arms without propensities, set {table.file.option('propensity', 'none')}."
