"""Reads the times in a log, and turns them into delays in rounds."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit import validate
from lagbandit.errors import InputError
from lagbandit.logs.times import STRAYS, Times, end_of_log
from lagbandit.readers import elapsed_times, time_units, unix_times
from lagbandit.readers.input_file import NANOSECONDS, InputFile
from lagbandit.readers.raw_table import ROW, Column, RawTable, column_name
from lagbandit.readers.times import to_times
from lagbandit.worlds.from_files import NEVER

ACTION, FEEDBACK = "action", "feedback"  # the columns of the frames here
DAY = 86_400 * 10**6  # in microseconds
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class TimeOptions:
    """The options that say how to read a log's times. docs/reference/logs.md describes them."""

    file: InputFile
    action: Column | None
    feedback: Column | None
    elapsed: Column | None
    negative: str
    untimed: str
    end_of_day: bool
    complete: bool

    def __post_init__(self) -> None:
        group = self.file.group
        self.file.check_choice("negative", self.negative, ["refuse", "clip", "drop"])
        self.file.check_choice("untimed", self.untimed, ["refuse", "drop"])
        validate.flag(f"{group}.end_of_day", self.end_of_day)
        validate.flag(f"{group}.complete", self.complete)
        if self.feedback is not None and self.elapsed is not None:
            raise InputError(f"Give {group}.feedback or {group}.elapsed, and not both.")
        if self.has_feedback and self.action is None:
            raise InputError(f"Set {group}.action to the column of the actions' times.")

    @property
    def has_feedback(self) -> bool:
        return self.feedback is not None or self.elapsed is not None

    @property
    def columns(self) -> list[str]:
        """The names of the columns that were given, with that of the actions first."""
        given = {"action": self.action, "feedback": self.feedback, "elapsed": self.elapsed}
        return [column_name(f"{self.file.group}.{k}", name) for k, name in given.items() if name is not None]


