"""Makes each row of a log of plays one play, where a user has several rows or a row counts many plays."""

import re
from itertools import islice

import numpy as np
import polars as pl

from lagbandit import limits
from lagbandit.readers.fields import is_missing, to_numbers
from lagbandit.readers.log_arms import ARM
from lagbandit.readers.log_outcomes import OUTCOME
from lagbandit.readers.log_times import ACTION, DAY, FEEDBACK
from lagbandit.readers.raw_table import ROW, RawTable, normalised

_PERSON = "user|customer|cust|visitor|client|patient|subject|person|member|shopper|buyer|player|participant"
_PERSON_NAME = re.compile(
    rf"({_PERSON}|email|uid)(pseudo)?(id|uuid|key|hash|name|no|number)?"
    r"|(account|session|cookie|device|anonymous|distinct)(id|uuid|key|hash)"
)
_COUNT_NAME = re.compile(
    r"^(n|count|total|size)$|visit(or)?s|users|sessions|impressions|views|trials|sent$|sends|delivered|shown$"
    r"|exposures|exposed|clicks|patients|participants|recipients|plays|pulls|traffic"
)
_CATEGORIES = 12  # a column with no more values than this, each in many rows, does not hold users
_SAMPLE_ROWS = 100_000


def ask_about_users(table: RawTable, rows: pl.DataFrame, used: list[str]) -> None:
    """Asks about a column in which users repeat, since one purchase could then count several times."""
    others = [key for key in table.names if key not in used]
    named = [key for key in others if _PERSON_NAME.fullmatch(normalised(table.names[key]))]
    for key in named or _columns_that_share_feedback(table, rows, others):
        users = table.read([key])[key]
        users = users.filter(~is_missing(users, table.file.placeholders))
        is_category = users.n_unique() <= min(_CATEGORIES, max(len(users) / 10, 2))  # such as ios and web
        if users.n_unique() < len(users) and not is_category:
            file = table.file
            raise file.error(
                f"{len(users):,} rows have only {users.n_unique():,} different values, so one user's outcome "
                f"could count several times. To count each user once, set "
                f"{file.option('user', table.as_option(key))}. If every row has an outcome of its own, set "
                f"{file.option('user', 'none')}.",
                column=table.label(key),
            )


def _columns_that_share_feedback(table: RawTable, rows: pl.DataFrame, keys: list[str]) -> list[str]:
    """Returns the columns of many values, in which rows that have one time of feedback also agree."""
    if FEEDBACK not in rows or not keys or not rows[FEEDBACK].has_nulls():
        return []
    times = rows[FEEDBACK].drop_nulls()
    if times.n_unique() >= 0.95 * len(times) or (times % DAY == 0).all():
        return []
    sample = _sample(table, keys).join(rows.select(ROW, FEEDBACK), on=ROW)
    fed, silent = sample.drop_nulls(FEEDBACK), sample.filter(pl.col(FEEDBACK).is_null())
    repeats = fed.height - fed[FEEDBACK].n_unique()
    return [
        key
        for key in sample.drop(ROW, FEEDBACK).columns
        if fed.height - fed.n_unique([FEEDBACK, key]) >= max(0.8 * repeats, 1)
        and silent[key].n_unique() >= max(silent.height / 10, 2)
    ]


