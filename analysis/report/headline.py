"""Writes the few sentences that sum up a sweep, at the top of the page and at the end in the terminal."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report.view import CLAIMED, FULL_MEASURE_NAMES, UNCLAIMED, View
from lagbandit.analysis.stats import outcomes

_ONE_DRAW = (
    "every seed met one random draw of the game, and the results are about that draw alone. "
    "Set instances to cover the others, and judge a bound on their average: with --average for a --bound, "
    "or with `average: true` for a study's claim."
)

LEMMAS = 8  # at most this many get a sentence

Line = tuple[str, str]  # a tone and a sentence


def sentences(view: View) -> list[Line]:
    """Returns the headline's sentences, each with its tone. Those with a bad tone come first."""
    checks = _counts(view.verdicts["outcome"].filter(view.verdicts["regret_mean"].is_not_null()))
    own_orders = view.scaling.filter(~pl.col("bound").is_in(UNCLAIMED))
    series = _counts(own_orders["outcome"])
    claims = Counter(each.outcome for each in view.ledger)
    del checks["not applicable"]
    lines = list(_warnings(view, checks))
    lines += (_own_bound(view, name) for name in view.claimed)
    lines += (_lemma(view, name) for name in view.lemmas["bound"].unique(maintain_order=True).head(LEMMAS))
    if claims:
        lines.append(_tally(f"Ledger of {formatting.counted(len(view.ledger), 'claim')}", claims))
    if series:
        tone, tally = _tally(f"Growth with T, of {series.total():,} series against their own orders", series)
        closeness = ", ".join(
            f"{count:,} {how}" for how, count in sorted(_counts(own_orders["closeness"]).items())
        )
        lines.append((tone, f"{tally} Of those that track: {closeness}." if closeness else tally))
    if checks:
        cells = formatting.counted(view.cells["regret_mean"].count(), "cell")
        _, tally = _tally(f"{formatting.counted(checks.total(), 'check')} of a bound on {cells}", checks)
        tally += _uniform_passes(view.verdicts)
        as_expected = not (checks["violated"] or checks["control not violated"] or claims["violated"])
        as_expected &= not view.lemmas["outcome"].is_in(["violated", "control not violated"]).any()
        as_expected &= view.analysis.pruned.is_empty()  # a violation may have gone with them
        good = view.analysis.pruned.is_empty() and checks["holds"] and all(tone != "bad" for tone, _ in lines)
        lines.append(
            ("good" if good else "quiet", f"No unexpected violation. {tally}" if as_expected else tally)
        )
    else:
        lines.append(("quiet", "No bound applies here." if view.has_results else "No cell has a result yet."))
    if drawn := view.cells.select(
        (pl.col("drawn_table") & (pl.col("instance").n_unique().over("problem_label") == 1)).sum()
    ).item():
        lines.append(
            ("quiet", f"In {drawn:,} of {formatting.counted(view.cells.height, 'cell')} {_ONE_DRAW}")
        )
    return sorted(lines, key=lambda line: line[0] != "bad")


def _warnings(view: View, checks: Counter[str]) -> Iterator[Line]:
    statuses, of_all = _counts(view.cells["status"]), f"of {formatting.counted(view.cells.height, 'cell')}"
    if checks["violated"]:
        names = view.verdicts.filter(outcome="violated")["bound"].unique(maintain_order=True).head(CLAIMED)
        listed = ", ".join(map(shortened, names))
        yield "bad", f"A bound is violated, in {checks['violated']:,} of the checks: {listed}."
    if pruned := view.analysis.pruned.height:
        learners = ", ".join(map(shortened, view.analysis.pruned["learner"].unique(maintain_order=True)))
        yield "warn", f"{pruned:,} {of_all} pruned, of {learners}. The sweep's command plays them again."
    for tone, count, text in [
        ("bad", checks["control not violated"], "A negative control is not violated, in {} of the checks."),
        ("bad", statuses["failed"], f"{{}} {of_all} failed."),
        ("warn", statuses["unfinished"] - pruned, f"{{}} {of_all} unfinished."),
        ("warn", view.cells["few_seeds"].sum(), f"In {{}} {of_all} the mean rests on a few costly runs."),
        ("warn", len(view.stored.damaged), "Damaged files left out: {}. Run again to replace them."),
    ]:
        if count:
            yield tone, text.format(f"{count:,}")


def measures(view: View) -> str:
    """Returns a sentence on which measure of regret the sweep uses."""
    kinds = view.played.group_by("measure", maintain_order=True).agg(
        pl.col("losses").unique(maintain_order=True),
        pl.col("switches").fill_null(0).unique().sort().cast(pl.String),
    )
    if kinds.height == 1:
        return f"The measure is {FULL_MEASURE_NAMES[kinds['measure'][0]]}."
    has_switches = view.played["switches"].max()
    parts = (
        f"{FULL_MEASURE_NAMES[measure]} on {shortened(', '.join(losses))}"
        + (f" with switches={shortened(','.join(switches))}" if has_switches else "")
        for measure, losses, switches in kinds.iter_rows()
    )
    return f"The measure is {'; '.join(parts)}." if kinds.height else ""


def _own_bound(view: View, name: str) -> Line:
    """Sums up the verdicts on one bound that a study or the user claims."""
    checks = view.verdicts.filter(bound=name, kind="bound")
    stated = f"{shortened(name, 60)} = {shortened(checks['formula'][0])}"
    sense = "".join(f" {each}" for each in checks["sense"].drop_nulls().head(1))
    subject = f"{stated}{sense}, in {formatting.counted(checks.height, 'check')}"
    tone, tally = _tally(subject, _counts(checks["outcome"]))
    tally += _uniform_passes(checks)
    ratio = checks.select(pl.col("ratio").max()).item()
    judged = "That quantile of regret" if checks["probability"].count() else "Regret"
    return tone, tally if ratio is None else f"{tally} {judged} reaches {formatting.number(ratio)} times it."


def _lemma(view: View, name: str) -> Line:
    """Sums up the verdicts on one lemma, and says why if the worst is in doubt or violated."""
    checks = view.named(view.lemmas.filter(bound=name))
    worst, stated = checks.row(0, named=True), f"{shortened(name, 60)} ({shortened(checks['formula'][0])})"
    tone, tally = _tally(stated, _counts(checks["outcome"]))
    if worst["verdict"] in ("holds", "unrefuted", "vacuous"):
        return tone, tally if checks.height > 1 else f"{stated}: {worst['outcome']}."
    if checks.height == 1:
        return tone, f"{stated}: {worst['outcome']}. {worst['reason']}"
    instance = f", instance {worst['instance']}" if worst["instance"] else ""
    cell = f"{shortened(worst['learner_label'])} on {shortened(worst['problem_label'])}{instance}"
    return tone, f"{tally} The worst cell is {cell}. {worst['reason']}"


def _uniform_passes(checks: pl.DataFrame) -> str:
    weak = checks.filter("uniform_passes", outcome="holds").height
    return f" Uniform play would pass {weak:,} of those that hold." if weak else ""


def _counts(values: pl.Series) -> Counter[str]:
    return Counter(dict(values.drop_nulls().value_counts().iter_rows()))


def _tally(subject: str, counts: Counter[str]) -> Line:
    listed = outcomes.tally(counts.elements())
    return outcomes.TONES[outcomes.worst(counts)].replace("control", "good"), f"{subject}: {listed}."
