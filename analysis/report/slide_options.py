"""Reads and checks a study's `slide`: the one figure and one table that its report opens with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from lagbandit import validate
from lagbandit.analysis.report.figures.design import Design
from lagbandit.analysis.where import listed


@dataclass(frozen=True)
class TableOptions:
    """The options of `Results.table`, a `where` among the slide's cells, and the `width` of the LaTeX."""

    rows: str | Sequence[str] = "learner"
    columns: str | Sequence[str] = ()
    y: str = "regret"
    bounds: Sequence[str] = ()
    ratios: bool = True
    where: dict[str, Any] = field(default_factory=dict)
    width: float | None = None

    def __post_init__(self) -> None:
        if self.width is not None:
            validate.number("The width of the slide's table", self.width, 2, 50)


@dataclass(frozen=True)
class SlideOptions:
    """docs/reference/studies.md explains each field."""

    figure: Design
    table: TableOptions
    title: str = "Results"
    note: str = ""
    grids: tuple[str, ...] = ()
    where: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The columns of the summary that it names."""
        figure, table = self.figure, self.table
        sides = [
            name for each in (figure.lines, figure.panels, table.rows, table.columns) for name in listed(each)
        ]
        return [*self.where, *table.where, *sides, *([] if figure.x == "t" else [figure.x])]


def parse(written: Any) -> SlideOptions:
    """Reads a slide as a study writes it. A single grid or bound need not be in a list."""
    given = _with_list(written, "grids")
    if isinstance(given, dict):
        for key, options in (("figure", Design), ("table", TableOptions)):
            given[key] = validate.record(
                f"the slide's {key}", _with_list(given.get(key, {}), "bounds"), options
            )
    return validate.record("the slide", given, SlideOptions)


def check_slide(written: Any, grids: Collection[str]) -> None:
    """Raises InputError unless the slide can be read, and names only these grids."""
    for grid in parse(written).grids:
        validate.choice("grid of the slide", grid, grids)


def _with_list(written: Any, key: str) -> Any:
    """Returns a mapping with the value of `key` as a list. `validate.record` refuses anything else."""
    return written | {key: listed(written.get(key))} if isinstance(written, dict) else written
