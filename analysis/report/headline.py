"""The few sentences that sum up a sweep, each with its tone."""

from collections import Counter
from collections.abc import Iterator, Mapping

import polars as pl

from lagbandit.analysis import outcomes, words
from lagbandit.analysis.report.view import View
from lagbandit.analysis.verdicts import ORDERS

_PLURALS = {"holds": "hold", "tracks": "track", "outgrows": "outgrow"}

Line = tuple[str, str]


def sentences(view: View) -> list[Line]:
    """Bad news first."""
    checks = _counts(view.verdicts.drop_nulls("regret_mean")["outcome"])
    series = _counts(view.scaling.filter(~pl.col("bound").is_in(ORDERS))["outcome"])
    claims = Counter(each.outcome for each in view.ledger)
    del checks["not applicable"]
    lines = list(_warnings(view, checks))
    if claims:
        lines.append(_tally(f"Ledger of {words.counted(len(view.ledger), 'claim')}", claims))
    if series:
        lines.append(_tally(f"Growth with T, of {series.total():,} series against their own orders", series))
    if checks:
        cells = words.counted(view.cells["regret_mean"].count(), "cell")
        _, tally = _tally(f"{words.counted(checks.total(), 'check')} of a bound on {cells}", checks)
        calm = not checks["violated"] and not claims["violated"]
        good = checks["holds"] and all(tone != "bad" for tone, _ in lines)
        lines.append(("good" if good else "quiet", "No unexpected violation. " * calm + tally))
    else:
        lines.append(
            ("quiet", "No bound applies here." if view.played.height else "No cell has a result yet.")
        )
    return sorted(lines, key=lambda line: line[0] != "bad")


def _warnings(view: View, checks: Counter[str]) -> Iterator[Line]:
    statuses, of_all = _counts(view.cells["status"]), f"of {words.counted(view.cells.height, 'cell')}"
    for tone, count, text in [
        ("bad", checks["violated"], "A bound is violated, in {} of the checks."),
        ("bad", checks["control not violated"], "A negative control is not violated, in {} of the checks."),
        ("bad", statuses["failed"], f"{{}} {of_all} failed."),
        ("warn", statuses["unfinished"], f"{{}} {of_all} unfinished."),
        ("warn", view.cells["few_seeds"].sum(), f"In {{}} {of_all} the mean rests on a few seeds. Add more."),
        ("warn", len(view.stored.damaged), "Damaged files left out: {}. Run again to replace them."),
    ]:
        if count:
            yield tone, text.format(f"{count:,}")


def _counts(values: pl.Series) -> Counter[str]:
    return Counter(dict(values.drop_nulls().value_counts().iter_rows()))


def _tally(subject: str, counts: Mapping[str, int]) -> Line:
    present = ((name, counts[name]) for name in outcomes.OUTCOMES if name in counts)
    listed = ", ".join(f"{n:,} {name if n == 1 else _PLURALS.get(name, name)}" for name, n in present)
    return outcomes.TONES[outcomes.worst(counts)].replace("control", "good"), f"{subject}: {listed}."
