"""Assembles the report's files: one self-contained page, and its figures and tables for use elsewhere."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl
import yaml

from lagbandit.analysis import formatting
from lagbandit.analysis.report import explorer, headline, reruns, templating
from lagbandit.analysis.report.figures import for_ledger, for_report
from lagbandit.analysis.report.figures import lemmas as lemma_figures
from lagbandit.analysis.report.figures.chart import RenderedFigure
from lagbandit.analysis.report.slide import NAME, Slide
from lagbandit.analysis.report.tables import bounds, cells, comparisons, growth, guarantees, lemmas, study
from lagbandit.analysis.report.tables.scores import Scores
from lagbandit.analysis.report.tables.table import ReportTable
from lagbandit.analysis.report.view import LAI_ROBBINS, View
from lagbandit.analysis.stats.warm_up import SLACK

VERDICT_ROWS = 120
FORMULAS = 20

_CHOSEN = (
    "Figures show a few problems: any with bad news, then the longest of each kind of losses and delays."
)


class Section(NamedTuple):
    name: str
    title: str
    pictures: list[RenderedFigure]
    tables: list[ReportTable]
    scores: Scores | None = None

    @property
    def note(self) -> str:
        return _CHOSEN if any(picture.name.endswith("_1") for picture in self.pictures) else ""


def files(view: View) -> Iterator[tuple[str, bytes]]:
    """Yields each file's path in the results folder, and its content."""
    ledger = view.ledger
    drawn = [for_ledger.picture(view, judged, number) for number, judged in enumerate(ledger, 1)]
    if slide := Slide.of(view):
        slide.warn_of_unused_labels()
    slide_figure, slide_table = (slide.figure(), slide.table()) if slide else (None, None)
    sections = _sections(view)
    formulas = view.verdicts.select("bound", "formula").drop_nulls().unique(maintain_order=True)
    config = _shortened(view.about.config)
    html = templating.render(
        "report.html",
        about=view.about,
        level=view.level,
        slack=SLACK,
        lai_robbins=view.cells[LAI_ROBBINS].count(),
        lemmas=view.lemmas.height,
        command=reruns.command(view),
        plot_command=reruns.plot_command(view),
        headline=headline.sentences(view),
        slide=slide,
        slide_figure=slide_figure,
        slide_table=slide_table,
        ledger=[
            (each, picture, reruns.for_claim(view, each)) for each, picture in zip(ledger, drawn, strict=True)
        ],
        measures=headline.measures(view),
        sections=sections,
        cells=explorer.data(view, (table for section in sections for table in section.tables)),
        formulas=formulas.head(FORMULAS).rows(),
        provenance=_provenance(view),
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
    yield "report.html", html
    parts: list[RenderedFigure | ReportTable] = [
        *filter(None, [slide_figure, *drawn]),
        *([study.ledger(view)] if ledger else []),
    ]
    if slide and slide_table:
        yield from slide_table.files(NAME, slide.options.table.width)
    for section in sections:
        parts += [*section.pictures, *section.tables]
        if section.scores:
            yield from section.scores.files("scores")
    for part in parts:
        yield from part.files()


def _sections(view: View) -> list[Section]:
    """Returns the page's sections in order, without those that would be empty."""
    # These figures may copy every cell, so they are drawn before the tables take up memory too.
    against_horizon, against_parameters = (
        for_report.against_horizon(view),
        for_report.against_parameters(view),
    )
    verdicts = [
        bounds.violations(view).trimmed(),
        bounds.claims(view),
        bounds.unsettled(view).trimmed(),
        guarantees.verdicts(view, VERDICT_ROWS),
        guarantees.exemptions(view),
    ]
    compared = [
        comparisons.averages(view).trimmed(),
        comparisons.leaderboard(view),
        comparisons.standings(view).trimmed(),
        comparisons.paired(view).trimmed(),
    ]
    sections = [
        Section("unfinished", "Failed and unfinished", [], [cells.unfinished(view).trimmed()]),
        Section("lemmas", "Lemmas", lemma_figures.worst_cells(view), [lemmas.verdicts(view)]),
        Section("verdicts", "Verdicts", [], verdicts),
        Section("growth", "Growth with T", against_horizon, [growth.scaling(view).trimmed()]),
        Section("parameters", "Swept parameters", against_parameters, []),
        Section(
            "comparisons",
            "Learners compared",
            [*for_report.standings(view), *for_report.paired(view)],
            compared,
            for_report.scores(view),
        ),
        Section("time", "Over time", for_report.over_time(view), []),
        Section("tightness", "Tightness", for_report.tightness(view), []),
        Section(
            "terms",
            "Inside the bounds",
            [*for_report.terms(view), *for_report.oracle(view)],
            [cells.terms(view).trimmed()],
        ),
        Section("tails", "Heavy tails", for_report.tails(view), [cells.tails(view).trimmed()]),
        Section("cells", "Cells", [], [cells.all_cells(view).trimmed()]),
    ]
    if view.about.study:  # without a ledger, the table of its grids is a study's summary
        sections.insert(
            3 if view.about.ledger else 2, Section("settings", "Settings", [], [study.grids(view)])
        )
    filled = (each._replace(tables=[t for t in each.tables if t.frame.height]) for each in sections)
    return [section for section in filled if section.pictures or section.tables]


def _provenance(view: View) -> dict[str, str]:
    about, stored = view.about, view.stored
    rounds = view.cells.select((pl.col("seeds") * pl.col("horizon").cast(pl.Float64)).sum()).item()
    covered = formatting.counted(view.cells.height, "cell")
    facts = {
        "Study": about.study,
        "Started": about.started,
        "Covers": f"{covered}: {view.cells['seeds'].sum():,} runs and {rounds:,.0f} rounds",
        "Left out": stored.other_cells
        and f"{formatting.counted(stored.other_cells, 'cell')} in this folder that this sweep does not have",
        "Damaged files": formatting.line(", ".join(stored.damaged), 2000),
        "Confidence": view.level,
        "Versions": ", ".join(f"{name} {version}" for name, version in about.versions.items()),
    }
    return {name: str(text) for name, text in facts.items() if text}


def _shortened(config: Any) -> Any:
    """Returns the config with each long list cut to its start and its last value."""
    if isinstance(config, dict):
        return {key: _shortened(value) for key, value in config.items()}
    if isinstance(config, list | tuple):
        ends = (
            [*config[:50], f"... {len(config) - 51:,} more ...", config[-1]] if len(config) > 100 else config
        )
        return [_shortened(value) for value in ends]
    return config
