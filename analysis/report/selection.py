"""Selects the cells of a figure or a table, and gives them the names by which it shows them."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lagbandit import validate
from lagbandit.analysis import formatting
from lagbandit.analysis.claims import Claim, typed_claims
from lagbandit.analysis.labels import GROUPS, PROBLEM, RARE
from lagbandit.analysis.report.view import LAI_ROBBINS, View
from lagbandit.analysis.results import analyse
from lagbandit.analysis.stats import group_means
from lagbandit.analysis.where import as_text, listed, matches
from lagbandit.errors import InputError, LimitError, unknown

log = logging.getLogger("lagbandit")

Learner = str | type
Columns = str | Sequence[str]

RATIO = "ratio"  # the `y` that stands for regret / bound
REASONS = 3  # that a note gives, for a bound that does not apply
ASYMPTOTE = "Lai-Robbins is an asymptote as T grows, so regret may lie below it"

_BRACKETED = re.compile(r"\([^()]*\)|\{[^{}]*\}")
_OPERATOR_IN_A_LABEL = r"[+*/×·−]|(?<![^\W\d]{2})-"  # a hyphen after a word is none

# The columns of the traces that are not shown under their own names.
_TRACE_NAMES = {
    "realised_regret": "realised regret",
    "best_arm_probability": "probability of the best arm",
    "outstanding": "rounds outstanding",
    "skipped": "rounds skipped",
}


def mapping(option: str, value: object, example: str) -> Mapping:
    """Returns an option that must be a mapping or None, as a mapping."""
    if not isinstance(value, Mapping | None):
        raise InputError(f"{option} is a mapping such as {example}, not {value!r:.80}.")
    return value or {}


def name_of(learner: Learner) -> str:
    return learner.__name__ if isinstance(learner, type) else str(learner)


@dataclass(frozen=True)
class Selection:
    """Cells that have a regret or that failed, in the order to show them, and the user's choices."""

    view: View
    cells: pl.DataFrame
    labels: Mapping[str, str] = field(default_factory=dict)
    bounds: Sequence[str] = ()  # by name

    def with_results(self) -> "Selection":
        """Leaves out the failed cells, and the other instances that they would be averaged with."""
        failed = pl.col("status") == "failed"
        left_out = failed.any().over("series", "horizon")
        if names := self.cells.filter(failed)["learner_label"].unique(maintain_order=True).to_list():
            log.warning("Left out where it failed, on any instance: %s.", ", ".join(names[:10]))
        if (cells := self.cells.filter(~left_out)).is_empty():
            raise InputError(
                "Every chosen learner failed, on some instance or on all. Choose one with `where`."
            )
        return replace(self, cells=cells)

    def with_bounds(self, bounds: Sequence[str]) -> "Selection":
        view, names = _with_formulas(self.view, bounds)
        return replace(self, view=view, bounds=names)

    def having(self, y: str) -> "Selection":
        """Checks `y`. If it is a column of the traces, leaves out the cells in which some run lacks it."""
        traced = self.view.results.traces.drop("cell", "seed", "t", "horizon").collect_schema()
        validate.choice("y", y, [*traced, RATIO])
        if y == RATIO and not self.bounds:
            raise InputError("A ratio needs a bound to divide by, as in --bound rate or bounds=['rate'].")
        if y in ("regret", RATIO):
            return self
        runs = group_means.runs_at_end(self.view.analysis, self.cells.with_columns(row="position"), y)
        lacks = pl.col("position").is_in(runs.filter(pl.col("y").is_null())["row"].implode())
        left_out = lacks.any().over("series", "horizon")
        names = ", ".join(self.cells.filter(left_out)["learner_label"].unique(maintain_order=True).head(10))
        if (cells := self.cells.filter(~left_out))["regret_mean"].count() == 0:
            raise InputError(f"No chosen cell has a finite value of {y} at the end of every run.")
        if names:
            log.warning("Left out where it has no finite value of %s: %s.", y, names)
        return replace(self, cells=cells)

    def name_of_y(self, y: str, cells: pl.DataFrame) -> str:
        """Returns the name of a column of these cells' traces. Regret takes the name of its measure."""
        own = self.view.measure(cells) if y == "regret" else _TRACE_NAMES.get(y, y.removeprefix("record."))
        return self.label(y, own)

    def name_of_bound(self, bound: str) -> str:
        return self.label(bound, "Lai-Robbins" if bound == LAI_ROBBINS else bound)

    def name_of_ratio(self, bound: str) -> str:
        """Returns `regret / bound`, with the bound in parentheses if it is a sum, a product or a quotient."""
        name = outside = self.name_of_bound(bound)
        while _BRACKETED.search(outside):
            outside = _BRACKETED.sub("", outside)
        is_compound = re.search(r"[-+*/]" if name == bound else _OPERATOR_IN_A_LABEL, outside)
        return f"{self.label('regret')} / " + (f"({name})" if is_compound else name)

    def _in_a_note(self, bound: str) -> str:
        """Returns a bound's label, or its name if that has a formula, which a note does not typeset."""
        label = self.name_of_bound(bound)
        return formatting.line(bound if formatting.MATHS.search(label) else label, 60)

    def caveat_on_orders(self) -> Iterator[str]:
        """Yields a sentence on the bounds that are only orders of growth, if there are any."""
        orders = self.view.verdicts.filter(kind="order")["bound"]
        if names := [self._in_a_note(bound) for bound in self.bounds if bound in orders]:
            yield (
                "Regret may exceed an order of growth, which has no constant, "
                f"so compare only its slope: {', '.join(names)}"
            )

    def caveats_on_bounds(self, ratios: pl.DataFrame) -> Iterator[str]:
        """Yields sentences on the bounds that have no constant or no value. `group_means` gives `ratios`."""
        yield from self.caveat_on_orders()
        if LAI_ROBBINS in self.bounds:
            yield ASYMPTOTE
        not_positive = pl.when(pl.col("value") <= 0).then(pl.lit("It is not positive."))
        reasons = ratios.select("bound", pl.coalesce("reason", not_positive)).drop_nulls()
        for (bound,), own in reasons.unique(maintain_order=True).group_by("bound", maintain_order=True):
            why = " ".join(own["reason"].head(REASONS)).removesuffix(".")
            yield f"Where {self._in_a_note(str(bound))} gives no ratio: {why}"

    def label(self, name: str, default: str = "") -> str:
        """Returns the user's label for a name, or else `default`, or else the name."""
        return self.labels.get(name, default or name)

    def split(
        self, first: Columns, second: Columns, taken: Sequence[str] = ()
    ) -> tuple[pl.Series, pl.Series, str]:
        """Returns each cell's name by the `first` columns and by the `second`, and the name that all share.

        Only instances are ever averaged. So any other column that varies, and is not `taken` by an axis, is
        added to one of the two names. The learner goes to the one that names a learner, or else to the first,
        and the remaining columns go to the other.
        """
        sides = [listed(first), listed(second)]
        used = [*sides[0], *sides[1], *taken]
        known = [*GROUPS, *PROBLEM, "instance", *self.view.labels.parameters]
        for column in (*sides[0], *sides[1]):
            if column not in known:
                raise unknown("column", column, known)
            if used.count(column) > 1:
                raise InputError(f"{column} is asked for twice. Give it one place in the figure or table.")
        learners = int(any(column.partition(".")[0] == "learner" for column in sides[1]))
        names = {
            column: self._names(column, used)
            for column in dict.fromkeys([*used, "learner", *PROBLEM])
            if column not in taken
        }
        shared: list[str] = []
        for column in (column for column in names if column not in used):
            if names[column].n_unique() > 1:
                sides[learners if column == "learner" else 1 - learners].append(column)
            elif column not in RARE:
                shared.extend(names[column].drop_nulls().head(1))

        def joined(columns: list[str]) -> pl.Series:
            parts = [names[column] for column in sorted(columns, key=lambda column: "." in column)]
            empty = pl.repeat(None, self.cells.height, dtype=pl.String)
            return pl.select(pl.concat_str(empty, *parts, separator=", ", ignore_nulls=True)).to_series()

        return joined(sides[0]), joined(sides[1]), ", ".join(shared)

    def _names(self, column: str, used: Sequence[str]) -> pl.Series:
        """Returns each cell's name by one column, with the user's labels applied.

        A label for `fixed` replaces all of `fixed d=10`, unless the parameters tell cells apart.
        """
        named = self.cells.select(
            text=self.view.labels.part(column, used), own=pl.col(column).cast(pl.String)
        )
        distinct = named.unique("text").drop_nulls().with_columns(sharing=pl.len().over("own"))
        renamed = {}
        for text, own, sharing in distinct.iter_rows():
            if text not in self.labels and column in GROUPS and own in self.labels:
                renamed[text] = self.labels[own] + (text.removeprefix(own) if sharing > 1 else "")
            else:
                renamed[text] = self.label(text)
        if len(set(renamed.values())) < len(renamed):
            raise InputError(f"The labels give two values of {column} the same name. Give each its own.")
        return named["text"].replace(renamed)


