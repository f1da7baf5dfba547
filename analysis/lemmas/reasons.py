"""Words the reason for a verdict on a lemma."""

from collections.abc import Mapping
from typing import Any

from lagbandit.analysis import formatting
from lagbandit.analysis.formatting import counted
from lagbandit.analysis.lemmas.statement import Lemma
from lagbandit.analysis.stats.verdicts import ONE_DRAW

Row = Mapping[str, Any]


def of(lemma: Lemma, cell: Row) -> str:
    """Returns the reason for one cell, which has the numbers of its worst checkpoint."""
    if cell["regret_mean"] is None:
        return "The cell failed." if cell["status"] == "failed" else "No seed has finished."
    if not cell["is_judged"]:
        unmet = f"No checkpoint meets its condition, {lemma.condition}."
        unstored = "Its runs were stored without their own delays."
        return cell["unfit"] or cell["why"] or (unmet if lemma.condition else unstored)
    is_counterexample = cell["verdict"] == "violated" and not lemma.on_mean
    reason = _on_the_mean(lemma, cell) if lemma.on_mean else _on_every_run(lemma, cell)
    return f"{reason} {ONE_DRAW}" if cell["drawn_table"] and not is_counterexample else reason


def both_sides(lemma: Lemma, small: float, large: float) -> str:
    """Returns words such as `record.growth is 3.1 and e is 2.72`. A side that is a number is not repeated."""
    pairs = zip((lemma.small, lemma.large), formatting.told_apart(small, large), strict=True)
    return " and ".join(f"{side} is {value}" for side, value in pairs if not _is_number(side))


def _is_number(text: str) -> bool:
    return text.strip("0123456789.-+") in ("", "e") and text != "e"


def _on_every_run(lemma: Lemma, cell: Row) -> str:
    sides, place = both_sides(lemma, cell["small"], cell["large"]), f"round {cell['t']:,}"
    where = f", where {sides}" if sides else ""
    if cell["verdict"] == "violated":
        others = f" In that round {cell['runs_above']:,} of {counted(cell['n'], 'run')} break it."
        return f"Seed {cell['seed']} breaks it in {place}{where}.{others if cell['n'] > 1 else ''}"
    checkpoints = counted(cell["checkpoints"], "checkpoint")
    if cell["verdict"] == "holds":
        return f"Nothing in it is random, and it is true at {checkpoints}. The closest is {place}{where}."
    rare = f"Runs that break it are shown to be rarer than {formatting.one_in(cell['share_high'])}."
    closest = f"The closest is {place} of seed {cell['seed']}{where}."
    return f"It is true of {counted(cell['seeds'], 'run')} at {checkpoints}. {closest} {rare}"


def _on_the_mean(lemma: Lemma, cell: Row) -> str:
    at = f"round {cell['t']:,}, where {both_sides(lemma, cell['small'], cell['large'])}"
    checkpoints, is_above = counted(cell["checkpoints"], "checkpoint"), cell["small"] > cell["large"]
    sure = "Nothing in it is random, and it is" if cell["exact"] else "The confidence limits show that it is"
    if cell["verdict"] == "violated":
        return f"{sure} false in {at}."
    if cell["verdict"] == "vacuous":
        return "No value within the range could break it."
    if cell["verdict"] == "holds":
        return f"{sure} true at {checkpoints}. The closest is {at}."
    if cell["verdict"] == "unrefuted":
        found = f"The runs meet it at {checkpoints}, but a rare run is not ruled out. The closest is {at}."
    else:
        found = (
            f"The runs break it in {at}, but that is not sure."
            if is_above
            else f"It is too close to tell in {at}."
        )
    return f"{found} {_what_would_settle(cell)}"


def _what_would_settle(cell: Row) -> str:
    if cell["runs_needed"]:
        return f"About {counted(cell['runs_needed'], 'seed')} would settle it."
    if cell["varies"]:
        return "It names facts that differ between runs, so its range is not known and it cannot be settled."
    if not cell["has_range"]:
        return "To settle it, give the range of one run's value, as in mean(x, 0, t)."
    return "No feasible number of seeds would settle it."
