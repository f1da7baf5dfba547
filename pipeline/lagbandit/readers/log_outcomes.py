"""Reads the outcomes in a log of plays: numbers, words, or only the times at which something happened."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from lagbandit import validate
from lagbandit.errors import InputError, unknown
from lagbandit.invocation import shell_words, spelled
from lagbandit.logs.plays import Outcome
from lagbandit.readers.fields import is_missing, mostly_quantities, to_numbers
from lagbandit.readers.input_file import InputFile, as_list
from lagbandit.readers.outliers import placeholder_question, possible_placeholder
from lagbandit.readers.raw_table import RawTable, listed

OUTCOME = "outcome"  # the column of the frames here
_YES, _NO = ("yes", "y", "true", "t", "1", "1.0"), ("no", "n", "false", "f", "0", "0.0")
_BAD_EVENT = re.compile(
    "died|death|dead(?!line)|churn|cancel|refund|fail|default|relapse|unsubscri|complain|fraud|crash|error|"
    "uninstall|chargeback|bounce|drop.?out|readmi",
    re.IGNORECASE,
)
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class OutcomeOptions:
    """The options that say what a log's outcomes mean. docs/reference/logs.md describes them."""

    file: InputFile
    kind: str | None
    rescale: bool
    unknown: float | None
    outliers: str

    def __post_init__(self) -> None:
        if self.kind is not None:
            self.file.check_choice("kind", self.kind, ["loss", "reward"])
        validate.flag("losses.rescale", self.rescale)
        self.file.check_choice("outliers", self.outliers, ["refuse", "keep"])


def parsed_outcomes(table: RawTable, rows: pl.DataFrame, key: str, ones: object) -> pl.Series:
    """Returns the column as numbers, null where missing. `ones` are the words that count as 1, if given."""
    file, fields = table.file, rows[key]
    is_blank = is_missing(fields, file.placeholders)
    if not as_list(ones) and (is_blank.all() or mostly_quantities(fields.filter(~is_blank))):
        numbers = to_numbers(table, rows, [key])[0].cast(pl.Float64)
        table.refuse_where(rows, key, numbers.is_infinite(), "is not an outcome. Correct it.")
        return numbers.alias(OUTCOME)

    words = fields.cast(pl.String).str.to_lowercase().set(is_blank, None)
    found = words.drop_nulls().unique().sort().to_list()
    chosen = [str(word).lower() for word in as_list(ones)]
    for word in chosen:
        if word not in found:
            raise file.error(str(unknown("word", word, found)), column=table.label(key))
    if chosen:
        others = listed(word for word in found if word not in chosen)
        file.tell(f"in '{table.label(key)}', {listed(chosen)} counts as 1, and {others} as 0.")
    elif not set(found) <= {*_YES, *_NO}:
        examples = " or ".join(shell_words([file.option("ones", spelled([word]))]) for word in found[:3])
        problem = (
            f"the outcomes are words: {listed(found)}. Which count as 1? With losses.kind=reward those are "
            f"the good ones, and with losses.kind=loss the bad ones. List them, as in {examples}. The others "
            f"count as 0, unless they are in {file.option('missing', '[...]')}."
        )
        raise file.error(problem, column=table.label(key))
    return words.is_in(chosen or _YES).cast(pl.Float64).alias(OUTCOME)


def of_events(options: OutcomeOptions, name: str, is_silent: np.ndarray) -> tuple[Outcome, np.ndarray]:
    """Returns the outcomes of a log that has no column of them: 1 for a row with feedback, and else 0."""
    file = options.file
    if options.kind is None and _BAD_EVENT.search(name):
        raise file.error(
            f"is a time in '{name}' good? Set losses.kind=reward if so, or else losses.kind=loss."
        )
    if is_silent.all():
        raise file.error(f"no row has feedback in '{name}', so the log has no outcomes yet.")
    if not is_silent.any():
        raise file.error(
            f"every row has feedback in '{name}', so all would be alike. Set losses.outcome to the column of "
            f"outcomes, or list the value that means never in {file.option('missing', '[...]')}."
        )
    return Outcome(name, options.kind != "loss", is_event=True), 1.0 * ~is_silent


def of_column(
    options: OutcomeOptions, name: str, outcomes: np.ndarray, is_silent: np.ndarray
) -> tuple[Outcome, np.ndarray]:
    """Returns what the column's outcomes mean, and the outcomes. Only a row that is silent may keep NaN."""
    file, is_reward = options.file, options.kind == "reward"
    if options.kind is None:
        raise InputError(f"Is a high '{name}' good? Set losses.kind=reward if so, or else losses.kind=loss.")
    known = outcomes[~np.isnan(outcomes)]
    if options.rescale and options.outliers == "refuse" and (end := possible_placeholder(known)) is not None:
        problem = placeholder_question(file, end, file.option("unknown", options.unknown or 0))
        raise file.error(f"{end:.15g} {problem}", column=name)
    outcomes = _with_unknown(options, outcomes, is_silent)
    low, high = _range(options, outcomes[~np.isnan(outcomes)])

    if _only_events_are_reported(outcomes, is_silent):
        return Outcome(name, is_reward, low, high, is_event=True), np.nan_to_num(outcomes)
    if set(np.unique(outcomes)) == {0, 1} and _only_events_are_reported(1 - outcomes, is_silent):
        return Outcome(f"not {name}", not is_reward, is_event=True), 1 - outcomes
    return Outcome(name, is_reward, low, high), outcomes


def _with_unknown(options: OutcomeOptions, outcomes: np.ndarray, is_silent: np.ndarray) -> np.ndarray:
    """Returns the outcomes with `unknown` for the missing ones. Without it, those must be still to come."""
    is_blank = np.isnan(outcomes)
    if options.unknown is not None:
        return np.where(is_blank, validate.number("losses.unknown", options.unknown, -np.inf), outcomes)
    if (is_blank & ~is_silent).any() or is_blank.all():
        raise options.file.error(
            f"{is_blank.sum():,} of {len(outcomes):,} rows have no outcome. Regret needs one even where "
            "the learner never hears of it: set losses.unknown to what they count as, such as 0."
        )
    return outcomes


def _range(options: OutcomeOptions, known: np.ndarray) -> tuple[float, float]:
    """Returns the range of outcomes that is mapped to [0, 1]."""
    file, least, most = options.file, float(known.min()), float(known.max())
    found = f"the outcomes run from {least:g} to {most:g}"
    low, high = (least, most) if options.rescale else (0.0, 1.0)
    if not 0 < high - low < np.inf:
        raise file.error(f"{found}, which cannot be rescaled.")
    if least < low or most > high:
        raise file.error(
            f"{found}, outside [0, 1]. If each row is one play, set losses.rescale=true. If a row counts the "
            "successes among many plays, set losses.count to the column of their number."
        )
    if options.rescale:
        file.tell(f"{found}, and are rescaled.")
    return low, high


def _only_events_are_reported(outcomes: np.ndarray, is_silent: np.ndarray) -> bool:
    """Returns whether the rows with an outcome of 0 are silent, and the others are not."""
    is_zero, is_event = outcomes == 0, abs(outcomes) > 0
    if not is_zero.any() or not is_event.any():
        return False
    return bool(is_silent[is_zero].mean() >= _NEARLY_ALL and is_silent[is_event].mean() < 0.5)
