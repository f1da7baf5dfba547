"""Evaluates both sides of a lemma for each run and checkpoint, in batches of bounded size."""

from collections.abc import Iterator

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.symbols import with_symbols
from lagbandit.analysis.lemmas.statement import Lemma, has_value
from lagbandit.analysis.stats import varying_facts
from lagbandit.analysis.stats.finals import batches
from lagbandit.cell import records_among
from lagbandit.store.schema import Stored

ROWS_AT_ONCE = 1 << 20  # of the traces


def facts_named(lemma: Lemma, summary: pl.DataFrame) -> set[str]:
    """Returns the stored facts that the lemma reads, apart from the traces."""
    facts = {fact for formula in lemma.formulas for fact in parser.facts_named(formula, summary.columns)}
    if lemma.condition:
        facts |= parser.facts_named(lemma.condition, summary.columns, test=True)
    return facts - {*records_among(facts)}


def of_cells(lemma: Lemma, stored: Stored, summary: pl.DataFrame, rows: pl.Series) -> Iterator[pl.DataFrame]:
    """Yields the `row`, `seed`, `t` and the lemma's columns, wherever it applies in the cells of `rows`.

    `why` is the reason where it has no value, as when the cell `lacks_a_name`. All the runs of one cell and
    checkpoint come in one batch.
    """
    formulas = [*lemma.formulas, lemma.condition]
    varies = varying_facts.any_varies(facts_named(lemma, summary), stored).gather(rows)
    if (shared := rows.filter(~varies)).len():
        cells = with_symbols(summary, stored, formulas).with_row_index("row")[shared]
        yield from _joined(lemma, stored, cells, ["cell"])
    if (own := rows.filter(varies)).len():
        for runs in varying_facts.symbols_by_run(formulas, stored, own):
            yield from _joined(lemma, stored, runs, ["cell", "seed"])


def _joined(lemma: Lemma, stored: Stored, facts: pl.DataFrame, keys: list[str]) -> Iterator[pl.DataFrame]:
    """Joins facts to the traces. A cell with too many rows comes a few of its checkpoints at a time."""
    named = cs.by_name(lemma.traced, require_all=False)
    traces, facts = stored.traces.select("cell", "seed", "t", named), facts.drop(named)
    columns = lemma.columns() | (lemma.range_columns() if lemma.on_mean else {})
    lengths = traces.filter(pl.col("cell").is_in(facts["cell"].implode())).group_by("cell").len()
    cells = lengths.collect(engine="streaming").sort("cell")
    for batch in batches(cells, cells["len"].cast(pl.Int64).to_numpy(), ROWS_AT_ONCE):
        chosen = pl.col("cell").is_in(batch["cell"].implode())
        passes = 1 + max(batch["len"], default=0) // ROWS_AT_ONCE
        for number in range(passes):
            some = traces.filter(chosen, pl.col("t").hash() % passes == number).collect(engine="streaming")
            points = some.lazy().join(facts.lazy().filter(chosen), on=keys).with_columns(**columns)
            why = pl.when(~has_value()).then(lemma.why_no_value())
            points = points.filter("applies").select(
                "row", "seed", "t", *columns, why=why, lacks_a_name=lemma.lacks_a_name()
            )
            yield points.sort("row", "t", "seed").collect(engine="in-memory")
