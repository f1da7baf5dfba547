"""The report's answers, for a terminal of 80 columns. Each table is short, with the worst news first."""

from collections.abc import Iterable
from typing import Any

import polars.selectors as cs
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES, ORDERS
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.ledger import judging
from lagbandit.analysis.report import headline
from lagbandit.analysis.report.tables import findings, listings
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats import outcomes

VIOLATIONS, VERDICTS, REASONS, SERIES, CLAIMS, DOUBTS, LEDGER, ERRORS = 5, 16, 3, 10, 6, 3, 40, 3  # rows

_STYLES = {
    "bad": "bold red",
    "warn": "yellow",
    "open": "blue",
    "control": "cyan",
    "good": "green",
    "quiet": "",
}
_UNIFORM = "* Uniform play would pass too."
_ENDS = ("", "_low", "_high")

Row = list[Text]


def show(view: View, console: Console) -> None:
    if view.has_results:
        _violations(view, console)
        _verdicts(view, console)
        _scaling(view, console)
        _claims(view, console)
        _doubts(view, console)
        _averages(view, console)
        _leaderboard(view, console)
    _ledger(view.ledger, console)
    _errors(view, console)
    console.print()
    console.print(Text(headline.measures(view), "dim"))
    for tone, sentence in headline.sentences(view):
        console.print(Text(sentence, _STYLES[tone]))


def _violations(view: View, console: Console) -> None:
    broken = findings.violations(view).frame
    rows = (
        [
            _names(cell),
            Text(_bound(cell), _STYLES["bad"]),
            *(Text(formatting.number(cell[name])) for name in ("regret", "value", "ratio")),
        ]
        for cell in broken.head(VIOLATIONS).iter_rows(named=True)
    )
    headings = ["learner, problem", "bound", "regret", "value", "ratio"]
    _print(console, "Violations", headings, rows, broken.height, numbers=(2, 3, 4))


def _verdicts(view: View, console: Console) -> None:
    table = findings.verdicts(view, VERDICTS)
    grouped = "cells" not in table.hidden

    def row(cell: dict[str, Any]) -> Row:
        judged = []
        for name in GUARANTEES:
            outcome = _counted(cell[f"{name}_cells"], cell[f"{name}_uniform"])
            chance = (cell[f"{name}_sense"] or "").replace("with probability", "\nw.p.")
            judged.append(outcome + Text(f"\n{_ratio(cell[f'{name}_ratio'])}{chance}"))
        regret = Text(formatting.number(cell["regret"])) + Text(f"\n{_spread(cell)}", "dim")
        return [_names(cell), regret, *(Text(_ratio(cell[f"{name}_ratio"])) for name in ORDERS), *judged]

    note = "Under each bound: regret / bound."
    if grouped:
        note = "Each row's largest regret, its verdicts, and the largest regret / bound of the worst."
    if table.frame.select(cs.ends_with("_uniform").count()).sum_horizontal().item():
        note += f" {_UNIFORM}"
    headings = ["learner, problem", "regret", "rate", "oracle\nrate", *GUARANTEES]
    rows = map(row, table.frame.head(VERDICTS).iter_rows(named=True))
    _print(console, "Verdicts", headings, rows, table.frame.height, note, numbers=(1, 2, 3))
    reasons = findings.exemptions(view).frame.filter(bound="theorem").head(REASONS)
    for learner, reason in reasons.select("learner", "reason").iter_rows():
        console.print(Text(formatting.line(f"n/a for {learner}: {reason}", 160), "dim"))


def _counted(tally: str, uniform_passes: int | None) -> Text:
    """A line for each verdict of a row's cells, with its count if there are several cells."""
    lines = []
    for part in tally.split(", "):
        count, _, name = part.partition(" ")
        text = (name if part == tally and count == "1" else part).replace("not applicable", "n/a")
        name = "holds" if name == "hold" else name
        lines.append(_outcome(text + ("*" if uniform_passes and name == "holds" else ""), name))
    return Text("\n").join(lines)


def _spread(row: dict[str, Any]) -> str:
    """What goes under a row's regret."""
    if row["cells"] > 1:
        return formatting.counted(row["cells"], "cell")
    if row["single_run"]:
        return "single run"
    if row["regret_low"] is None:
        return ""
    margin = f"±{formatting.number((row['regret_high'] - row['regret_low']) / 2)}"
    return f"{margin}\none draw" if row["drawn_table"] else margin


def _doubts(view: View, console: Console) -> None:
    doubts = findings.inconclusive(view).frame
    rows = (
        [
            _names(check),
            Text(f"{_bound(check)}\n{formatting.number(check['value'])}"),
            Text(formatting.estimate(check["regret"], check["regret_low"], check["regret_high"])),
            _outcome(check["verdict"]),
        ]
        for check in doubts.head(DOUBTS).iter_rows(named=True)
    )
    headings = ["learner, problem", "bound", "regret [limits]", "verdict"]
    _print(console, "Unsettled checks", headings, rows, doubts.height)
    if doubts.height:
        reason, command = doubts.select("reason", "settling_command").row(0)
        console.print(Text(reason if doubts.height == 1 else f"In the first row: {reason}", "dim"))
        console.out(formatting.line(command or ""))


