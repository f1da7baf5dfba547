"""Writes the answer with which a sweep's page, its terminal output and its notebook view all start."""

from collections.abc import Iterator

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.formatting import counted, in_words
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report import statements
from lagbandit.analysis.report.statements import Statement
from lagbandit.analysis.report.view import UNCLAIMED, View
from lagbandit.analysis.stats import outcomes

LEMMAS = 4  # at most this many get a statement
NAMED = 3  # claims or series that a sentence lists
_SETTLED_BY_SEEDS = ("bound", "average", "wins")  # the ledger's checks that enough runs can guarantee


def of(view: View) -> list[Statement]:
    """Returns the answer, and then what else a reader must know. Bad news comes first."""
    is_study = view.tests_a_ledger
    added = [claim.name for claim in view.analysis.added_claims]
    own = [statements.on_bound(view, name) for name in view.claimed]
    lemmas = view.lemmas.filter(pl.col("expect").is_null())["bound"].unique(maintain_order=True).head(LEMMAS)
    own += [statements.on_lemma(view, name) for name in lemmas]
    theorem, sharp = (statements.on_bound(view, name) for name in ("theorem", "sharp"))
    if is_study:  # its ledger speaks for its bounds, unless they are broken
        asked = [each for each in own if each and each.bound in added]
        broken = [each for each in (*own, theorem) if each and each.tone == "bad" and each not in asked]
        found = [*asked, *_on_ledger(view), *broken]
    else:
        bound_and_winner = [theorem, statements.on_winners(view)]
        if theorem and theorem.tone == "quiet":  # it tests nothing here
            bound_and_winner.reverse()
        found = [*filter(None, [*own, *_on_orders(view), *bound_and_winner]), *_on_exponents(view)]
    if sharp and sharp.tone == "bad":
        found.append(sharp)
    missing = list(_on_missing_cells(view))
    if missing:  # a violation may be among them
        found = [each._replace(tone="quiet") if each.tone == "good" else each for each in found]
    found += [*_on_controls(view, is_study), *missing, *_cautions(view, is_study)]
    return sorted(found, key=lambda each: each.tone != "bad") or [Statement("quiet", "There is no result.")]


def _on_ledger(view: View) -> Iterator[Statement]:
    entries = [each for each in view.ledger if not each.absent]
    claims = [each for each in entries if not each.entry.expect]
    refuted = [each for each in entries if each.entry.correction and each.outcome == "violated as expected"]
    if claims:
        first = _on_claims(view, claims)
        yield first._replace(text=f"{first.text} {_on_refuted(refuted)}") if refuted else first
    if unrefuted := [each for each in claims if each.outcome == "unrefuted"]:
        yield Statement("open", " ".join(_why_unrefuted(unrefuted)))
    if claims and (topic := claims[0].entry.topic):
        found = [each.outcome for each in claims if each.entry.topic == topic]
        yield Statement("quiet", f"{formatting.line(topic, 120)}: {outcomes.tally(found)}.")
    if absent := len(view.ledger) - len(entries):
        yield Statement(
            "quiet", f"This sweep does not run {absent:,} of the study's {len(view.ledger):,} claims."
        )
    if refuted and not claims:
        yield Statement("warn", _on_refuted(refuted))
    if count := len(view.about.corrections):
        slips = counted(count, "other slip" if refuted else "slip")
        yield Statement("warn", f"Reading the source found {slips}, which the report lists as corrections.")


def _on_claims(view: View, claims: list[Judged]) -> Statement:
    found = [each.outcome for each in claims]
    worst, all_claims = outcomes.worst(found), counted(len(claims), "claim")
    concerned = [each for each in claims if each.outcome == worst]
    if set(found) <= {"holds", "unrefuted"}:
        agreed = all_claims if len(claims) > 1 else f"the claim {_quoted(claims)}"
        counts = ", ".join(reversed(outcomes.tally(found).split(", ")))
        tone, text = "good", f"The runs agree with {agreed}: {counts}."
    else:
        tone = outcomes.TONES[worst]
        text = f"Of {all_claims}: {outcomes.tally(found)}. {worst.capitalize()}: {_quoted(concerned)}."
    example = statements.on_closest_bound(view, concerned if tone == "bad" else claims)
    return example._replace(tone=tone, text=text)


def _on_refuted(entries: list[Judged]) -> str:
    """Returns a sentence on the source's claims that the runs correct, with the note of a single one."""
    if len(entries) > 1:
        return f"{len(entries):,} claims of the source are false as stated: {_quoted(entries)}."
    note = formatting.line(entries[0].entry.note, 160)
    return f"One claim of the source is false as stated: {_quoted(entries)}. {note}".strip()


def _quoted(entries: list[Judged]) -> str:
    return in_words([f"“{formatting.line(each.entry.claim, 120)}”" for each in entries], NAMED)


