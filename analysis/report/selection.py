"""Selects the cells of a figure or a table, and gives them the names by which it shows them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lagbandit.analysis.claims import Claim, typed_claims
from lagbandit.analysis.labels import GROUPS, PROBLEM, RARE
from lagbandit.analysis.report.view import LAI_ROBBINS, View
from lagbandit.analysis.results import Results, analyse
from lagbandit.analysis.where import as_text, listed, matches
from lagbandit.errors import InputError, LimitError, unknown

log = logging.getLogger("lagbandit")

Learner = str | type
Columns = str | Sequence[str]


def mapping(option: str, value: object, example: str) -> Mapping:
    """Returns an option that must be a mapping or None, as a mapping."""
    if not isinstance(value, Mapping | None):
        raise InputError(f"{option} is a mapping such as {example}, not {value!r:.80}.")
    return value or {}


def name_of(learner: Learner) -> str:
    return learner.__name__ if isinstance(learner, type) else str(learner)


@dataclass(frozen=True)
class Selection:
    """Cells that have a regret or that failed, in the order to show them, and the user's own labels."""

    view: View
    cells: pl.DataFrame
    labels: Mapping[str, str] = field(default_factory=dict)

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
    results: Results,
    learners: Learner | Sequence[Learner] | None,
    where: Mapping[str, object] | None,
    labels: Mapping[Learner, str] | None,
    bounds: str | Sequence[str] | None = None,
) -> Selection:
    """Returns the cells that `learners` and `where` choose.

    Any of the `bounds` that is not the name of a bound is read as a formula, and is evaluated here.
    """
    view = View(results)
    if not all(isinstance(bound, str) for bound in listed(bounds)):
        raise InputError(f'bounds are names or formulas, such as "theorem", not {bounds!r:.80}.')
    if formulas := [bound for bound in listed(bounds) if bound not in (*view.bounds, LAI_ROBBINS)]:
        try:
            claims = [
                *results.analysis.extra_claims,
                *(Claim(text, text) for text in dict.fromkeys(formulas)),
            ]
            view = View(analyse(view.stored, claims))
        except InputError as error:
            raise InputError(
                f"{error} The named bounds are {', '.join(view.bounds)} and {LAI_ROBBINS}."
            ) from None
    failed = pl.col("status") == "failed"
    cells = view.cells.filter(failed | pl.col("regret_mean").is_not_null())
    if not view.has_results:
        raise InputError("No cell of this sweep has a result yet.")
    for column, values in mapping("where", where, '{"delays.d": [10, 100]}').items():
        if column not in view.results.summary:
            raise unknown("column", column, view.results.summary.columns)
        cells = _having(cells, [column], listed(values))
    if learners is not None:
        cells = _having(cells, ["learner", "learner_label"], listed(learners))
    labels = mapping("labels", labels, '{"skipper": "Ours"}')
    given = {name_of(name): str(text) for name, text in labels.items()}
    if given:
        _warn_of_unused(view, given)
    kept = view.distinct(cells)["cell"].implode()
    return Selection(view, cells.filter(failed | pl.col("cell").is_in(kept)), given)


def with_named_formulas(results: Results, bounds: list) -> tuple[Results, list]:
    """Judges each of the bounds that is NAME=FORMULA. Returns the results, and the bounds by their names."""
    named = [
        each for each in bounds if "=" in str(each) and str(each) not in results.analysis.verdicts["bound"]
    ]
    if not named:
        return results, bounds
    claims = typed_claims(map(str, named))
    names = {text: claim.name for text, claim in zip(map(str, named), claims, strict=True)}
    judged = analyse(results.analysis.stored, [*results.analysis.extra_claims, *claims])
    return judged, [names.get(str(each), each) for each in bounds]


def refuse_crowd(names: pl.Series, most: int, what: str) -> None:
    """Raises LimitError if there are over `most` distinct names."""
    if (count := names.n_unique()) > most:
        raise LimitError(
            f"That would take {count:,} {what}, above the limit of {most}. "
            "Choose fewer cells, with `where` or `learners`."
        )


def _having(cells: pl.DataFrame, columns: list[str], values: list) -> pl.DataFrame:
    """Returns the cells that have the values in any of the columns, in the order of the values."""
    found = []
    for value in values:
        found.append(cells.filter(pl.any_horizontal(matches(cells, column, [value]) for column in columns)))
        if found[-1].is_empty():
            held = cells[columns[0]]
            there = (
                (held.explode() if held.dtype.is_nested() else held)
                .drop_nulls()
                .unique(maintain_order=True)
                .cast(pl.String)
            )
            some = ", ".join(there.head(12)) + (", ..." if len(there) > 12 else "")
            wanted = f"{columns[0]}={as_text(value)}"
            raise InputError(f"No chosen cell with a result has {wanted}. They have: {some or 'none'}.")
    if not found:
        raise InputError(f"The list of values for {columns[0]} is empty.")
    return pl.concat(found).unique("cell", keep="first", maintain_order=True)


def _warn_of_unused(view: View, labels: Mapping[str, str]) -> None:
    """Warns of labels that name nothing. That is no error, as several sweeps may share labels."""
    columns = ["learner", *PROBLEM, "instance", *view.labels.parameters]
    texts = view.cells.select(pl.concat_list(*GROUPS, *map(view.labels.part, columns)).explode().unique())
    known = {*texts.to_series().drop_nulls(), *columns, *view.bounds, *view.results.traces.collect_schema()}
    for name in labels.keys() - known - {LAI_ROBBINS}:
        log.warning("A label is not used. %s", unknown("name", name, known))
