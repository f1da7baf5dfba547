"""Explains each verdict, symbol and name, so that a page can do so where its reader meets them."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import GROUPS, shortened
from lagbandit.analysis.stats import outcomes

if TYPE_CHECKING:
    from lagbandit.analysis.report.view import View

MOST_VALUES = 4  # of a parameter, that are listed

# Each fits on a line of the terminal, after its verdict.
VERDICTS = {
    "violated": "It is false. The runs break it by more than chance explains.",
    "control not violated": "A claim that is known to be false passed its check.",
    "failed": "The learner or the game raised an error.",
    "invalid": "This release cannot read the stored claim.",
    "outgrows": "Regret grows faster with T than the formula does.",
    "inconclusive": "The runs cannot tell. It is too close, or the games too short.",
    "unfinished": "Some of its runs have not been played yet.",
    "incomplete": "This sweep leaves out some of the games that test it.",
    "unrefuted": "The runs agree with it, but do not guarantee it.",
    "violated as expected": "A claim that is known to be false, and was caught.",
    "outgrows as expected": "An order that is known to be wrong, and was caught.",
    "holds": "It is true on these games, even allowing for rare costly runs.",
    "tracks": "Regret grows with T no faster than the formula does.",
    "vacuous": "The bound is above the worst possible regret, so this tests nothing.",
    "not applicable": "There is no bound here, or one of its assumptions fails.",
    "not run": "This sweep has none of the games that test it.",
}

SYMBOLS = {
    "K": "The number of arms.",
    "T": "The number of rounds, which is also called the horizon.",
    "D": "The total delay: the sum of all the rounds' delays.",
    "d_max": "The longest delay.",
    "N": "The stability span: the most feedback that arrives while any one round is waiting.",
    "R_T": "The expected regret after T rounds.",
    "eta": "The learning rate, η.",
    "beta": "The skipping threshold, β. S_β rounds have a longer delay, and D_β sums the other delays.",
    "scale": "A factor on the learning rate. Theorems are usually about scale=1.",
}

BOUNDS = {
    "theorem": "The bound that is proved for the learner, with its constants.",
    "sharp": "The bound that the proof gives from this game's own losses and delays, before it is simplified "
    "to the theorem.",
    "rate": "The order of growth √((KT + D) ln K). It has no constant, so correct learners may exceed it.",
    "oracle_rate": "The order of the oracle bound: the least of S_β + β "
    "ln K + (KT + D_β)/β over all thresholds "
    "β, plus K ln K. It has no constant either.",
    "Lai-Robbins": "How slowly a learner's regret can grow on stochastic losses, as T goes to infinity. Good "
    "learners stay below it for a long time, so it is drawn and never judged.",
}

WORDS = {
    "regret": (
        "The learner's total loss, less the best single arm's. It is negative if the learner beats every arm."
    ),
    "pseudo-regret": "The sum over the rounds of the mean loss of the arm played, less the best arm's mean.",
    "realised regret": "One run's regret, from the losses of the arms that it actually drew.",
    "problem": (
        "A choice of losses, delays, K and T, which its name gives in that order. It is also called a game."
    ),
    "cell": "One learner on one problem, which is also called a case. Its regret is a mean over seeds.",
    "seed": "One run of a learner, with its own random numbers.",
    "instance": "One draw of a problem whose losses or delays are random.",
    "one draw": "All seeds met the same random losses or delays, so the result is about that draw alone.",
    "single run": "The learner is deterministic, so every seed gives the same run.",
    "uniform play": "Choosing arms at random. A bound that it meets too says little about a learner.",
    "confidence limits": "A range for the true mean that allows for rare costly runs. It decides verdicts.",
    "interval": "A range for the mean from the runs that were seen. It is narrower than confidence limits.",
    "grid": "A named part of a study: some learners on some problems.",
}

# How a text may use a term, as a regular expression, where that is not simply the term.
_SPELLINGS = {
    "K": "K|KT",
    "T": "T|KT",
    "N": "N|eN",
    "d_max": r"d_max|d_\{\\max",
    "eta": "eta|η",
    "beta": "beta|β|oracle_rate",
    "scale": r"scale(?=\s*=)|learner\.scale",
    "rate": r"(?<!learning )(?<!conversion )(?<!the )(?<!its )(?<!arm's )rate",
    "regret": "regret against the best arm",  # other measures have their own meaning
    "cell": "cell|case",
    "one draw": "one draw|one random draw",
}


def verdicts_among(found: Iterable[str]) -> dict[str, str]:
    """Returns the meaning of each of these outcomes, the worst first."""
    return {outcome: VERDICTS[outcome] for outcome in outcomes.counted(found)}


def verdicts_in(text: str) -> dict[str, str]:
    """Returns the meaning of each outcome that a table's entries name, alone or in a tally."""
    spellings = {outcomes.with_count(name, count)[2:]: name for name in VERDICTS for count in (1, 2)}
    pattern = "|".join(sorted(spellings, key=len, reverse=True))
    return verdicts_among(spellings[each] for each in re.findall(rf"\b(?:{pattern})\b", text))


def terms_in(text: str) -> dict[str, str]:
    """Returns the meaning of each symbol, built-in bound and word that the text uses."""
    return {term: meaning for term, meaning in (SYMBOLS | BOUNDS | WORDS).items() if uses(text, term)}


def symbols_in(text: str) -> dict[str, str]:
    """Returns the meaning of each symbol that the text uses, in words or in TeX."""
    return {name: meaning for name, meaning in SYMBOLS.items() if uses(text, name)}


def names_in(view: "View", text: str, labels: Mapping[str, str] | None = None) -> dict[str, str]:
    """Describes each of the sweep's learners, losses and delays that the text names, under its label."""
    described = {}
    for key, description in view.about.descriptions.items():
        group, _, name = key.partition("=")
        if description and group in GROUPS and uses(text, name) and name in view.names[group]:
            heading = (labels or {}).get(name) or (name if group == "learner" else f"{name} {group}")
            described[GROUPS.index(group), shortened(heading)] = _with_values(view, group, name, description)
    return {heading: described[place, heading] for place, heading in sorted(described, key=lambda k: k[0])}


def uses(text: str, term: str) -> bool:
    """Returns whether the text has this term as a whole word, in any of its spellings."""
    pattern = _SPELLINGS.get(term) or re.escape(term)
    return bool(re.search(rf"(?<![^\W\d])(?:{pattern})s?(?!\w)", text, re.I if term in WORDS else 0))


def _with_values(view: "View", group: str, name: str, description: str) -> str:
    """Returns a description with this sweep's values of the parameters that it names.

    A value follows its `name` where that is set as code. The others come in a last sentence.
    """
    text, others = formatting.line(description, 400), []
    for column in view.labels.parameters:
        owner, _, parameter = column.partition(".")
        if owner != group or not re.search(rf"\b{re.escape(parameter)}\b", text):
            continue
        own = view.labels.value(column).filter(pl.col(group) == name)
        values = view.cells.select(own.drop_nulls().unique(maintain_order=True)).to_series()
        if 0 < len(values) <= MOST_VALUES and values[0] != "[]":
            given = f"{parameter} = {' or '.join(values)}"
            others += [] if f"`{parameter}`" in text else [given]
            text = text.replace(f"`{parameter}`", given, 1)
    return text.replace("`", "") + (f" Here {' and '.join(others)}." if others else "")
