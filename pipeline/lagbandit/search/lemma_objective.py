"""The objective of a search against a lemma: how close its runs come to breaking it."""

import polars as pl

from lagbandit.analysis.lemmas.statement import Lemma, has_value

# The ratio of any game on which a run breaks a lemma about every run. They are all counterexamples, so they
# all count the same, and the search is free to simplify one for as long as it breaks the lemma at all.
COUNTEREXAMPLE = 2.0
LEAST_RATIO = -1e9  # a side may be infinite, and a ratio may not


class NoValue(Exception):
    """The lemma cannot be tested on this game. The message says why."""


class LemmaObjective:
    def __init__(self, lemma: Lemma) -> None:
        self._lemma, self._columns = lemma, lemma.columns()

    def ratio(self, runs: pl.DataFrame) -> float:
        """Returns a number that is above 1 if the runs break the lemma. `runs` has their traces and facts."""
        lemma, points = self._lemma, runs.with_columns(**self._columns).filter("applies")
        if points.is_empty():
            raise NoValue(f"No checkpoint meets its condition, {lemma.condition}.")
        if not lemma.on_mean and points.select(lemma.is_broken().any()).item():
            return COUNTEREXAMPLE
        if (unknown := points.filter(~has_value())).height:
            raise NoValue(unknown.with_columns(why=lemma.why_no_value())["why"][0])
        if lemma.on_mean:
            points = points.group_by("t").agg(pl.col("small", "large", "slack").mean())
        ratio = lemma.closeness().clip(LEAST_RATIO, -LEAST_RATIO)
        if (broken := points.filter(lemma.is_broken())).height:
            return broken.select(ratio.max()).item()
        # Sides that are equal, as 0 <= 0 is before anything has happened, point to no counterexample.
        if (unequal := points.filter((pl.col("small") - pl.col("large")).abs() > pl.col("slack"))).is_empty():
            return LEAST_RATIO
        # The closest checkpoint is often an early one, the same in every game. So the last counts too.
        at_last = ratio.filter(pl.col("t") == pl.col("t").max())
        return unequal.select((ratio.max() + at_last.max()) / 2).item()
