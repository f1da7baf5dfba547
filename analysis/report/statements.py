"""Says in a sentence or two what the runs show of one bound, one lemma, or the learners' ranking."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES_IN_WORDS
from lagbandit.analysis.formatting import counted, in_words
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats import outcomes

NAMED = 4  # learners that a sentence lists
_ROUNDING = 1e-6  # a difference in regret that counts as none

_VERBS = {
    "violated": "is violated by",
    "inconclusive": "is inconclusive for",
    "unrefuted": "is unrefuted for",
    "holds": "holds for",
    "vacuous": "is vacuous for",
    "not applicable": "is not applicable to",
}
_CHECK = ["cell", "bound", "formula", "outcome", "estimate", "value", "ratio", "probability", "reason"]
_CHECK += ["ratio_low", "ratio_high", "uniform_passes", "instances", "row"]


class Statement(NamedTuple):
    """A part of the answer. Its `example` is the `bound` on the `cell` that decides it."""

    tone: str
    text: str
    example: str = ""
    cell: str = ""
    bound: str = ""
    has_cause: bool = False  # whether the example gives the cause, which a reader must see

    @property
    def in_brief(self) -> str:
        """The statement as it is shown after the first, with its example only if that is needed."""
        return f"{self.text} {self.example}".strip() if self.has_cause or self.tone == "bad" else self.text


def on_bound(view: View, name: str) -> Statement | None:
    """Returns the worst verdict on a bound, whose it is, and the case with the largest regret / bound."""
    checks = view.verdicts.select(*_CHECK, "sense", "kind", "expect").filter(
        pl.col("expect").is_null(), pl.col("outcome").is_in(list(_VERBS)), bound=name, kind="bound"
    )
    if checks.is_empty():
        return None
    worst = outcomes.worst(checks["outcome"].unique())
    telling = ["unrefuted", "holds"] if worst == "unrefuted" else [worst]
    case = _largest_ratio(checks.filter(pl.col("outcome").is_in(telling)))
    is_users = not view.about.study or any(each.name == name for each in view.analysis.added_claims)
    whose = "Your" if is_users else "The"
    subject = GUARANTEES_IN_WORDS.get(name) or f"{whose} bound {_stated(name, case['formula'], 'conjecture')}"
    text = _verdict(view, f"{subject}, {case['sense']}," if case["sense"] else subject, checks, worst)
    if worst == "not applicable":
        text += f" {formatting.line(case['reason'], 200)}"
    weak = checks.filter("uniform_passes", outcome="holds").height
    if weak and worst in ("holds", "unrefuted"):
        where = f"In {counted(weak, 'case')} the" if checks.height > 1 else "The"
        text += f" {where} test is weak, since uniform play would meet the bound too."
    lead = "" if checks.height == 1 else "The worst case" if worst == "violated" else "The closest case"
    lead = "One case" if lead and worst == "not applicable" else lead
    return Statement(outcomes.TONES[worst], text, _example(view, lead, case), case["cell"], name)


def on_lemma(view: View, name: str) -> Statement | None:
    """Returns the worst verdict on a lemma, whose it is, and the reason for it."""
    checks = view.lemmas.filter(pl.col("expect").is_null(), pl.col("outcome").is_in(list(_VERBS)), bound=name)
    if checks.is_empty():
        return None
    case = checks.row(0, named=True)
    text = _verdict(view, f"The claim {_stated(name, case['formula'], 'claim')}", checks, case["outcome"])
    example = f"{_subject(view, 'The worst case' if checks.height > 1 else '', case)}. {case['reason']}"
    has_cause = case["outcome"] in ("violated", "inconclusive")
    return Statement(outcomes.TONES[case["outcome"]], text, example, case["cell"], name, has_cause)


def on_closest_bound(view: View, entries: Sequence[Judged]) -> Statement:
    """Returns only an example: the case of these entries' bounds in which regret / bound is largest."""
    rows = [
        finding.rows.select(_CHECK[:-1]).filter(~pl.col("outcome").is_in(["vacuous", "not applicable"]))
        for each in entries
        for check, finding in zip(each.entry.checks, each.findings, strict=False)
        if check.check == "bound" and finding.rows.height
    ]
    if not rows or (checks := pl.concat(rows).drop_nulls("estimate")).is_empty():
        return Statement("", "")
    case = _largest_ratio(checks)
    lead = "The worst case" if case["outcome"] == "violated" else "The closest case of a regret bound"
    return Statement("", "", _example(view, lead, case), case["cell"], case["bound"])


def on_winners(view: View) -> Statement | None:
    """Returns who has the least regret, and whether choosing arms at random would have less."""
    if view.standings.is_empty():
        return None
    statement = _on_least_regret(view)
    beaten = (
        view.standings.join(view.uniform_play, on="problem_label")
        .group_by("problem_label")
        .agg(
            beaten=(pl.col("regret_low") > pl.col("uniform_play") + _ROUNDING).fill_null(False).all()
            & (pl.col("learner_label") != "uniform").all()
        )["beaten"]
    )
    if not beaten.any():
        return statement
    where = f"On {counted(int(beaten.sum()), 'problem')}, uniform" if len(beaten) > 1 else "Uniform"
    return statement._replace(text=f"{statement.text} {where} play has less regret than every learner.")