def one_row_for_each_user(table: RawTable, rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """Returns each user's first row, with that user's largest outcome and the earliest time of that one."""
    is_anonymous = is_missing(rows[key], table.file.placeholders)
    user = [pl.col(key), pl.when(is_anonymous).then(pl.col(ROW)).alias("anonymous")]
    results = [name for name in (OUTCOME, FEEDBACK) if name in rows]
    order = pl.col(results).sort_by(
        results, descending=[name == OUTCOME for name in results], nulls_last=True
    )
    users = rows.group_by(user, maintain_order=True).agg(
        pl.exclude(*results).first(), order.first(), arms=pl.col(ARM).n_unique()
    )
    told = f"each of {users.height:,} users counts once, with their first arm and their largest outcome."
    if switched := (users["arms"] > 1).sum():
        told += f" Users who met several arms: {switched:,}."
    table.file.tell(told)
    return users


def ask_about_counts(table: RawTable, rows: pl.DataFrame, outcome_key: str, used: list[str]) -> None:
    """Asks whether outcomes above 1 are sums, if another column could hold the number of plays."""
    others = [key for key in table.names if key not in used]
    if not others or FEEDBACK in rows or not (rows[OUTCOME] > 1).any():
        return
    sample = _sample(table, others).join(rows.select(pl.exclude(*table.names)), on=ROW).drop_nulls(OUTCOME)
    columns = [key for key in others if key in sample]
    is_named = {key: bool(_COUNT_NAME.search(normalised(table.names[key]))) for key in columns}
    for key in sorted(columns, key=lambda key: not is_named[key]):
        text = sample[key].cast(pl.String).str.replace_all(r"[,.'\s](\d{3})", "$1")
        plays, outcomes = text.cast(pl.Float64, strict=False), sample[OUTCOME]
        if not _is_count(plays).all():
            continue
        are_successes = _is_count(outcomes).all() and (plays >= outcomes).all()
        if are_successes and (is_named[key] or _is_like_a_summary(sample, plays)):
            answer = f"If so, set {table.file.option('count', table.as_option(key))}."
        elif is_named[key] and (plays >= 10).all():
            answer = "Such sums cannot be split into plays, so export a row for each play."
        else:
            continue
        one_play = f"{table.file.option('count', 'none')} {table.file.option('rescale', 'true')}"
        problem = f"these could be sums over the '{table.label(key)}' plays that each row counts. {answer}"
        raise table.file.error(
            f"{problem} If each row is one play, set {one_play}.", column=table.label(outcome_key)
        )


def _is_like_a_summary(sample: pl.DataFrame, plays: pl.Series) -> bool:
    """Returns whether the outcomes grow with `plays`, or each arm has one row, or one for each day."""
    if plays.is_sorted() and plays.n_unique() > 2:  # an index, or the days themselves
        return False
    arms = sample[ARM].n_unique()
    days = (key for key in sample.columns if sample[key].n_unique() * arms == sample.height)
    is_by_day = any(sample.n_unique([day, ARM]) == sample.height for day in days if day != ARM)
    grows = pl.select(pl.corr(plays, sample[OUTCOME]).fill_nan(0)).item() > 0.5
    return sample.height == arms or is_by_day or grows


def one_row_for_each_play(table: RawTable, rows: pl.DataFrame, key: str, outcome_key: str) -> pl.DataFrame:
    """Returns a row with an outcome of 0 or 1 for each play that the column `key` counts."""
    file, (counts,) = table.file, to_numbers(table, rows, [key])
    table.refuse_where(rows, key, ~_is_count(counts), "is not a number of plays.")
    ones = rows[OUTCOME]
    fits = _is_count(ones) & (ones <= counts)
    table.refuse_where(rows, outcome_key, ~fits, f"is not a whole number from 0 to '{table.label(key)}'.")
    if not (ones > 1).any() and rows.n_unique([name for name in (ARM, ACTION) if name in rows]) < rows.height:
        raise file.error(
            f"'{table.label(outcome_key)}' must count the successes among each row's plays. If it is the "
            "outcome of them all, multiply it by their number."
        )
    if ACTION not in rows and rows[ARM].n_unique() < rows.height:
        raise file.error("an arm has several rows of counts. Set losses.action to the column of their days.")
    limits.refuse_above(
        limits.COUNTED_PLAYS, int(counts.sum()), f"The number of plays that {file.name} counts"
    )

    repeats = counts.cast(pl.Int64).to_numpy()
    file.tell(f"the {rows.height:,} rows count {repeats.sum():,} plays.")
    source = np.repeat(np.arange(rows.height), repeats)
    place = np.arange(len(source)) - (repeats.cumsum() - repeats)[source]
    plays = rows.select(pl.exclude(*table.names))[source]
    return plays.with_columns((pl.Series(place) < plays[OUTCOME]).cast(pl.Float64).alias(OUTCOME))


def _is_count(numbers: pl.Series) -> pl.Series:
    return ((numbers >= 0) & (numbers % 1 == 0)).fill_null(False)


def _sample(table: RawTable, keys: list[str]) -> pl.DataFrame:
    """Returns the top rows of these columns, less any that hold neither text nor numbers."""
    top = pl.concat(islice(table.batches(keys), 2)).head(_SAMPLE_ROWS)
    return top.select(pl.selectors.string() | pl.selectors.numeric() | pl.selectors.date())
