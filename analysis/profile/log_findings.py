"""What a log of plays says about its arms, in tables and in words. `lagbandit.logs` has the statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lagbandit.analysis.formatting import number, percent
from lagbandit.analysis.report.tables.columns import computed, numbers, texts
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row
from lagbandit.logs.comparison import Comparison
from lagbandit.logs.doubts import Doubt
from lagbandit.logs.means import Means
from lagbandit.logs.notes import notes_on
from lagbandit.logs.plays import Outcome, Plays

WAITS = {"wait_50": 0.5, "wait_90": 0.9}
ARMS = {  # the columns of `Profile.arms`
    "arm": pl.String,
    **dict.fromkeys(["rows", "with_feedback", "compared"], pl.Int64),
    **dict.fromkeys(["mean", "mean_low", "mean_high", *WAITS], pl.Float64),
    "may_be_best": pl.Boolean,
}
CANNOT_TELL = "The log cannot tell which arm is best"


@dataclass(frozen=True)
class LogFindings:
    """The comparison of a log's arms, and the reasons to doubt it."""

    comparison: Comparison
    doubts: Sequence[Doubt]

    @property
    def plays(self) -> Plays:
        return self.comparison.evidence.plays

    @property
    def outcome(self) -> Outcome:
        return self.plays.outcome

    @property
    def best_arm(self) -> str | None:
        """The name of the best arm, if the log can tell."""
        best = self.comparison.best
        if best is None or any(doubt.hides_best_arm for doubt in self.doubts):
            return None
        return self.plays.arm_names[best]

    @property
    def measure(self) -> str:
        """What an arm's mean is, in words."""
        if self.counts_events:
            return "conversion rate" if self.outcome.is_reward else f"rate of '{self.outcome.name}'"
        return f"mean '{self.outcome.name}'"

    @property
    def total(self) -> str:
        """What the sum of some outcomes is, in words."""
        if self.counts_events:
            return "the number of " + (
                "conversions" if self.outcome.is_reward else f"rows with '{self.outcome.name}'"
            )
        return f"the total of '{self.outcome.name}'"

    @cached_property
    def counts_events(self) -> bool:
        """Whether only events are reported, and all are alike."""
        return self.outcome.is_event and bool(np.isin(self.plays.outcomes, [0, 1]).all())

    @cached_property
    def arms(self) -> pl.DataFrame:
        """A row for each arm, with the best mean first."""
        plays, comparison = self.plays, self.comparison
        waits = comparison.evidence.censoring.waits
        # The overall means rule out no arm if something else keeps us from trusting them.
        is_open = self.best_arm is None and (comparison.leads_overall or comparison.best_arm_changes)
        columns = {
            "rows": plays.rows,
            "may_be_best": comparison.possibly_best | is_open,
            **self._columns(comparison.means),
        }
        if plays.times is not None and plays.times.waits is not None:
            columns["with_feedback"] = np.bincount(plays.arms, ~np.isnan(plays.times.waits))
            columns |= {name: [own.known_quantile(share) for own in waits] for name, share in WAITS.items()}
        frame = pl.DataFrame({name: columns.get(name) for name in ARMS}, strict=False).cast(pl.Schema(ARMS))
        return frame.sort("mean", descending=self.outcome.is_reward, nulls_last=True, maintain_order=True)

    @cached_property
    def periods(self) -> pl.DataFrame:
        """A row for each period and arm. The log's rows are counted from 1, in the order of their times."""
        comparison, rows = self.comparison, self.comparison.evidence.rows
        return pl.concat(
            pl.DataFrame(self._columns(means)).select(
                pl.lit(int(rows[part.start]) + 1).alias("first_row"),
                pl.lit(int(rows[part.stop - 1]) + 1).alias("last_row"),
                pl.all(),
            )
            for part, means in zip(comparison.periods, comparison.period_means, strict=True)
        )

    def _columns(self, means: Means) -> dict[str, object]:
        low, high = self.comparison.limits(means)
        estimates = {"mean": means.mean, "mean_low": low, "mean_high": high}
        return {
            "arm": self.plays.arm_names,
            "compared": means.rows,
            **{name: pl.Series(values, nan_to_null=True) for name, values in estimates.items()},
        }

    @property
    def changes(self) -> bool:
        return self.comparison.evidence.period_count > 1

    @cached_property
    def tables(self) -> list[ReportTable]:
        """The table of the arms, followed by that of the periods if the arms change."""
        mean = Column("mean", "number", self.measure, limits=True)
        columns = [*texts("arm"), mean, *numbers("rows", "with_feedback", "compared")]
        note = (
            f"{'Higher' if self.outcome.is_reward else 'Lower'} is better. Each mean is of the compared "
            f"rows alone, with its {percent(self.comparison.confidence)} interval."
        )
        if self.comparison.evidence.censoring.waits:
            columns += [self._wait_column(name, share) for name, share in WAITS.items()]
            note += (
                " The intervals allow for outcomes that are still to come. The waits are of those that come."
            )
        tables = [ReportTable("profile_arms", "The arms", self.arms, columns, note)]
        if self.changes:
            columns = [*numbers("first_row", "last_row"), *texts("arm"), mean]
            order = "in the order of their times" if self.plays.times else "from the top of the file"
            note = f"Within a period, no change was found. The rows are counted {order}."
            tables.append(ReportTable("profile_periods", "The periods", self.periods, columns, note))
        return tables

    def _wait_column(self, name: str, share: float) -> Column:
        times = self.plays.times
        assert times is not None

        def write(row: Row) -> str:
            if row[name] is None:
                return "not known yet" if row["with_feedback"] else ""
            return times.in_words(row[name])

        return computed(f"{share:.0%} come within", write, "number")

    @property
    def verdict(self) -> str:
        """A sentence or two on which arm is best."""
        comparison = self.comparison
        if self.best_arm is not None:
            evidence = comparison.evidence
            is_partial = 4 * len(evidence.rows) < 3 * evidence.censoring.is_old_enough.sum()
            where = "Where the log has every arm in play" if is_partial else "In the log"
            return f"{where}, '{self.best_arm}' is the best arm. {self._against(comparison.means)}"
        if doubt := next((each for each in self.doubts if each.hides_best_arm), None):
            return f"{CANNOT_TELL}: {doubt.cause}."
        if comparison.best_arm_changes:
            return f"The arms changed, and none is the best throughout the log. {self._in_last_period}"
        if comparison.leads_overall:
            leader = self.plays.arm_names[comparison.leader]
            return f"{CANNOT_TELL}: '{leader}' leads overall, but another arm is ahead in some of the log."
        if self.doubts:
            return f"{CANNOT_TELL}: {self.doubts[0].cause}."
        count, arms = max(comparison.possibly_best.sum(), 2), len(self.plays.arm_names)
        which = "it may be any" if count == arms else f"it may be any of {count:,}"
        return f"{CANNOT_TELL}: within the margin of error, {which} of its {arms:,} arms."

    @property
    def reasons(self) -> dict[str, str]:
        """The paragraphs that explain the verdict, by topic."""
        reasons = notes_on(self.comparison.evidence)
        if self.changes and not self.comparison.best_arm_changes:
            reasons["Changes"] += f" {self._in_last_period}"
        if self.best_arm is None and not self.doubts and not self.comparison.best_arm_changes:
            reasons["What would tell"] = self._what_would_tell
        return reasons

    @property
    def _what_would_tell(self) -> str:
        comparison = self.comparison
        if comparison.leads_overall:
            return "Newer rows, since the arms may be changing."
        if comparison.waits_for_outcomes:
            return "The outcomes that are not known yet. Export the log again later."
        if comparison.means.may_rise.max() > comparison.means.error.max():
            return "More rows, and more time for their outcomes to come."
        if (factor := comparison.rows_needed_factor) is None:
            return (
                "More rows, unless the leading arms are equal. Four times as many would halve the intervals."
            )
        rows = float(f"{factor * len(self.plays.arms):.2g}")
        return f"About {rows:,.0f} rows in all, if the leading arms are as far apart as they look."

    @property
    def _in_last_period(self) -> str:
        first, last = self.periods.row(-1)[:2]
        means = self.comparison.period_means[-1]
        leader = self.plays.arm_names[self._order(means)[0]]
        return f"In the last period, rows {first:,} to {last:,}, '{leader}' is ahead. {self._against(means)}"

    def _order(self, means: Means) -> np.ndarray:
        """Returns the arms, with the best mean first."""
        return np.argsort(-means.mean if self.outcome.is_reward else means.mean, kind="stable")

    def _against(self, means: Means) -> str:
        first, second = self._order(means)[:2]
        mean, next_mean = (number(float(means.mean[arm])) for arm in (first, second))
        return f"Its {self.measure} is {mean}, against {next_mean} for '{self.plays.arm_names[second]}'."