def select(
    view: View,
    learners: Learner | Sequence[Learner] | None,
    where: Mapping[str, object] | None,
    labels: Mapping[Learner, str] | None,
    bounds: str | Sequence[str] | None = None,
) -> Selection:
    """Returns the cells that `learners` and `where` choose."""
    view, names = _with_formulas(view, bounds)
    failed = pl.col("status") == "failed"
    cells = view.cells.filter(failed | pl.col("regret_mean").is_not_null())
    if not view.has_results:
        raise InputError("No cell of this sweep has a result yet.")
    if view.stored.other_cells and not view.stored.commands:
        log.warning(
            "This is the folder's latest sweep, which leaves out %s stored there. To add those of earlier "
            "sweeps, give --all, or load(..., everything=True).",
            formatting.counted(view.stored.other_cells, "cell"),
        )
    for column, values in mapping("where", where, '{"delays.d": [10, 100]}').items():
        if column not in view.results.summary:
            raise unknown("column", column, view.results.summary.columns)
        cells = _having(cells, [column], listed(values), view.labels.advice_on_clash(column))
    if learners is not None:
        cells = _having(cells, ["learner", "learner_label"], listed(learners))
    labels = mapping("labels", labels, '{"skipper": "Ours"}')
    given = {name_of(name): str(text) for name, text in labels.items()}
    if given:
        warn_of_unused(view, given)
    return Selection(view, shown(view, cells), given, names)


