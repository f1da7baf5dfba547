"""The records among the rows of a text file or a sheet: the header, and the titles and notes around them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile, zip_longest
from statistics import mode

import polars as pl

from lagbandit import limits
from lagbandit.errors import InputError
from lagbandit.readers.columns import DELAY_NAMES, INDEX_NAME
from lagbandit.readers.records import ROW, Records, plain
from lagbandit.readers.source import Source
from lagbandit.readers.values import is_label, is_value

FIELDS = "fields"
SAMPLE_ROWS = 200
Blocks = Callable[[], Iterable[pl.DataFrame]]  # starts a pass over the rows: `ROW` and a list of `FIELDS`
Row = tuple[int, list[str]]  # a row that is not blank: its number in the file, and its fields

_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_NOTE = re.compile(r"©|\(c\) |copyright .|(source|note)s?:|# ", re.IGNORECASE)
_WORD = re.compile(r"(# )?[^\W\d]")  # unlike "?" or "3x", which may be a mistyped first value


def laid_out(source: Source, blocks: Blocks, wanted: Collection[str], point_is_usual: bool) -> Records:
    fields = pl.col(FIELDS).list

    def blocks_from(row: int) -> Iterator[pl.DataFrame]:
        inside = pl.col(ROW).is_between(row, source.last_row or pl.col(ROW))
        return filter(len, (_without_blanks(frame.filter(inside)) for frame in blocks()))

    def sample_from(row: int) -> list[Row]:
        rows = islice(chain.from_iterable(frame.iter_rows() for frame in blocks_from(row)), SAMPLE_ROWS)
        if sample := [(row, list(map(str.strip, found))) for row, found in rows]:
            return sample
        raise source.error("there are no rows of data.")

    names, first_row = _top(source, sample_from(source.header if type(source.header) is int else 1), wanted)
    body = [found for _, found in sample_from(first_row)]
    names = _fitted(source, names or [""] * mode(map(len, body)), body, point_is_usual)
    width = len(names)

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        for frame, following in pairwise(chain(blocks_from(first_row), [pl.DataFrame()])):
            limits.refuse_above(limits.HORIZON, frame[ROW][-1], f"The number of rows in {source.path}")
            if following.is_empty() and not source.last_row:
                frame = _without_foot(source, frame, width, body)
            extra = fields.slice(width).list.join("").str.contains(r"\S")
            ragged = frame.filter(fields.len() != width).filter((fields.len() < width) | extra)
            for row, found in ragged.iter_rows():
                raise source.error(
                    f"expected {width} fields and found {len(found)}. Mend the row or its quotes, or set "
                    f"{source.group}.separator, {source.group}.header or {source.group}.last_row={row - 1}.",
                    row,
                )
            yield frame.select(ROW, **{key: fields.get(int(key) - 1).str.strip_chars() for key in keys})

    by_key = {str(i): name for i, name in enumerate(names, 1)}
    return Records(source, by_key, batches, first_row, point_is_usual)


def _without_blanks(frame: pl.DataFrame) -> pl.DataFrame:
    fields = pl.col(FIELDS).list
    suspects = frame.filter(~fields.first().fill_null("").str.contains(r"\S"))  # few, and joining is slow
    blank = suspects.filter(~fields.join("").str.contains(r"\S"))
    return frame.filter(~pl.col(ROW).is_in(blank[ROW].implode()))


def header_question(source: Source, row: int) -> InputError:
    answers = f"{source.option('header', row)} if it is names, or {source.option('header', 'none')} if not"
    return source.error(f"this row could be column names or data. Set {answers}.", row)


def _top(source: Source, sample: list[Row], wanted: Collection[str]) -> tuple[list[str], int]:
    """The column names, if there are any, and the number of the row after them and any titles."""
    columns = zip_longest(*(fields for _, fields in sample[len(sample) // 2 :][-20:]), fillvalue="")
    valued = {i for i, fields in enumerate(columns) if sum(map(is_value, fields)) >= max(_labels(fields), 1)}
    measured = {row: [field for i, field in enumerate(fields) if i in valued] for row, fields in sample}
    above = list(takewhile(lambda row: 2 * sum(map(is_value, measured[row[0]])) <= len(valued), sample))
    width = mode(len(fields) for _, fields in reversed(sample))

    names = {plain(name) for name in wanted if not is_value(name)}
    if source.header != "auto":
        header = None if source.header == "none" else sample[0]
    elif matches := [row for row in sample if names and names <= set(map(plain, row[1]))]:
        header = max(matches, key=lambda row: _labels(row[1]))
    elif valued:
        header = _header(source, sample, above, measured)
    else:
        header = sample[0] if _labels(sample[0][1]) else None

    if header:  # pandas ends a header of several rows with one that holds only the name of the index
        index = [row for row, fields in above if _is_lone(fields) and INDEX_NAME.fullmatch(plain(fields[0]))]
        end = max([header[0], *index]) if 0 in valued and width > 1 else header[0]
        return header[1], max(source.first_row or end + 1, header[0] + 1)
    titles = list(takewhile(lambda row: width > 1 and _is_lone(row[1]), sample[:-1]))
    if source.first_row or not titles:
        return [], source.first_row or 1
    end = titles[-1][0] + 1
    full = next((row for row, fields in titles if len(fields) >= width and 0 not in valued), None)
    if full and (source.header == "auto" or sample[len(titles)][0] > end):
        problem = "this row could be a round with empty fields, or a title. Say where the rounds start:"
        raise source.error(f"{problem} {source.option('first_row', full, end)}.", full)
    return [], full or end


def _header(source: Source, sample: list[Row], above: list[Row], measured: dict) -> Row | None:
    """The row above the values with the most different names. `measured` is each row's fields over values."""

    def likelihood(row: Row) -> tuple[int, bool, bool]:  # of two as full, one before a blank row is a title
        return len(set(row[1][1:]) - {""}), row[0] + 1 in measured, plain(row[1][0]) in DELAY_NAMES

    header = max((row for row in above if _labels(measured[row[0]])), key=likelihood, default=None)
    if header and _is_lone(header[1]) and any(sample[-1][1][1:]):
        header = None
    row, fields = header or next((row for row in sample if not _is_lone(row[1])), sample[0])
    if header and not any(map(is_value, measured[row])) and (len(fields) > 1 or _WORD.match(fields[0])):
        return header
    if len(fields) > 1 and fields == ["", *map(str, range(len(fields) - 1))]:  # as pandas names an array's
        return row, fields
    numbers = list(filter(is_value, fields))  # which can be names too
    counts_up = len(numbers) > 1 and any(numbers == [str(i + n) for n in range(len(numbers))] for i in (0, 1))
    if header or counts_up or _labels(measured[row]) or (not fields[0] and "" in measured[row][:1]):
        raise header_question(source, row)
    return None


