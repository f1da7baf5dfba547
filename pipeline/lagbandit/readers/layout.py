"""Makes a table of the rows of a text file or a sheet, leaving out titles, blank rows and footnotes."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from statistics import mode

import polars as pl

from lagbandit import limits
from lagbandit.readers.fields import is_date, is_label, is_value
from lagbandit.readers.header import Row, names_and_first_row
from lagbandit.readers.input_file import InputFile
from lagbandit.readers.raw_table import ROW, RawTable, normalised

FIELDS = "fields"
SAMPLE_ROWS = 200  # the layout is judged from this many rows at the top
# Each call reads the file from its start, in frames with a row's number (`ROW`) and its list of `FIELDS`.
Blocks = Callable[[], Iterable[pl.DataFrame]]

_TOTAL = re.compile(
    r"((grand )?totals?|all|overall|sum|mean|average|avg|median|std|min|max):?", re.IGNORECASE
)
_NOTE = re.compile(r"©|\(c\) |copyright .|(source|note)s?:|# ", re.IGNORECASE)


def table_of_rows(file: InputFile, blocks: Blocks, wanted: Collection[str], point_is_usual: bool) -> RawTable:
    """Returns the table that the rows hold. The column names in `wanted` help to find its header."""
    top = _sample(file, blocks, file.header if isinstance(file.header, int) else 1)
    names, first_row = names_and_first_row(file, top, wanted)
    body = [row.fields for row in _sample(file, blocks, first_row)]
    names = _name_of_each_column(file, names or [""] * mode(map(len, body)), body, point_is_usual)

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        columns = {key: pl.col(FIELDS).list.get(int(key) - 1).str.strip_chars() for key in keys}
        for block, following in pairwise(chain(_blocks_from(file, blocks, first_row), [pl.DataFrame()])):
            limits.refuse_above(limits.HORIZON, block[ROW][-1], f"The number of rows in {file.name}")
            if following.is_empty() and not file.last_row:
                block = _without_footnotes(block, len(names))
                _refuse_totals(file, block, body)
            _refuse_ragged_rows(file, block, len(names))
            yield block.select(ROW, **columns)

    names_by_key = {str(position): name for position, name in enumerate(names, 1)}
    is_known = len(wanted) > 1 and set(map(normalised, wanted)) <= set(map(normalised, names))
    return RawTable(
        file, names_by_key, batches, first_row, point_is_usual, may_have_header=True, header_is_known=is_known
    )


def _blocks_from(file: InputFile, blocks: Blocks, start: int) -> Iterator[pl.DataFrame]:
    """Yields the rows that are not blank, from row `start` to the user's `last_row`. No frame is empty."""
    is_inside = pl.col(ROW).is_between(start, file.last_row or pl.col(ROW))
    for block in blocks():
        block = _without_blank_rows(block.filter(is_inside))
        if block.height:
            yield block


def _sample(file: InputFile, blocks: Blocks, start: int) -> list[Row]:
    """Returns the first rows from row `start` on, with the spaces around their fields removed."""
    rows = chain.from_iterable(block.iter_rows() for block in _blocks_from(file, blocks, start))
    sample = [Row(number, list(map(str.strip, fields))) for number, fields in islice(rows, SAMPLE_ROWS)]
    if not sample:
        raise file.error("there are no rows of data.")
    return sample


def _without_blank_rows(block: pl.DataFrame) -> pl.DataFrame:
    fields = pl.col(FIELDS).list
    starts_blank = block.filter(~fields.first().fill_null("").str.contains(r"\S"))  # joining all rows is slow
    blank = starts_blank.filter(~fields.join("").str.contains(r"\S"))
    return block.filter(~pl.col(ROW).is_in(blank[ROW].implode()))


def _name_of_each_column(
    file: InputFile, names: list[str], body: list[list[str]], point_is_usual: bool
) -> list[str]:
    """Returns the header's names, lengthened or shortened to fit the rows in `body`."""
    body = [fields for fields in body if not _is_note(fields, len(names))] or body
    if all(len(fields) == len(names) + 1 and fields[-1] for fields in body):
        # R's header has no name for its row names. But an unquoted decimal comma adds a field too.
        if point_is_usual and file.decimal != "point" and not _has_points_after_first_field_only(body):
            problem = "each row has one more field than the header. Quote any decimal commas, or set"
            raise file.error(f"{problem} {file.option('decimal', 'point')} if the first names the row.")
        return ["", *names]
    # A separator at the end of each row makes no column.
    while len(names) > 1 and not names[-1] and not any(any(fields[len(names) - 1 :]) for fields in body):
        names = names[:-1]
    return names


def _has_points_after_first_field_only(body: list[list[str]]) -> bool:
    in_first_field = any("." in fields[0] for fields in body)
    return not in_first_field and any("." in field for fields in body for field in fields[1:])


def _is_note(fields: list[str], width: int) -> bool:
    """Returns whether the row starts as a note does, or is a sentence with too few fields to be data."""
    first, *others = fields
    is_sentence = len(fields) < width and len(first.split()) > 2 and not is_value(first)
    return (is_sentence or bool(_NOTE.match(first))) and not any(map(is_value, others))


def _without_footnotes(block: pl.DataFrame, width: int) -> pl.DataFrame:
    while block.height > 1 and _is_note(block.row(-1)[1], width):
        block = block[:-1]
    return block


def _refuse_totals(file: InputFile, block: pl.DataFrame, body: list[list[str]]) -> None:
    """Asks about a last row that starts with a word like Total, or that alone has no date."""
    number, fields = block.row(-1)
    word, earlier = next(filter(None, map(str.strip, fields)), ""), body[:-1]
    has_only_numbers = all(is_value(field) and not is_date(field) for field in map(str.strip, fields[1:]))
    lacks_date = len(fields) > 1 and (is_label(fields[0].strip()) or not fields[0]) and has_only_numbers
    is_undated = lacks_date and bool(earlier) and all(is_date(row[0]) for row in earlier)
    if is_undated or (_TOTAL.fullmatch(word) and not any(word in row for row in earlier)):
        answers = f"{file.option('last_row', number - 1)} if so, or {file.option('last_row', number)} if not"
        raise file.error(f"'{word}' could start a summary. Set {answers}.", number)


def _refuse_ragged_rows(file: InputFile, block: pl.DataFrame, width: int) -> None:
    """Refuses the first row with too few fields, or with extra fields that are not empty."""
    fields = pl.col(FIELDS).list
    has_extra = fields.slice(width).list.join("").str.contains(r"\S")
    ragged = block.filter(fields.len() != width).filter((fields.len() < width) | has_extra)
    if ragged.height:
        number, found = ragged.row(0)
        raise file.error(
            f"expected {width} fields and found {len(found)}. Mend the row or its quotes, or set "
            f"{file.group}.separator, {file.group}.header or {file.option('last_row', number - 1)}.",
            number,
        )