def shown(view: View, cells: pl.DataFrame) -> pl.DataFrame:
    """Returns the cells that failed or have a regret, counting twins once."""
    kept = view.distinct(cells)["cell"].implode()
    return cells.filter((pl.col("status") == "failed") | pl.col("cell").is_in(kept))


def _with_formulas(view: View, bounds: str | Sequence[str] | None) -> tuple[View, list[str]]:
    """Judges each of the bounds that is not a name, but [NAME=]FORMULA. Returns the bounds by their names."""
    if not all(isinstance(bound, str) for bound in listed(bounds)):
        raise InputError(f'bounds are names or formulas, such as "theorem", not {bounds!r:.80}.')
    texts = list(dict.fromkeys(listed(bounds)))
    new = [text for text in texts if text not in (*view.bounds, LAI_ROBBINS)]
    if not new:
        return view, texts
    named = [text for text in new if "=" in text]
    claims = dict(zip(named, typed_claims(named), strict=True))
    claims = {text: claims.get(text) or Claim(text, text) for text in new}
    try:
        judged = analyse(view.stored, [*view.analysis.extra_claims, *claims.values()])
    except InputError as error:
        known = f"{', '.join(view.bounds)} and {LAI_ROBBINS}"
        raise InputError(f"{error} The named bounds are {known}.") from None
    return View(judged), list(dict.fromkeys(claims[text].name if text in claims else text for text in texts))


def refuse_crowd(names: pl.Series, most: int, what: str) -> None:
    """Raises LimitError if there are over `most` distinct names."""
    if (count := names.n_unique()) > most:
        raise LimitError(
            f"That would take {count:,} {what}, above the limit of {most}. "
            "Choose fewer cells, with `where` or `learners`."
        )


def _having(cells: pl.DataFrame, columns: list[str], values: list, advice: str = "") -> pl.DataFrame:
    """Returns the cells that have the values in any of the columns, in the order of the values."""
    found = []
    for value in values:
        found.append(cells.filter(pl.any_horizontal(matches(cells, column, [value]) for column in columns)))
        if found[-1].is_empty():
            raise InputError(f"{none_has(cells, columns[0], value)} {advice}".strip())
    if not found:
        raise InputError(f"The list of values for {columns[0]} is empty.")
    return pl.concat(found).unique("cell", keep="first", maintain_order=True)


def none_has(cells: pl.DataFrame, column: str, value: object) -> str:
    """Returns sentences saying that no cell has this value, and which values they have."""
    held = cells.get_column(column, default=pl.Series([], dtype=pl.String))
    held = held.explode() if held.dtype.is_nested() else held
    there = held.drop_nulls().unique(maintain_order=True).cast(pl.String)
    some = ", ".join(there.head(12)) + (", ..." if len(there) > 12 else "")
    return f"No chosen cell with a result has {column}={as_text(value)}. They have: {some or 'none'}."


def warn_of_unused(view: View, labels: Mapping[str, str]) -> None:
    """Warns of labels that name nothing. That is no error, as several sweeps may share labels."""
    columns = ["learner", *PROBLEM, "instance", *view.labels.parameters]
    texts = view.cells.select(pl.concat_list(*GROUPS, *map(view.labels.part, columns)).explode().unique())
    known = {*texts.to_series().drop_nulls(), *columns, *view.bounds, *view.results.traces.collect_schema()}
    for name in labels.keys() - known - {LAI_ROBBINS, RATIO}:
        log.warning("A label is not used. %s", unknown("name", name, known))
