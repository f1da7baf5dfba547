"""What a notebook shows for a sweep's results."""

from collections.abc import Iterable, Sequence
from html import escape

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.named import Named
from lagbandit.analysis.stats.outcomes import OUTCOMES

SHOWN = 24  # cells
FRAMES = "traces, summary, verdicts, scaling, paired, leaderboard, averages, ledger"


def html(sweep: Named, ledger: pl.DataFrame) -> str:
    """The cells with their regret and verdicts. If there are too many, failures and violations come first."""
    judged = sweep.verdicts.filter(kind="bound").drop_nulls("value")
    bounds = judged["bound"].unique(maintain_order=True).to_list()
    violated = pl.col("cell").is_in(judged.filter(outcome="violated")["cell"].implode())
    cells = sweep.cells
    if cells.height > SHOWN:
        cells = cells.sort(pl.col("status") != "failed", ~violated, maintain_order=True).head(SHOWN)
    verdicts = {
        (row["cell"], row["bound"]): f"{row['outcome']} ({formatting.number(row['value'])})"
        for row in judged.join(cells, on="cell", how="semi").iter_rows(named=True)
    }
    rows = [
        [
            cell["learner_label"],
            cell["problem_label"] + (f", instance {cell['instance']}" if cell["instance"] else ""),
            f"{cell['seeds']:,}",
            cell["error"]
            or formatting.estimate(cell["regret_mean"], cell["regret_low"], cell["regret_high"]),
            *(verdicts.get((cell["cell"], bound), "") for bound in bounds),
        ]
        for cell in cells.iter_rows(named=True)
    ]
    header = ["learner", "problem", "seeds", f"regret [{sweep.about.confidence * 100:g}% interval]", *bounds]
    parts = [f"<p><b>{escape(_headline(sweep.cells, judged))}</b></p>"]
    if ledger.height:
        parts.append(_table(["claim", "verdict"], ledger.select("claim", "verdict").iter_rows()))
    left_out = (
        f"{sweep.cells.height - SHOWN:,} more cells are in summary. " if sweep.cells.height > SHOWN else ""
    )
    return "".join([*parts, _table(header, rows), f"<p>{left_out}Tables: {FRAMES}.</p>"])


def _headline(cells: pl.DataFrame, judged: pl.DataFrame) -> str:
    states = dict(cells["status"].value_counts().iter_rows())
    lacking = "".join(f", {states[state]:,} {state}" for state in ("failed", "unfinished") if state in states)
    counts = dict(judged["outcome"].value_counts().iter_rows())
    tally = ", ".join(f"{name} on {counts[name]:,}" for name in OUTCOMES if name in counts)
    return f"{formatting.counted(cells.height, 'cell')}{lacking}." + (f" Bounds: {tally}." if tally else "")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        entries = (f'<{tag} style="text-align: left">{escape(text)}</{tag}>' for text in texts)
        return f"<tr>{''.join(entries)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
