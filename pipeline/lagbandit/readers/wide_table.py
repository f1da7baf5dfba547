"""Chooses the arms of a table with a row for each round and a column for each arm, if the user names none.

The arms are its columns of numbers, less any index. Where the table could mean something else, the reader
asks. A name or a pattern here only ever raises a question: none chooses between two readings.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import polars as pl

from lagbandit.errors import InputError
from lagbandit.readers.data_columns import (
    has_id_name,
    has_index_name,
    has_time_name,
    is_numbered_arm,
    is_whole,
    numeric_columns,
)
from lagbandit.readers.fields import is_date, is_missing
from lagbandit.readers.raw_table import RawTable, normalised

_ARM_NAME = re.compile(
    r"(chosen|selected|played)?(arm|action|option|choice|variant|version|group|item|model|policy|machine"
    r"|bandit|lever|dose|treated|symbol|ticker)(id|idx|index|no|name)?|chosen|selected|played|pulled"
)
_OUTCOME_WORD = re.compile(
    r"(reward|cost|click|outcome|conversion|payoff|payout|error|score|price|profit|revenue|result|response"
    r"|regret|delay|wait)s?|loss(es)?|clicked|converted|success|won|latency|accuracy|duration"
    r"|bought|purchased|cured|died|survived|failed|correct"
)
_SUMMARY_WORD = re.compile(r"volume|vol|close|total|sum|count|mean|average|avg|std|propensity|seed")
_CONTROL_NAME = re.compile(r"control|placebo|baseline", re.IGNORECASE)
_REMARK_NAME = re.compile(r"(note|comment|remark)s?")
_SCALE_GAP = 20  # between a column's usual size and that of the next smaller column


class _Doubt(NamedTuple):
    """A reason to think that the columns of numbers are not all arms."""

    key: str
    reason: str
    could_name_arms: bool = False  # whether the column could say which arm each row is about


def choose_arms(table: RawTable, frame: pl.DataFrame, in_unit_interval: bool) -> list[str]:
    """Returns the keys of the arms' columns, or asks for them. `frame` holds all the columns."""
    flags = _true_or_false(frame) if table.file.group == "losses" else []
    as_digits = pl.col(flags).str.to_lowercase().replace({"true": "1", "false": "0"})
    columns = numeric_columns(table, frame.with_columns(as_digits), in_unit_interval)
    keys = list(columns.data)

    def doubts() -> Iterator[_Doubt]:
        yield from _columns_of_arms(table, frame, keys)
        yield from _named_as_quantities(table, keys)
        yield from (_Doubt(key, "could be an index") for key in columns.unclear)
        if len(keys) - len(flags) >= 2:
            yield from (_Doubt(key, "holds TRUE and FALSE, unlike the others", True) for key in flags)

    if doubt := next(doubts(), None):
        raise _question(table, frame, sorted([*keys, *columns.unclear], key=int), doubt)
    return keys


def refuse_unlike_arms(table: RawTable, frame: pl.DataFrame, numbers: list[pl.Series], rescale: bool) -> None:
    """Asks for the arms if one of these columns of losses differs from another in kind or in size."""
    finite = {each.name: each.cast(pl.Float64).filter(each.is_finite()) for each in numbers}
    if not all(is_numbered_arm(table.names[key]) for key in finite):
        for doubt in _unlike_the_others(table, finite, rescale):
            raise _question(table, frame, list(finite), doubt)


def _true_or_false(frame: pl.DataFrame) -> list[str]:
    """Returns the keys of the columns of text whose first field that is not missing is TRUE or FALSE."""
    tops = (fields.head(1000) for fields in frame.select(pl.col(pl.String)))
    firsts = (top.filter(~is_missing(top)).head(1) for top in tops)
    return [first.name for first in firsts if first.str.contains("(?i)^(true|false)$").any()]


