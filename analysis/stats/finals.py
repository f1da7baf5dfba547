"""Holds each run's regret at its horizon, compactly, and hands the runs out in batches of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lagbandit.store.schema import Stored

RUNS_AT_ONCE = 1 << 20  # in a batch
CELL_WEIGHT = 16  # a cell's own columns take about as much memory as this many runs


@dataclass(frozen=True)
class Finals:
    """The final regrets of a sweep, in 17 bytes for each run. A cell's `row` is its place in `stored.cells`.

    Each cell has a slot for each of its seeds, starting from its `offset`. A cell that failed has none, since
    the seeds that happened to finish are not a random sample of its runs.
    """

    # By row:
    offset: np.ndarray
    seed_start: np.ndarray
    seed_stop: np.ndarray  # the last seed + 1
    max_growth: np.ndarray  # over the cell's runs; NaN unless it was audited
    # By slot:
    is_stored: np.ndarray
    regret: np.ndarray
    realised_regret: np.ndarray

    @classmethod
    def read(cls, stored: Stored) -> "Finals":
        """Reads the traces once, with Polars' streaming engine, which holds only a few of them at a time."""
        has_runs = pl.col("error").is_null() & (pl.col("seeds") > 0)
        seeds = stored.cells.select(pl.col("seeds_wanted") * has_runs).to_series().to_numpy()
        offset, slots = seeds.cumsum() - seeds, seeds.sum()
        max_growth = np.full(len(seeds), np.nan)
        is_stored, regret, realised_regret = np.zeros(slots, bool), np.zeros(slots), np.zeros(slots)
        rows = stored.cells.with_row_index("row").select(pl.col("row", "cell").filter(has_runs))
        last = (
            stored.traces.filter(pl.col("t") == pl.col("horizon"))
            .join(rows.lazy(), on="cell")
            .select("row", "seed", "regret", "realised_regret", "max_growth")
        )
        for runs in last.collect_batches(maintain_order=False, engine="streaming"):
            row = runs["row"].to_numpy()
            slot = offset[row] + runs["seed"].to_numpy()
            is_stored[slot] = True
            regret[slot] = runs["regret"].to_numpy()
            realised_regret[slot] = runs["realised_regret"].to_numpy()
            np.fmax.at(max_growth, row, runs["max_growth"].to_numpy())
        return cls(offset, np.zeros_like(seeds), seeds, max_growth, is_stored, regret, realised_regret)

    def of(self, rows: pl.Series, part: int = 0, parts: int = 1) -> pl.DataFrame:
        """Returns the `row`, `seed`, `regret` and `realised_regret` of these cells' runs, by row and seed.

        With `parts`, a cell's seeds are dealt into that many parts, and only one `part` is returned.
        """
        distinct = np.unique(rows.to_numpy())
        first = self.seed_start[distinct] + part
        counts = -((first - self.seed_stop[distinct]) // parts)
        row = np.repeat(distinct, counts)
        place_in_cell = np.arange(len(row)) - np.repeat(counts.cumsum() - counts, counts)
        seed = np.repeat(first, counts) + parts * place_in_cell
        slot = self.offset[row] + seed
        runs = pl.DataFrame(
            {
                "row": row.astype(np.uint32),
                "seed": seed.astype(np.int32),
                "regret": self.regret[slot],
                "realised_regret": self.realised_regret[slot],
            }
        )
        return runs.filter(self.is_stored[slot]).rechunk().set_sorted("row")

    def batches(self, cells: pl.DataFrame, *together: str | pl.Expr) -> Iterator[pl.DataFrame]:
        """Splits a frame that has a `row` into batches of about `RUNS_AT_ONCE` runs. There is at least one.

        Cells that agree in the columns `together` stay in one batch, however many runs they have.
        """
        return batches(cells, self._slots(cells), RUNS_AT_ONCE, *together)

    def by_cells(self, cells: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Yields these cells' runs in batches, each with all the seeds of some cells."""
        rows = cells.select(pl.col("row").unique().sort())
        return (self.of(batch["row"]) for batch in self.batches(rows))

    def by_seeds(self, cells: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Yields these cells' runs in batches, each with some seeds of all the cells."""
        slots = self._slots(cells)
        parts = 1 + min(slots.sum() // RUNS_AT_ONCE, slots.max(initial=0))
        return (self.of(cells["row"], part, parts) for part in range(parts))

    def split(self, rows: pl.Series, seeds: pl.Series) -> tuple["Finals", "Finals"]:
        """Returns the runs of these cells that come before their entry in `seeds`, and then the others."""
        middle = self.seed_start.copy()
        middle[rows.to_numpy()] = seeds.to_numpy()
        middle = middle.clip(self.seed_start, self.seed_stop)
        return replace(self, seed_stop=middle), replace(self, seed_start=middle)

    def _slots(self, cells: pl.DataFrame) -> np.ndarray:
        rows = cells["row"].to_numpy()
        return self.seed_stop[rows] - self.seed_start[rows]


def batches(
    cells: pl.DataFrame, runs: np.ndarray, limit: int, *together: str | pl.Expr
) -> Iterator[pl.DataFrame]:
    """Splits the cells, which have these numbers of `runs`, as `Finals.batches` describes."""
    weights = runs + CELL_WEIGHT
    if weights.sum() <= limit:
        yield cells
        return
    group = pl.struct(*together or ["_place"])
    first = cells.with_row_index("_place").select(pl.min("_place").over(group)).to_series().to_numpy()
    number = np.bincount(first, weights).cumsum()[first] // limit
    order = np.argsort(number, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(number[order])) + 1):
        yield cells[places]
