"""Reads `losses=log`: a log with the played arm in each row, from which a world draws its rounds."""

import logging
import re
from dataclasses import replace

import numpy as np
import polars as pl

from lagbandit import validate
from lagbandit.errors import InputError
from lagbandit.logs.doubts import doubts_about
from lagbandit.logs.evidence import examine
from lagbandit.logs.notes import notes_on, untested_assumptions
from lagbandit.logs.plays import Plays
from lagbandit.readers import log_arms, log_outcomes, log_rows, non_events
from lagbandit.readers.action_column import likely_action_column
from lagbandit.readers.fields import as_arms, check_arm_count
from lagbandit.readers.file_formats import open_table
from lagbandit.readers.input_file import NANOSECONDS, InputFile, reader
from lagbandit.readers.log_arms import ARM, PROPENSITY
from lagbandit.readers.log_outcomes import OUTCOME, OutcomeOptions
from lagbandit.readers.log_times import FEEDBACK, LogTimes, TimeOptions
from lagbandit.readers.raw_table import ROW, Column, RawTable, column_name, listed
from lagbandit.worlds.play_log import PlayLog

log = logging.getLogger("lagbandit")


@reader("losses")
def read_plays(
    file: InputFile,
    arm: Column,
    outcome: Column | None = None,
    kind: str | None = None,
    action: Column | None = None,
    feedback: Column | None = None,
    rescale: bool = False,
    unknown: float | None = None,
    negative: str = "refuse",
    untimed: str = "refuse",
    outliers: str = "refuse",
    elapsed: Column | None = None,
    end_of_day: bool = False,
    complete: bool = False,
    within: str | float | None = None,
    ones: object = (),
    count: Column | None = None,
    user: Column | None = None,
    propensity: Column | None = None,
    unnamed: str = "refuse",
    min_rows: int | None = None,
    without: object = (),
    zeros: str = "auto",
    shared_time: bool = False,
    steady: bool = False,
) -> PlayLog:
    """From a log of yours: playing an arm draws one of that arm's rows, with its outcome and its wait.

    With no `outcome`, a row that has a feedback time is a conversion. See docs/reference/logs.md.
    """
    finds_action, action = action is None, None if action == "none" else action
    time_options = TimeOptions(file, action, feedback, elapsed, negative, untimed, end_of_day, complete)
    outcome_options = OutcomeOptions(file, kind, rescale, unknown, outliers)
    if outcome is None and not time_options.has_feedback:
        raise InputError(
            "losses=log needs losses.outcome, the column of rewards or losses, or losses.feedback, "
            "the column of the times of conversions."
        )
    optional = {"count": count, "user": user}  # "none" says that the log has no such column
    given = {"arm": arm, "outcome": outcome} | {k: name for k, name in optional.items() if name != "none"}
    names = {k: column_name(f"losses.{k}", name) for k, name in given.items() if name is not None}
    if "count" in names and (time_options.has_feedback or "user" in names):
        raise InputError(
            "A row of counts has no one user or time of feedback. Give its delays with `delays`."
        )

    with open_table(file, [*names.values(), *time_options.columns]) as table:
        used = table.find_each([*names.values(), *time_options.columns])
        keys = dict(zip(names, used, strict=False))
        if key := log_arms.propensity_key(table, propensity, used):
            keys[PROPENSITY] = key
        if finds_action and (key := likely_action_column(table, used)):
            file.tell(
                f"'{table.label(key)}' is taken for the time of each action. If it is not, set "
                "losses.action to the right column, or to none."
            )
            time_options, used = replace(time_options, action=table.as_option(key)), [*used, key]
        times = LogTimes(table, time_options) if time_options.columns else None
        rows = _parsed_rows(table, keys, times, ones, unnamed)
        if propensity is None and PROPENSITY in keys:
            log_arms.ask_about_found_propensities(table, rows, keys[PROPENSITY])
        if user is None and "count" not in keys:
            log_rows.ask_about_users(table, rows, used)
        if count is None and OUTCOME in keys:
            log_rows.ask_about_counts(table, rows, keys[OUTCOME], used)
        rows = _one_play_in_each_row(table, rows, keys, times)
        rows = log_arms.without_listed_arms(table, rows, without)
        rows = log_arms.without_small_arms(table, rows, min_rows)
        rows = non_events.without_their_times(file, rows, zeros)
        plays = replace(_plays(table, rows, keys, times, outcome_options), is_complete=complete)
    if within is not None:
        plays = _only_within(plays, within)

    evidence = examine(plays, validate.flag("losses.steady", steady))
    log.info("%s: the arms, from 0, are %s.", file.name, listed(plays.arm_names))
    for note in [*notes_on(evidence).values(), *untested_assumptions(evidence)]:
        log.info("%s: %s", file.name, note)
    doubts = doubts_about(evidence, min_rows is not None, validate.flag("losses.shared_time", shared_time))
    return PlayLog.of(evidence, list(doubts))


