"""Compares learners on the same draws of losses and delays. This is the one place that decides a tie."""

from dataclasses import dataclass

import polars as pl

from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.intervals import allowing_for_rounding, interval, moments, standard_error
from lagbandit.analysis.stats.summary import NAMES, SAMPLE_SIZE
from lagbandit.analysis.stats.twins import is_primary

# The columns of the summary that a comparison reads.
COMPARED = ["cell", "series", "problem", *NAMES, "seeds", "instances_failed", "measure", "single_run"]
COMPARED += ["regret_mean", "regret_low", "regret_high"]

_REFERENCE = ["reference", "reference_learner", "reference_variant"]
_DIFFERENCE = ["difference", "difference_low", "difference_high", "ties"]


@dataclass(frozen=True)
class Comparison:
    """Some entries, each compared with the best on its problem. An entry is a cell, or an average of cells.

    `standings` has a row for each entry, with the entry's own columns and these:

    - `reference_row`, the entry with the least mean regret on the problem, and the number of `rivals` there;
    - `difference`, the entry's regret less the reference's, as a mean over `pairs` shared seeds or
      instances, with its interval from `difference_low` to `difference_high`. The reference's own are null;
    - `ties`, which is true unless that interval lies above 0;
    - `rank`, which is 1 for the reference and its ties, and otherwise the place of the entry's mean.
    """

    standings: pl.DataFrame

    @classmethod
    def of(cls, entries: pl.DataFrame, runs: pl.DataFrame | Finals, confidence: float) -> "Comparison":
        """Compares `entries`, which have a `row`, `problem`, `horizon`, `regret_mean` and `single_run`.

        `runs` have a `row` and a `regret`, and are paired by their `seed`. The data choose each reference, so
        the intervals are wide enough to hold for all the pairs of entries on all the problems at once.
        """
        best, least = pl.col("regret_mean").arg_min(), pl.col("regret_mean").min().over("problem")
        found = entries.select(
            "row",
            reference_row=pl.col("row").get(best).over("problem"),
            rivals=pl.len().over("problem") - 1.0,
            single_run=pl.col("single_run") & pl.col("single_run").get(best).over("problem"),
            rounding=allowing_for_rounding(least) - least,
            place=pl.col("regret_mean").rank("min").over("problem"),
        )
        pairs_of_entries = max(float(found["rivals"].sum()) / 2, 1)
        lowest = pl.when("single_run").then("difference").otherwise("difference_low")
        found = (
            found.join(_differences(found, runs), on="row", how="left", maintain_order="left")
            .with_columns(SAMPLE_SIZE)
            .with_columns(*interval(1 - (1 - confidence) / pairs_of_entries, "difference"), difference="mean")
            .with_columns(ties=(lowest <= pl.col("rounding")).fill_null(True))
        )
        rank = pl.when("ties").then(1).otherwise("place").cast(pl.Int64)
        return cls(
            entries.hstack(found.select("reference_row", "rivals", *_DIFFERENCE, pairs="n", rank=rank))
        )

    @classmethod
    def over_seeds(cls, cells: pl.DataFrame, finals: Finals, confidence: float) -> "Comparison":
        """Compares cells seed by seed. `cells` are rows of the summary, with their `row` in `finals`."""
        distinct = cells.drop_nulls("regret_mean").filter(is_primary("series", "horizon"))
        return cls.of(distinct, finals, confidence)

    @classmethod
    def over_instances(cls, cells: pl.DataFrame, confidence: float) -> "Comparison":
        """Compares averages over instances, instance by instance. `cells` are rows of the summary.

        An entry is a series at one horizon, named by its first `cell`. A series that has only one instance,
        or that failed on some instances, has no average and is left out.
        """
        series = ["series", "horizon"]
        cells = (
            cells.select(COMPARED)
            .drop_nulls("regret_mean")
            .filter(instances_failed=0)
            .filter(is_primary(*series))
            .filter(pl.len().over(series) > 1)
            .with_row_index("row")
            .with_columns(
                pl.col("row").min().over(series),
                pl.col("problem").get(pl.col("instance").arg_min()).over(series),
            )
        )
        averages = (
            cells.unique("row", keep="first", maintain_order=True)
            .select("row", "cell", "series", *NAMES, "measure", "problem")
            .join(moments(cells, "regret_mean"), on="row", maintain_order="left")
            .with_columns(
                *interval(confidence, "regret"), regret_mean="mean", instances="n", single_run=False
            )
        )
        return cls.of(averages, cells.select("row", seed="instance", regret="regret_mean"), confidence)

    @classmethod
    def of_groups(cls, cells: pl.DataFrame, finals: Finals, confidence: float) -> "Comparison":
        """Compares groups of cells: by instance on a problem that is `averaged`, and otherwise by seed.

        `cells` have their `row` in `finals`, and the `entry` and `problem` that they belong to. In the
        standings, `row` is the entry, and `regret_se` is the standard error of its `regret_mean`.
        """
        unit = pl.when("averaged").then("instance").otherwise("seed")
        units = cells.select("row", "entry", "averaged", "instance")
        runs = pl.concat(
            batch.join(finals.of(batch["row"]), on="row", maintain_order="left_right")
            .group_by(row="entry", seed=unit, maintain_order=True)
            .agg(pl.col("regret").mean())
            for batch in finals.batches(units, "entry", pl.when("averaged").then("instance"))
        )
        entries = (
            cells.unique("entry", keep="first", maintain_order=True)
            .select("problem", "horizon", "single_run", row="entry")
            .join(moments(runs, "regret"), on="row", maintain_order="left")
            .with_columns(regret_mean="mean", regret_se=pl.when(~pl.col("single_run")).then(standard_error))
        )
        return cls.of(entries, runs, confidence)

    def paired(self) -> pl.DataFrame:
        """Returns the frame `Results.paired`: the entries that have a difference from their reference."""
        behind = self._with_references().drop_nulls("difference")
        return behind.select(
            "cell", "problem", *NAMES, *_REFERENCE, pl.col("pairs").alias("seeds"), *_DIFFERENCE
        )

    def averages(self) -> pl.DataFrame:
        """Returns the frame `Results.averages`, from a comparison over instances."""
        return self._with_references().select(
            *["cell", "series", *(name for name in NAMES if name != "instance"), "measure", "instances"],
            *["regret_mean", "regret_low", "regret_high", "rank", *_REFERENCE, *_DIFFERENCE],
        )

    def _with_references(self) -> pl.DataFrame:
        """Returns the standings with the cell, learner and variant from which each difference is taken."""
        references = self.standings.select(
            reference_row="row", reference="cell", reference_learner="learner", reference_variant="variant"
        )
        named = self.standings.join(references, on="reference_row", maintain_order="left")
        return named.with_columns(pl.when(pl.col("difference").is_not_null()).then(pl.col(_REFERENCE)))


def _differences(entries: pl.DataFrame, runs: pl.DataFrame | Finals) -> pl.DataFrame:
    """Returns the moments of each entry's regret less that of its `reference_row`, on their shared seeds."""
    others = entries.select("row", "reference_row").filter(pl.col("row") != pl.col("reference_row"))
    if isinstance(runs, Finals):
        return pl.concat(
            _differences(batch, runs.of(pl.concat(batch.get_columns()))) for batch in runs.batches(others)
        )
    references = runs.lazy().filter(pl.col("row").is_in(others["reference_row"].unique().implode()))
    differences = (
        runs.lazy()
        .join(others.lazy(), on="row", maintain_order="left")
        .join(
            references.select("seed", reference_row="row", reference_regret="regret"),
            on=["reference_row", "seed"],
            maintain_order="left",
        )
        .select("row", difference=pl.col("regret") - pl.col("reference_regret"))
    )
    return moments(differences.collect(engine="streaming"), "difference")