class LogTimes:
    """The times of one log. `rows` has them beside `ROW`, in the file's order, as numbers in one unit."""

    def __init__(self, table: RawTable, options: TimeOptions) -> None:
        self.table, self.file, self.options = table, table.file, options
        self.keys = keys = table.find_each(options.columns)
        times, self.are_dates = to_times(table, keys if options.elapsed is None else keys[:1])
        if not self.are_dates:
            time_units.refuse_rounded(table, times, keys[0])
        self.far_feedback = None  # the question about a time such as 9999-12-31, if the log has one
        self.seconds: float | None  # in the unit of the times, if that is known
        if options.elapsed is not None:
            times, self.seconds = elapsed_times.added(table, times, keys, self.are_dates)
        else:
            if options.has_feedback:
                self.far_feedback = time_units.far_feedback(table, times, keys, self.are_dates)
            times, self.seconds = (
                (times, 1e-6) if self.are_dates else time_units.in_one_unit(table, times, keys)
            )
        self.rows = times.rename(dict(zip(keys, (ACTION, FEEDBACK), strict=False)))
        if options.end_of_day:
            if not self._has_dates_alone():
                raise self.file.error(f"{self.file.group}.end_of_day is for feedback that has dates alone.")
            self.rows = self.rows.with_columns(pl.col(FEEDBACK) + DAY - 1)

    def sorted_by_action(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Returns the rows that have an action time, sorted by it."""
        file, absent = self.file, rows[ACTION].is_null()
        count = f"{absent.sum():,} of {rows.height:,} rows have no action time"
        if self.options.untimed == "refuse":
            advice = f"Fill them in, or set {file.option('untimed', 'drop')}."
            named = rows.select(ROW, pl.col(ACTION).alias(self.keys[0]))
            self.table.refuse_where(
                named, self.keys[0], absent, f"stands for an action's time. {count}. {advice}"
            )
        elif absent.any():
            file.tell(f"{count}, and are left out.")
        return rows.drop_nulls(ACTION).sort(ACTION, maintain_order=True)

    def without_early_feedback(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Returns the rows to keep. Feedback before its action is refused, clipped or dropped."""
        if not self.options.has_feedback:
            return rows
        is_early = (rows[FEEDBACK] < rows[ACTION]).fill_null(False)
        if (early := rows.filter(is_early)).is_empty():
            return rows
        problem = f"feedback comes before its action in {early.height:,} of {rows.height:,} rows"
        cause, can_be_mended = self._cause_of(early, rows)
        if self.options.negative == "refuse" or not can_be_mended:
            remedy = (
                f"To count them as 0 or to omit them, set {self.file.option('negative', 'clip', 'drop')}."
            )
            raise self.file.error(f"{problem}, first in row {early[ROW].sort()[0]}. {cause or remedy}")
        done = "count as 0" if self.options.negative == "clip" else "are left out"
        self.file.tell(f"{problem}, which {done}. {cause}".strip())
        return rows.filter(~is_early) if self.options.negative == "drop" else rows

    def _cause_of(self, early: pl.DataFrame, rows: pl.DataFrame) -> tuple[str, bool]:
        """Returns the likely cause of early feedback, and whether `negative` may overrule the question."""
        file, key = self.file, self.keys[1]
        otherwise = f"Otherwise set {file.option('negative', 'clip', 'drop')}."
        if self._has_dates_alone() and (early[ACTION] - early[FEEDBACK] < DAY).all():
            return (
                f"Column '{self.table.label(key)}' has dates alone, which are read as midnight. To read each "
                f"as the end of its day, set {file.option('end_of_day', 'true')}."
            ), True
        # If most early rows share a time before the log began, that time is probably a placeholder for never.
        usual = early.filter(pl.col(FEEDBACK) == pl.col(FEEDBACK).mode().min())
        if usual[FEEDBACK][0] <= rows[ACTION][0] and 2 * usual.height > early.height:
            field = self.table.read([key]).filter(pl.col(ROW) == usual[ROW][0])[key][0]
            never = f"If {field} means that it never came, set {file.missing_option(field)}."
            return f"{never} {otherwise}" if usual.height == 1 and usual[FEEDBACK][0] >= 0 else never, True
        share = early.height / rows[FEEDBACK].count()
        if self.are_dates or file.feedback_unit or share <= 0.5:
            return f"Are the two columns swapped? {otherwise}" if share >= _NEARLY_ALL else "", True
        cause = f"Are the two columns swapped, or in different units? {elapsed_times.hint(self.table, key)}"
        return (cause, False) if share >= _NEARLY_ALL and early.height > 3 else (f"{cause} {otherwise}", True)

    def _has_dates_alone(self) -> bool:
        """Returns whether the feedback is all at midnight, which a clock change moves by an hour."""
        if not self.are_dates or self.options.feedback is None:
            return False
        hours = 2 if self.file.time_zone else 1
        return (self.rows[FEEDBACK].drop_nulls() % DAY).n_unique() <= hours

    def times_of(self, rows: pl.DataFrame) -> Times:
        """Returns the times of these rows, which are sorted by action."""
        if rows.is_empty():
            raise self.file.error("every row was dropped.")
        per_second, start = 1 / (self.seconds or 1), rows[ACTION][0]
        actions, usual = (rows[ACTION] - start).to_numpy() / per_second, _without_strays(rows[ACTION])
        last, spacing = usual[-1], (usual[-1] - usual[0]) / max(len(usual) - 1, 1)
        # Times in a known unit become seconds. Bare Unix times stay as they are, but can be put into words.
        unix_unit = unix_times.unit_of(usual)
        unit_seconds = 1.0 if self.seconds else NANOSECONDS[unix_unit] / 1e9 if unix_unit else None
        if not self.options.has_feedback:
            return Times(actions, None, None, spacing / per_second, np.inf, unit_seconds)

        came = rows[FEEDBACK]
        if self.far_feedback:
            came = came.set(came == came.max(), None)
        waits = (came - rows[ACTION]).clip(0).to_numpy() / per_second
        delays = np.where(np.isnan(waits), np.nan, delays_in_rounds(rows))
        if spacing:  # add the rounds that would have followed the log's last
            later_rounds = (came - rows[ACTION].clip(last)).to_numpy() / spacing
            delays = np.minimum(delays + np.maximum(np.ceil(later_rounds - 1e-9) - 1, 0), NEVER - 1)
        end = np.inf if self.options.complete else end_of_log(actions, waits, (last - start) / per_second)
        return Times(actions, waits, delays, spacing / per_second, end, unit_seconds)


def _without_strays(actions: pl.Series) -> pl.Series:
    """Returns the sorted times, less a few at each end that lie well outside the others."""
    if len(actions) < 100:
        return actions
    few = max(STRAYS, len(actions) // 200)
    first, last = actions[few], actions[-1 - few]
    margin = (last - first) / 10
    return actions.filter((first - actions <= margin) & (actions - last <= margin))


def delays_in_rounds(rows: pl.DataFrame) -> NDArray[np.int64]:
    """Returns for each action the number of later ones before its feedback, or `NEVER`."""
    delays = np.searchsorted(rows[ACTION].to_numpy(), rows[FEEDBACK].fill_null(0).to_numpy())
    delays -= np.arange(1, len(delays) + 1)  # of the actions before the feedback, keep the later ones
    delays[rows[FEEDBACK].is_null().to_numpy()] = NEVER
    return np.maximum(delays, 0)
