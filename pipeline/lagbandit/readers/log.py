"""A log of when each action was taken and when its feedback came, turned into delays in rounds."""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit.errors import InputError
from lagbandit.readers.formats import open_table
from lagbandit.readers.records import ROW, Column, Records, column_name
from lagbandit.readers.source import Source, reader
from lagbandit.readers.times import to_times
from lagbandit.readers.values import to_arms, to_numbers
from lagbandit.worlds.from_files import NEVER, DelayColumn

_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Log:
    """Each array has an entry for each round, or is None if its column was not named."""

    delays: NDArray[np.int64] | None
    times: NDArray[np.float64] | None  # of the actions, since the first, in `unit`
    unit: str  # "seconds", or "" where the times are bare numbers
    arms: NDArray[np.int64] | None  # indices into `arm_names`
    arm_names: tuple[str, ...]
    outcomes: NDArray[np.float64] | None  # NaN where missing
    clipped: int  # rows with feedback before the action, counted as a delay of 0
    dropped_early: int  # the same, left out
    dropped_untimed: int  # rows with no action time

    @property
    def silent_share(self) -> float:
        return 0.0 if self.delays is None else float(np.mean(self.delays == NEVER))

    @property
    def time_per_round(self) -> tuple[float, str] | None:
        """The mean time between actions, and its unit."""
        if self.times is None:
            return None
        return float(self.times[-1]) / max(len(self.times) - 1, 1), self.unit


@reader("delays")
def read_log(
    source: Source, action: Column, feedback: Column, negative: str = "refuse", untimed: str = "refuse"
) -> DelayColumn:
    """Delays from a log of when each action was taken and when its feedback came.

    Rounds are the actions in time order, ties in file order. A round's delay is the number of later
    actions taken strictly before its feedback, or `NEVER` if the feedback time is missing.
    """
    names = column_name("delays.action", action), column_name("delays.feedback", feedback)
    log = load_log(source, *names, negative, untimed)
    column = DelayColumn(np.asarray(log.delays))
    column.time_per_round = log.time_per_round
    return column


def load_log(
    source: Source,
    action: Column | None = None,
    feedback: Column | None = None,
    negative: str = "refuse",
    untimed: str = "refuse",
    arm: Column | None = None,
    outcome: Column | None = None,
) -> Log:
    """Without `action`, the rounds are in file order."""
    source.check_choice("negative", negative, ["refuse", "clip", "drop"])
    source.check_choice("untimed", untimed, ["refuse", "drop"])
    if action is None and (feedback is not None or arm is None):
        raise InputError(f"Set {source.group}.action to the column of the actions' times.")
    given = {"action": action, "feedback": feedback, "arm": arm, "outcome": outcome}
    names = {k: column_name(f"{source.group}.{k}", name) for k, name in given.items() if name is not None}
    times, dated, early, without_time = None, False, 0, 0
    with open_table(source, names.values()) as records:
        keys = dict(zip(names, records.find_each(names.values()), strict=True))
        sent, back, played, result = map(keys.get, given)
        rows = records.read([key for key in (played, result) if key]) if played or result else pl.DataFrame()
        if sent:
            columns, dated = to_times(records, [sent, back] if back else [sent])
            rows = _timed(records, columns.with_columns(rows), sent, untimed)
            without_time = columns[sent].null_count()
            rows, early = _in_order(records, rows, sent, back, negative) if back else (rows, 0)
            if rows.is_empty():
                raise source.error("every row was dropped.")
            times = (rows[sent] - rows[sent][0]).to_numpy() / (1e6 if dated else 1.0)
        arms = to_arms(records, rows, played) if played else None
        return Log(
            delays=_delays(source, rows[sent], rows[back]) if sent and back else None,
            times=times,
            unit="seconds" if dated else "",
            arms=None if arms is None else arms.to_physical().cast(pl.Int64).to_numpy(),
            arm_names=() if arms is None else tuple(arms.unique().sort()),
            outcomes=to_numbers(records, rows, [result])[0].cast(pl.Float64).to_numpy() if result else None,
            clipped=early if negative == "clip" else 0,
            dropped_early=early if negative == "drop" else 0,
            dropped_untimed=without_time,
        )


def _timed(records: Records, rows: pl.DataFrame, action: str, untimed: str) -> pl.DataFrame:
    """The rows that have an action time, sorted by it."""
    source, absent = records.source, rows[action].is_null()
    count = f"{absent.sum():,} of {rows.height:,} rows have no action time"
    if untimed == "refuse":
        advice = f"Fill them in, or set {source.option('untimed', 'drop')}."
        records.refuse(rows, action, absent, f"stands for an action's time. {count}. {advice}")
    elif absent.any():
        source.tell(f"{count}, and are left out.")
    return rows.drop_nulls(action).sort(action, maintain_order=True)


def _in_order(
    records: Records, rows: pl.DataFrame, action: str, feedback: str, negative: str
) -> tuple[pl.DataFrame, int]:
    """Deal with feedback before its action. Returns the rows that stay, and how many were early."""
    source, is_early = records.source, (rows[feedback] < rows[action]).fill_null(False)
    if (early := rows.filter(is_early)).is_empty():
        return rows, 0
    problem = f"feedback comes before its action in {early.height:,} of {rows.height:,} rows"
    remedy = f" To count them as 0 or to omit them, set {source.option('negative', 'clip', 'drop')}."
    usual, hint = early.filter(pl.col(feedback) == pl.col(feedback).mode().min()), ""
    if usual[feedback][0] <= rows[action][0] and 2 * usual.height > early.height:  # a placeholder for never
        field = records.read([feedback]).filter(pl.col(ROW) == usual[ROW][0])[feedback][0]
        never = source.option("missing", f"[{','.join([*source.placeholders, str(field)])}]")
        hint = f" If {field} means that it never came, set {never}."
        remedy = remedy if usual.height == 1 and usual[feedback][0] >= 0 else ""
    elif early.height >= _NEARLY_ALL * rows[feedback].count():
        hint = " Are the two columns swapped, or in different units?"
    if negative == "refuse":
        raise source.error(f"{problem}, first in row {early[ROW].sort()[0]}.{hint}{remedy}")
    source.tell(f"{problem}, which {'count as 0' if negative == 'clip' else 'are left out'}.{hint}")
    return rows.filter(~is_early) if negative == "drop" else rows, early.height


def _delays(source: Source, taken: pl.Series, answered: pl.Series) -> NDArray[np.int64]:
    late = (answered > taken[-1]).sum()
    if late > 1 and late >= _NEARLY_ALL * answered.count():
        source.tell(
            f"{late:,} of {answered.count():,} feedback times fall after the last action. Are the two "
            f"columns in different units? If a far date means never, list it in {source.group}.missing.",
            logging.WARNING,
        )
    delays = np.searchsorted(taken.to_numpy(), answered.fill_null(0).to_numpy())
    delays -= np.arange(1, len(delays) + 1)  # of the actions before the feedback, keep the later ones
    delays[answered.is_null().to_numpy()] = NEVER
    return np.maximum(delays, 0)