def _parsed_rows(
    table: RawTable, keys: dict[str, str], times: LogTimes | None, ones: object, unnamed: str
) -> pl.DataFrame:
    """Returns the rows in the file's order, with the arm, outcome, times and propensity that each has."""
    rows = table.read(list(dict.fromkeys(keys.values())))
    if times:
        if times.far_feedback:  # it would count as an outcome that came
            raise times.far_feedback
        rows = rows.hstack(times.rows.drop(ROW))
    rows = log_arms.with_named_arms(table, rows, keys[ARM], unnamed)
    if OUTCOME in keys:
        rows = rows.with_columns(log_outcomes.parsed_outcomes(table, rows, keys[OUTCOME], ones))
    return log_arms.with_propensities(table, rows, keys[PROPENSITY]) if PROPENSITY in keys else rows


def _one_play_in_each_row(
    table: RawTable, rows: pl.DataFrame, keys: dict[str, str], times: LogTimes | None
) -> pl.DataFrame:
    """Returns the plays, in the order of their actions."""
    if times:
        rows = times.sorted_by_action(rows)
    if "user" in keys:
        rows = log_rows.one_row_for_each_user(table, rows, keys["user"])
    if "count" in keys:
        rows = log_rows.one_row_for_each_play(table, rows, keys["count"], keys[OUTCOME])
    return times.without_early_feedback(rows) if times else rows


def _plays(
    table: RawTable,
    rows: pl.DataFrame,
    keys: dict[str, str],
    log_times: LogTimes | None,
    options: OutcomeOptions,
) -> Plays:
    """Returns the rows as `Plays`, after deciding what their outcomes mean."""
    times = log_times.times_of(rows) if log_times else None
    names = as_arms(table, rows[ARM], keys[ARM])
    check_arm_count(table, keys[ARM], names.n_unique())
    arms = names.to_physical().cast(pl.Int64).to_numpy()

    is_silent = rows[FEEDBACK].is_null().to_numpy() if FEEDBACK in rows else np.zeros(rows.height, bool)
    if OUTCOME in keys:
        given = rows[OUTCOME].to_numpy()
        outcome, outcomes = log_outcomes.of_column(options, table.label(keys[OUTCOME]), given, is_silent)
        is_pending = is_silent & (np.isnan(given) | (outcomes == 0))
    else:
        assert log_times is not None
        outcome, outcomes = log_outcomes.of_events(options, table.label(log_times.keys[1]), is_silent)
        is_pending = is_silent

    propensities = rows[PROPENSITY].to_numpy() if PROPENSITY in keys else None
    if propensities is not None:
        log_arms.check_propensities(table, keys[PROPENSITY], arms, propensities)
    return Plays(tuple(names.unique().sort()), arms, outcome, outcomes, is_pending, times, propensities)


def _only_within(plays: Plays, within: str | float) -> Plays:
    """Returns the plays without the events that took longer than the user's `within`."""
    times = plays.times
    if not plays.outcome.is_event or times is None or times.waits is None or times.delays is None:
        raise InputError("losses.within is for a log in which only events, such as purchases, have a time.")
    if times.unit_seconds is None:
        window = validate.positive("losses.within", within)
    elif found := re.fullmatch(rf"(\d+\.?\d*) ?({'|'.join(NANOSECONDS)})", str(within).lower()):
        window = (
            validate.positive("losses.within", float(found[1]))
            * NANOSECONDS[found[2]]
            / 1e9
            / times.unit_seconds
        )
    else:
        raise InputError(f"losses.within needs a number and a unit, as in 7d, 12h or 30min, not {within!r}.")
    is_late = times.waits > window
    waits, delays = (np.where(is_late, np.nan, each) for each in (times.waits, times.delays))
    return replace(
        plays,
        outcomes=np.where(is_late, 0, plays.outcomes),
        times=replace(times, waits=waits, delays=delays),
        window=window,
    )
