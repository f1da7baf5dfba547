"""Decides the verdict on each entry of a ledger, from the findings of its checks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import with_claims
from lagbandit.analysis.ledger.checks import average, bound, growth, inequality, lemma, published, wins
from lagbandit.analysis.ledger.entries import Entry, parse
from lagbandit.analysis.ledger.finding import Finding
from lagbandit.analysis.stats.outcomes import outcome
from lagbandit.analysis.where import listed, matches
from lagbandit.errors import InputError
from lagbandit.invocation import Invocation, spelled

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis

_FIND = {
    "bound": bound.find,
    "lemma": lemma.find,
    "inequality": inequality.find,
    "published": published.find,
    "wins": wins.find,
    **dict.fromkeys(["average", "coin_blocks"], average.find),
    **dict.fromkeys(["tracks", "tight", "outgrows", "exponent"], growth.find),
}

_PARAMETERS = ("learner.", "losses.", "delays.")  # the starts of their keys

# An entry takes the first of these that any of its checks or cells has. So it holds only if they all do.
_PRECEDENCE = [
    "violated",
    "failed",
    "unfinished",
    "incomplete",
    "inconclusive",
    "unrefuted",
    "not applicable",
    "vacuous",
    "holds",
]


@dataclass(frozen=True)
class Judged:
    """A ledger entry with its outcome, the sentences of evidence for it, and a command that reruns it."""

    entry: Entry
    outcome: str
    evidence: list[str]
    command: str = ""
    findings: list[Finding] = field(default_factory=list)  # one for each check
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)  # those with a result

    @property
    def absent(self) -> bool:
        return self.outcome == "not run"

    @property
    def gist(self) -> str:
        """The first findings in a few words or, if the entry did not pass, the evidence against it."""
        if self.outcome in ("holds", "unrefuted", "violated as expected"):
            return "; ".join(finding.brief for finding in self.findings[:3] if finding.brief)
        return next((each.text for each in self.findings if each.outcome == self.outcome), self.evidence[-1])


def judge(sweep: "Analysis") -> list[Judged]:
    """Judges every entry of the sweep's ledger. An entry that cannot be read is `invalid`."""
    judged = []
    for number, written in enumerate(sweep.about.ledger, 1):
        try:
            judged.append(_judged(sweep, parse(written, number)))
        except InputError as error:
            judged.append(Judged(Entry(f"claim_{number}", f"Entry {number}", ()), "invalid", [str(error)]))
    return judged


def as_frame(ledger: list[Judged]) -> pl.DataFrame:
    """Returns the frame `Results.ledger`."""
    rows = [
        (each.entry.name, each.entry.claim, each.outcome, " ".join(each.evidence), each.command)
        for each in ledger
    ]
    schema = dict.fromkeys(["name", "claim", "verdict", "evidence", "command"], pl.String)
    return pl.DataFrame(rows, schema, orient="row")


def _judged(sweep: "Analysis", entry: Entry) -> Judged:
    command = _rerun(sweep, entry)
    grids = pl.col("grids").list
    missing = [name for name in entry.grids if not sweep.cells["grids"].list.contains(name).any()]
    in_grids = pl.any_horizontal(not entry.grids, *(grids.contains(pl.lit(name)) for name in entry.grids))
    cells = _where(sweep.cells.filter(in_grids), entry.where)
    left_out = f"This sweep leaves out the {'grids' if len(missing) > 1 else 'grid'} {', '.join(missing)}."
    if cells.is_empty():
        return Judged(entry, "not run", [left_out if missing else _none_with(entry.where)], command)

    played = cells.drop_nulls("regret_mean")
    findings = [
        _FIND[check.check](sweep, check, own, entry.against)
        if (own := _where(played, check.where)).height
        else Finding("not run", _none_with(check.where))
        for check in entry.checks
    ]
    outcomes = [finding.outcome.replace("not run", "incomplete") for finding in findings]
    evidence = [finding.text for finding in findings] if played.height else []
    if missing:
        outcomes.append("incomplete")
        evidence.append(left_out)
    is_pruned = pl.col("cell").is_in(sweep.pruned["cell"].implode())
    statuses = cells.select(status=pl.when(is_pruned).then(pl.lit("pruned")).otherwise("status"))
    for status in ("failed", "unfinished", "pruned"):
        if count := statuses.filter(status=status).height:
            outcomes.append("incomplete" if status == "pruned" else status)
            evidence.append(f"{count:,} of its {formatting.counted(cells.height, 'cell')} {status}.")
    verdict = min(outcomes, key=_PRECEDENCE.index)
    row = pl.select(verdict=pl.lit(verdict), expect=pl.lit(entry.expect or None, pl.String))
    reached = pl.lit(verdict in ("unrefuted", "vacuous", "holds"))
    return Judged(
        entry, row.select(outcome(reached)).item(), list(dict.fromkeys(evidence)), command, findings, played
    )


def _where(cells: pl.DataFrame, where: dict[str, Any]) -> pl.DataFrame:
    return cells.filter(pl.lit(True), *(matches(cells, name, values) for name, values in where.items()))


def _none_with(where: dict[str, Any]) -> str:
    wanted = ", ".join(f"{name}={','.join(map(str, listed(values)))}" for name, values in where.items())
    return f"No cell has {wanted or 'a result'}."


def _rerun(sweep: "Analysis", entry: Entry) -> str:
    """Returns the user's command, cut down to the entry's grids. A new folder makes it simulate afresh."""
    command = Invocation.parse(sweep.about.command)
    if command is None or command.name != "run":
        return ""
    if sweep.about.study and command.value_of("study") is None:
        command = command.with_overrides(study=spelled(sweep.about.study))
    if "settle" in command.keys:  # it names cells of this folder
        return str(command)
    named = {check.of for check in entry.checks}
    command = with_claims(command, [claim for claim in sweep.added_claims if claim.name in named])
    if command is None:
        return ""
    grids = list(entry.grids)
    if grids and any(
        key.startswith(_PARAMETERS) for key in command.keys
    ):  # another grid may be what takes it
        grids.extend(sweep.cells["grids"].explode().drop_nulls().unique(maintain_order=True))
    command = command.without("grids")
    if grids:
        command = command.with_overrides(grids=",".join(map(spelled, dict.fromkeys(grids))))
    return str(command.with_overrides(out=f"results/claims/{entry.name}"))