def _why_unrefuted(entries: list[Judged]) -> Iterator[str]:
    yield "Unrefuted means that the runs agree, but give no guarantee."
    lacking = sum(all(one.check in _SETTLED_BY_SEEDS for one in each.entry.checks) for each in entries)
    if lacking:
        yield f"More runs could guarantee {lacking:,} of them."
    if never := len(entries) - lacking:
        yield (
            f"{never:,} {'is' if never == 1 else 'are'} of a kind that no "
            "simulation can guarantee, such as an order of growth."
        )


def _on_controls(view: View, is_study: bool) -> Iterator[Statement]:
    """Yields statements on the negative controls: those of the grids, and those of the ledger."""
    judged = (view.analysis.verdicts, view.scaling)
    of_grids = pl.concat(
        each.filter(pl.col("expect").is_not_null())["outcome"] for each in judged
    ).drop_nulls()
    entries = [each for each in view.ledger if each.entry.expect and not each.absent]
    missed = [each for each in entries if each.outcome == "control not violated"]
    if missed or (count := (of_grids == "control not violated").sum()):
        which = f": {_quoted(missed)}" if missed else f", in {counted(int(count), 'case')}"
        yield Statement("bad", f"A negative control, a claim known to be false, is not violated{which}.")
    elif (
        found := [each.outcome for each in entries if not each.entry.correction] if is_study else [*of_grids]
    ):
        text = f"Negative controls, which are false claims that test the checks: {outcomes.tally(found)}."
        yield Statement(outcomes.TONES[outcomes.worst(found)], text)


def _on_orders(view: View) -> Iterator[Statement]:
    """Yields a statement on the orders of growth that a study claims."""
    fits = view.scaling.filter(~pl.col("bound").is_in(UNCLAIMED), pl.col("expect").is_null())
    if fits.height:
        worst = fits.sort("outcome", maintain_order=True).row(0, named=True)
        text = f"Regret against the claimed orders of growth: {outcomes.tally(fits['outcome'])}."
        if worst["outcome"] == "outgrows":
            learner, order = shortened(worst["learner_label"], 60), shortened(worst["formula"], 60)
            text += f" {learner} outgrows {order} on {shortened(worst['problem_label'])}."
        yield Statement(outcomes.TONES[worst["outcome"]], text)


def _on_exponents(view: View) -> Iterator[Statement]:
    """Yields a statement on how fast each learner's regret grows with T."""
    fits = view.scaling.filter(pl.col("exponent_low").is_not_null(), bound="rate")
    ranges = fits.group_by("learner_label", maintain_order=True).agg(
        least=pl.col("exponent").min(), most=pl.col("exponent").max()
    )
    parts = [
        " to ".join(dict.fromkeys([f"T^{least:z.2f}", f"T^{most:z.2f}"])) + f" for {shortened(learner, 60)}"
        for learner, least, most in ranges.head(100).iter_rows()
    ]
    if 0 < len(parts) <= NAMED + 1:
        yield Statement("quiet", f"Over the three longest horizons, regret grows like {in_words(parts)}.")


def _on_missing_cells(view: View) -> Iterator[Statement]:
    of_all = f"of {counted(view.cells.height, 'cell')}"
    if (failed := view.cells.filter(status="failed")).height:
        cell, learner, error = failed.select("cell", "learner_label", "error").row(0)
        first = f"{shortened(learner, 60)} on {view.game_in_words(cell)}: {formatting.line(error, 400)}"
        yield Statement("bad", f"{failed.height:,} {of_all} failed.", f"The first is {first}", has_cause=True)
    if pruned := view.analysis.pruned.height:
        learners = in_words([shortened(name) for name in view.analysis.pruned["learner"].unique().sort()])
        text = f"{pruned:,} {of_all} pruned, of {learners}. The sweep's command plays them again."
        yield Statement("warn", text)
    if unfinished := (view.cells["status"] == "unfinished").sum() - pruned:
        yield Statement("warn", f"{unfinished:,} {of_all} unfinished. The sweep's command finishes them.")
    if damaged := len(view.stored.damaged):
        yield Statement("warn", f"Damaged files left out: {damaged:,}. Run again to replace them.")


def _cautions(view: View, is_study: bool) -> Iterator[Statement]:
    of_all = f"of {counted(view.cells.height, 'case')}"
    if few := view.cells["few_seeds"].sum():
        yield Statement("warn", f"In {few:,} {of_all} the mean rests on a few costly runs.")
    is_one_draw = pl.col("drawn_table") & (pl.col("instance").n_unique().over("problem_label") == 1)
    if (drawn := view.cells.select(is_one_draw.sum()).item()) and not is_study:
        where = "All runs" if drawn == view.cells.height else f"In {drawn:,} {of_all}, all runs"
        advice = "Add instances=32 to play 32 draws, and --average to judge a bound on their mean."
        yield Statement("quiet", f"{where} share one draw of the random losses or delays. {advice}")