def _on_least_regret(view: View) -> Statement:
    standings = view.standings
    problems = standings.group_by("problem_label", maintain_order=True).agg(
        pl.col("learner_label", "cell").first(), tied=pl.col("ties").sum()
    )
    cell = problems["cell"][0]
    if problems.height == 1:
        first, second = standings.head(2).select("learner_label", "regret_mean").iter_rows()
        tied = [shortened(name, 60) for name in standings.filter("ties")["learner_label"].head(100)]
        best, next_best = formatting.told_apart(first[1], second[1])
        if len(tied) > 1:
            text = f"{in_words(tied, NAMED)} tie for the least regret, which is {best}."
        else:
            text = (
                f"{tied[0]} has the least regret: {best}, against {next_best} for {shortened(second[0], 60)}."
            )
        return Statement("quiet", text, f"That is on {view.game_in_words(cell)}.", cell)
    example = f"The first problem has {view.game_in_words(cell)}."
    wins = problems.filter(tied=1).group_by("learner_label", maintain_order=True).len()
    wins = wins.sort("len", descending=True, maintain_order=True)
    if wins["len"].max() == problems.height:
        every = "both" if problems.height == 2 else f"all {problems.height:,}"
        text = f"{shortened(wins['learner_label'][0], 60)} has the least regret on {every} problems."
        return Statement("quiet", text, example, cell)
    parts = [
        f"{shortened(name, 60)} {'' if place else 'has the least regret '}on {count:,}"
        for place, (name, count) in enumerate(wins.head(NAMED).iter_rows())
    ]
    if others := wins["len"].slice(NAMED).sum():
        parts.append(f"others on {others:,}")
    text = f"Of {counted(problems.height, 'problem')}, {in_words(parts)}." if parts else ""
    if ties := problems.height - wins["len"].sum():
        text = f"{text} On {counted(int(ties), 'problem')}, several tie for the least regret.".strip()
    return Statement("quiet", text, example, cell)


def _stated(name: str, formula: str, unnamed: str) -> str:
    """Returns a formula, after its name if the user gave it one."""
    written = shortened(formula, 100)
    return written if name == unnamed else f"{shortened(name, 60)} ({written})"


def _largest_ratio(checks: pl.DataFrame) -> dict[str, Any]:
    return checks.row(checks["ratio"].arg_max() or 0, named=True)


def _verdict(view: View, subject: str, checks: pl.DataFrame, worst: str) -> str:
    """Returns a sentence that names the learners with the worst verdict, and counts every verdict."""
    own, rest = checks.filter(outcome=worst), checks.filter(pl.col("outcome") != worst)
    labels = view.cells.select("learner", "learner_label")[own["row"]].unique(maintain_order=True)
    names = labels["learner_label" if labels.height <= NAMED else "learner"].unique(maintain_order=True)
    sentence = f"{subject} {_VERBS[worst]} {in_words([shortened(name, 60) for name in names], NAMED)}"
    if rest.height:
        if worst == "holds":
            return f"{sentence}, in every case that tests it ({outcomes.tally(checks['outcome'])})."
        others = outcomes.tally(rest["outcome"])
        return f"{sentence}, in {own.height:,} of {checks.height:,} cases (the others: {others})."
    return f"{sentence}, in all {own.height:,} cases." if own.height > 1 else f"{sentence}."


def _subject(view: View, lead: str, case: Mapping[str, Any]) -> str:
    """Returns words that name a case's game, and its learner too if a `lead` picks it out from others."""
    game = view.game_in_words(case["cell"], with_instance=not case["instances"])
    if not lead:
        return f"The game has {game}"
    return f"{lead} is {shortened(view.cells.filter(cell=case['cell'])['learner_label'][0], 60)} on {game}"


def _example(view: View, lead: str, case: Mapping[str, Any]) -> str:
    """Returns sentences on one case: its game, its regret, and its bound."""
    subject = _subject(view, lead, case)
    if case["value"] is None or case["estimate"] is None:
        regret = view.cells.filter(cell=case["cell"])["regret_mean"][0]
        return f"{subject}. Its regret is {formatting.number(regret)}."
    regret, bound = formatting.told_apart(case["estimate"], case["value"])
    judged = "Its regret"
    if case["probability"]:
        judged = f"The {formatting.percent(case['probability'])} quantile of its regret"
    ratio = (
        f", a ratio of {formatting.told_apart(case['ratio'], 1.0)[0]}" if case["ratio"] is not None else ""
    )
    if case["outcome"] in ("unrefuted", "inconclusive") and None not in (
        case["ratio_low"],
        case["ratio_high"],
    ):
        low, high = (formatting.ratio(case[f"ratio_{end}"]) for end in ("low", "high"))
        ratio += f". These runs do not settle it: the ratio's confidence limits are {low} and {high}"
    return f"{subject}. {judged} is {regret} against a bound of {bound}{ratio}."