def _scaling(view: View, console: Console) -> None:
    series = (
        findings.scaling(view).frame.group_by("learner_label", "problem_label", maintain_order=True).all()
    )

    def row(fits: dict[str, Any]) -> Row:
        exponent, low, high = (fits[f"exponent{end}"][0] for end in _ENDS)
        judged = zip(fits["bound"], fits["verdict"], fits["closeness"], fits["constant"], strict=True)
        lines = (
            Text.assemble(
                f"{shortened(bound, 60)}: ",
                _outcome(f"{verdict} {closeness}" if closeness else verdict, verdict),
                f" ({_ratio(constant)})" if constant else "",
            )
            for bound, verdict, closeness, constant in judged
        )
        limits = "" if low is None else f"\n±{(high - low) / 2:.3f}"
        limits += "\none draw" if fits["random_draws"][0] else ""
        return [
            _names(fits),
            Text("" if exponent is None else f"{exponent:.3f}{limits}"),
            Text("\n").join(lines),
        ]

    headings = ["learner, problem", "exponent", "against each order (largest ratio)"]
    rows = map(row, series.head(SERIES).iter_rows(named=True))
    _print(console, "Growth with T", headings, rows, series.height)
    short = view.scaling.drop_nulls("horizons_to_add")
    if short.height:
        first = short.row(0, named=True)
        who = f"{shortened(first['learner_label'])} against {shortened(first['bound'], 60)}"
        console.print(Text(f"{who}: {first['reason']}", "dim"))


def _claims(view: View, console: Console) -> None:
    claims = findings.claims(view).frame
    rows = (
        [
            Text(_bound(claim)),
            _names({"learner_label": claim["learner_label"], "problem_label": claim["worst_cell"]}),
            Text(_ratio(claim["ratio"])),
            _counted(claim["verdict_cells"], claim["bound_uniform"]),
        ]
        for claim in claims.head(CLAIMS).iter_rows(named=True)
    )
    _print(
        console,
        "Claimed bounds",
        ["bound", "worst cell", "ratio", "verdict"],
        rows,
        claims.height,
        _UNIFORM if claims["bound_uniform"].count() else "",
        numbers=(2,),
    )


def _averages(view: View, console: Console) -> None:
    table = findings.averages(view)
    rows = (
        [
            _names(row),
            *(
                Text(formatting.estimate(*(row[name + end] for end in _ENDS)))
                for name in ("regret", "difference")
            ),
        ]
        for row in table.frame.head(VERDICTS).iter_rows(named=True)
    )
    headings = ["learner, problem", "regret", "behind the best"]
    _print(console, table.title, headings, rows, table.frame.height, table.note, (1, 2))


def _leaderboard(view: View, console: Console) -> None:
    if view.contests.height:
        table = listings.leaderboard(view)
        rows = ([Text(shortened(entry.text)) for entry in row] for row in table.rows[:VERDICTS])
        headings = [column.heading.replace(" ", "\n") for column in table.columns]
        _print(
            console,
            table.title,
            headings,
            rows,
            table.frame.height,
            table.note,
            tuple(range(1, len(headings))),
        )


def _ledger(ledger: list[judging.Judged], console: Console) -> None:
    """In the study's own order. Of a long one, the claims with the worst news."""
    run = [each for each in ledger if not each.absent]
    worst = sorted(range(len(run)), key=lambda place: outcomes.OUTCOMES.index(run[place].outcome))
    rows = []
    for each in (run[place] for place in sorted(worst[:LEDGER])):
        claim = Text(formatting.line(each.entry.claim, 150))
        if outcomes.TONES[each.outcome] in ("bad", "warn") or each.is_mixed:
            claim.append("\n" + formatting.line(each.gist, 300), "dim")
        rows.append([claim, _outcome(each.outcome)])
    _print(console, "Ledger", ["claim", "verdict"], rows, len(run))


def _errors(view: View, console: Console) -> None:
    errors = view.cells.filter(status="failed").unique("error", keep="first", maintain_order=True)
    shown = errors.head(ERRORS).iter_rows(named=True)
    rows = ([_names(cell), Text(formatting.line(cell["error"], 400))] for cell in shown)
    _print(console, "Errors", ["first cell", "error"], rows, errors.height)


def _print(
    console: Console,
    title: str,
    headings: list[str],
    rows: Iterable[Row],
    there: int,
    note: str = "",
    numbers: tuple[int, ...] = (),
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        table.add_column(Text(heading), justify="right" if index in numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    if table.row_count:
        more = f"{there - table.row_count:,} more in the report. " if there > table.row_count else ""
        console.print(Text(f"\n{title}", "bold"), table)
        if more or note:
            console.print(Text(more + note, "dim"))


def _names(cell: dict[str, Any]) -> Text:
    return Text.assemble(shortened(cell["learner_label"]), (f"\n {shortened(cell['problem_label'])}", "dim"))


def _bound(check: dict[str, Any]) -> str:
    return "\n".join(filter(None, [shortened(check["bound"], 60), check["sense"]]))


def _outcome(text: str, outcome: str = "") -> Text:
    return Text.assemble((text, _STYLES[outcomes.TONES[outcome or text]]))


def _ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}" if abs(ratio) < 10 else formatting.number(ratio)