def _columns_of_arms(table: RawTable, frame: pl.DataFrame, numbers: Collection[str]) -> Iterator[_Doubt]:
    """Yields the columns that could say which arm each row is about, the likeliest first."""
    has_control = any(map(_CONTROL_NAME.search, table.names.values()))
    for key, name in table.names.items():
        is_arm_name = _ARM_NAME.fullmatch(normalised(name)) or (key in numbers and has_id_name(name))
        is_arm_name = is_arm_name or (normalised(name) == "treatment" and not has_control)
        if normalised(name) == "arm" or (is_arm_name and _holds_labels(frame[key])):
            yield _Doubt(key, "could name the arm of each row", True)
    for key in table.names:
        if key not in numbers and not _is_time_or_remark(table, frame, key) and _repeats(frame[key]):
            yield _Doubt(key, "has values that repeat, so it could name the arm of each row", True)
    repeating = {key: frame[key].n_unique() for key in list(table.names)[:8]}
    for (first, count), (second, other_count) in combinations(repeating.items(), 2):
        is_grid = min(count, other_count) > 1 and count * other_count <= 1.25 * frame.height
        is_chance = frame.height <= 4 and not has_time_name(table.names[first])
        if is_grid and not is_chance and frame.n_unique([first, second]) == frame.height:
            for key in (second, first):
                if key in numbers and not has_time_name(table.names[key]):
                    yield _Doubt(key, "has each of its values once in a round, as a column of arms has", True)


def _is_time_or_remark(table: RawTable, frame: pl.DataFrame, key: str) -> bool:
    """Returns whether a column that is no arm holds times, remarks, or the row numbers that pandas wrote."""
    name, fields = table.names[key], frame[key]
    if has_time_name(name) or _REMARK_NAME.fullmatch(normalised(name)) or fields.dtype.is_temporal():
        return True
    if fields.dtype.is_nested() or 2 * is_missing(fields).sum() > len(fields):
        return True
    first = str(fields[0])
    is_unnamed = re.fullmatch(r"|unnamed\d+|indexlevel\d+|index", normalised(name))
    return is_date(first) or bool(is_unnamed and first.isdigit())


def _repeats(fields: pl.Series) -> bool:
    """Returns whether the fields are neither all equal nor all different."""
    return 1 < fields.n_unique() < len(fields)


def _holds_labels(fields: pl.Series) -> bool:
    """Returns whether the fields repeat as names of arms do, and not as rounded losses do."""
    has_fractions = fields.cast(pl.String, strict=False).str.contains(r"^\d*[.,]\d*[1-9]").any()
    return _repeats(fields) and (not has_fractions or fields.n_unique() <= min(8, len(fields) / 2))


def _unlike_the_others(table: RawTable, numbers: dict[str, pl.Series], rescale: bool) -> Iterator[_Doubt]:
    """Yields the columns whose values differ from another's in kind or in size."""
    varying = {key: values for key, values in numbers.items() if values.min() != values.max()}
    whole = [key for key, values in varying.items() if is_whole(values)]
    if rescale:
        sizes = {key: _usual_size(values) for key, values in numbers.items()}
        largest = max(sizes, key=sizes.__getitem__)  # a small constant, such as the return on cash, is usual
        for key, smaller in pairwise(sorted({largest, *varying}, key=lambda key: (-sizes[key], key))):
            if sizes[key] > _SCALE_GAP * sizes[smaller]:
                both = f"is about {sizes[key]:.3g}, and '{table.label(smaller)}' about {sizes[smaller]:.3g}"
                yield _Doubt(key, f"{both}, so it could measure something else")
        large = [key for key in whole if not varying[key].is_between(-1, 1).all()]
        counts = [key for key in large if len(varying[key]) >= 4]
        if counts and (others := [key for key in varying if key not in large]):
            kind = "none above 1" if others[0] in whole else "fractions"
            reason = f"holds whole numbers, and '{table.label(others[0])}' holds {kind}"
            yield _Doubt(counts[0], reason, _repeats(varying[counts[0]]))
    if table.file.absolute_path.suffix.lower() != ".npy":
        tops = {key: values.head(1000).n_unique() for key, values in varying.items()}
        most = max(tops.values(), default=0)
        for key in (key for key in tops if tops[key] <= 10):
            count = varying[key].n_unique()
            # Losses that were rounded take few values too, so fractions must be fewer still.
            if (count <= 10 and 3 * count < most) if key in whole else (count <= 5 and 10 * count < most):
                yield _Doubt(key, f"holds only {count} different numbers, so it could name arms", True)


