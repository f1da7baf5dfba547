"""Assembles the report's files: one self-contained page, and its figures and tables for use elsewhere."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import polars as pl
import yaml

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import GROUPS, shortened
from lagbandit.analysis.report import answer, explorer, glossary, reruns, sections, templating
from lagbandit.analysis.report.figures import for_ledger, for_report
from lagbandit.analysis.report.slide import NAME, Slide
from lagbandit.analysis.report.tables import study
from lagbandit.analysis.report.view import View

FORMULAS = 20  # that the page explains
NAMES_BESIDE_THE_FIGURE = 14


def files(view: View) -> Iterator[tuple[str, bytes]]:
    """Yields each file's path in the results folder, and its content."""
    statements, ledger = answer.of(view), view.ledger
    drawn = [for_ledger.picture(view, judged, number) for number, judged in enumerate(ledger, 1)]
    narrow_figure = slide_table = None
    if slide := Slide.of(view):
        slide.warn_of_unused_labels()
        lead_figure, slide_table = slide.figure(), slide.table()
        narrow_figure = lead_figure and slide.figure_for_a_phone()
        names = " ".join(name for group in GROUPS for name in slide.chosen.cells[group].unique())
        lead_terms = _explained(
            view, f"{names} {lead_figure.words if lead_figure else ''}", slide.options.labels
        )
    else:
        lead_figure = for_report.lead(view, statements)
        words = f"{statements[0].text} {statements[0].example} {lead_figure.words if lead_figure else ''}"
        lead_terms = _beside_the_figure(view, words)
    evidence = sections.of(view)
    entries = [
        (each, picture, reruns.for_claim(view, each)) for each, picture in zip(ledger, drawn, strict=True)
    ]
    entries.sort(key=lambda each: each[0].absent)
    tables = [table for section in evidence for table in section.all_tables]
    config = _shortened(view.about.config)
    html = templating.render(
        "report.html",
        about=view.about,
        level=view.level,
        answer=statements,
        lead_figure=lead_figure,
        narrow_figure=narrow_figure,
        lead_terms=lead_terms,
        slide=slide,
        slide_table=slide_table,
        ledger={
            "claims": [each for each in entries if not each[0].entry.expect],
            "controls": [each for each in entries if each[0].entry.expect and not each[0].entry.correction],
            "corrections": [each for each in entries if each[0].entry.correction],
        },
        symbols=glossary.symbols_in(" ".join(each.entry.formula for each in ledger)),
        sections=evidence,
        explained=partial(_explained, view),
        cells=explorer.data(view, tables),
        command=reruns.command(view),
        plot_commands=reruns.plot_commands(view),
        provenance=_provenance(view),
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
    yield "report.html", html
    if slide and slide_table:
        yield from slide_table.files(NAME, slide.options.table.width)
    pictures = [lead_figure, *drawn, *(picture for section in evidence for picture in section.pictures)]
    for part in filter(None, [*pictures, *tables, study.ledger(view) if ledger else None]):
        yield from part.files()


def _explained(view: View, text: str, labels: Mapping[str, str] | None = None) -> dict[str, str]:
    """Returns the meaning of each name, claimed formula, symbol and word that the text uses."""
    formulas = {name: formula for name, formula in view.formulas.items() if glossary.uses(text, name)}
    own = {shortened(name): f"The formula {formula}." for name, formula in islice(formulas.items(), FORMULAS)}
    named = glossary.names_in(view, text, labels) | own
    return named | glossary.symbols_in(" ".join([text, *named.values()])) | glossary.terms_in(text)


def _beside_the_figure(view: View, words: str) -> dict[str, str]:
    """Explains the terms of the answer and its figure, and all the sweep's other names if they are few."""
    names = [name for group in GROUPS for name in view.names[group]]
    terms = _explained(view, " ".join([words, *names]) if len(names) <= NAMES_BESIDE_THE_FIGURE else words)
    return {term: meaning for term, meaning in terms.items() if term not in ("seed", "interval")}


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