def _labels(fields: Iterable[str]) -> int:
    return sum(map(is_label, fields))


def _is_lone(fields: list[str]) -> bool:
    return is_label(fields[0]) and not any(fields[1:])


def _fitted(source: Source, names: list[str], body: list[list[str]], commas: bool) -> list[str]:
    """A name for each column. R's row names have none, and a separator that ends each row makes no column."""
    body = [fields for fields in body if not _is_note(fields, len(names))] or body
    if all(len(fields) == len(names) + 1 and fields[-1] for fields in body):
        pointed = any("." in "".join(row[1:]) for row in body) and not any("." in row[0] for row in body)
        if commas and not pointed and source.decimal != "point":
            problem = "each row has one more field than the header. Quote any decimal commas, or set"
            raise source.error(f"{problem} {source.option('decimal', 'point')} if the first names the row.")
        return ["", *names]
    while len(names) > 1 and not names[-1] and not any(any(fields[len(names) - 1 :]) for fields in body):
        names = names[:-1]
    return names


def _is_note(fields: list[str], width: int) -> bool:
    """Whether the row starts as a note does, or is a sentence that is too short for a record."""
    sentence = len(fields) < width and len(fields[0].split()) > 2 and not is_value(fields[0])
    return (sentence or bool(_NOTE.match(fields[0]))) and not any(map(is_value, fields[1:]))


def _without_foot(source: Source, frame: pl.DataFrame, width: int, body: list[list[str]]) -> pl.DataFrame:
    """Notes are passed over. A last row that starts with Total is refused, unless others do."""
    while frame.height > 1 and _is_note(frame.row(-1)[1], width):
        frame = frame[:-1]
    row, fields = frame.row(-1)
    word = next(filter(None, map(str.strip, fields)), "")
    if _TOTAL.fullmatch(word) and not any(word in other for other in body[:-1]):
        raise source.error(f"'{word}' marks a summary. Set {source.option('last_row', row - 1)}.", row)
    return frame