def _usual_size(values: pl.Series) -> float:
    """Returns the lower median of the sizes of the values that are not 0."""
    return values.filter(values != 0).abs().quantile(0.5, "lower") or 0.0


def _named_as_quantities(table: RawTable, numbers: Collection[str]) -> Iterator[_Doubt]:
    """Yields the columns with a word like `cost` in their name, unless several arms share that one quantity.

    So `cost_a, cost_b, baseline` are arms, and `cost_a, cost_b, clicks_a, clicks_b` are not.
    """
    words = {key: set(_words(table.names[key])) for key in numbers}
    counts = Counter(word for each in words.values() for word in each)
    telling = [word for word, count in counts.items() if count == 1 or count < len(words)]
    summaries, outcomes = (
        set(filter(pattern.fullmatch, telling)) for pattern in (_SUMMARY_WORD, _OUTCOME_WORD)
    )
    outcomes = {word for word in outcomes if counts[word] == 1 or len(outcomes) > 1}
    for found in (summaries, outcomes):
        yield from (
            _Doubt(key, "is named like a quantity, and not like an arm")
            for key in words
            if words[key] & found
        )


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _question(table: RawTable, frame: pl.DataFrame, numeric: list[str], doubt: _Doubt) -> InputError:
    """Returns an error with the options for each way to read the table. `numeric` could all be arms."""
    option = table.file.option
    choices = [numeric, *([[key for key in numeric if key != doubt.key]] if doubt.key in numeric else [])]
    lists = [f"[{','.join(map(table.as_option, keys))}]" for keys in choices if len(keys) >= 2]
    answers = [f"If each column is an arm, name them: {option('columns', *lists)}."] if lists else []
    outcomes = [key for key in numeric if any(map(_OUTCOME_WORD.fullmatch, _words(table.names[key])))]
    arm = doubt.key if doubt.could_name_arms else None
    if not arm and doubt.key in outcomes:
        arm = next((key for key in numeric if key not in outcomes and _holds_labels(frame[key])), None)
    values = [key for key in [*outcomes, *reversed(numeric)] if key != arm]
    if arm and values and table.file.group == "losses":
        named, value = f"losses.arm={table.as_option(arm)}", table.as_option(values[0])
        if when := _column_of_rounds(table, frame, arm, values[0]):
            long = f"losses.round={table.as_option(when)} {named} losses.value={value}"
            answers.append(f"If each round has a row for each arm, set {long}.")
        log = f"losses=log {named} losses.outcome={value} losses.kind=loss"
        answers.append(f"If it is a log of the arms that were played, use {log} (or reward).")
    elif not answers or arm:
        answers.append("Otherwise, save the table with a row for each round and a column for each arm.")
    return table.file.error(f"this {doubt.reason}. {' '.join(answers)}", column=table.label(doubt.key))


def _column_of_rounds(table: RawTable, frame: pl.DataFrame, arm: str, value: str) -> str | None:
    """Returns a column that could give the rounds of a long table: no arm has two rows at one value of it."""
    keys = [key for key in table.names if key not in (arm, value) and _repeats(frame[key])]
    keys = [key for key in keys if frame.n_unique([key, arm]) == frame.height]
    return max(keys, key=lambda key: has_index_name(table.names[key]), default=None)
