"""`worst-case`: search for the hardest game, confirm it, follow it to larger sizes, and explain it."""

import logging
from dataclasses import replace
from io import BytesIO

from lagbandit.analysis.claims import GUARANTEES, ORDERS, ChosenBound
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.symbols import TERM_NAMES
from lagbandit.analysis.report.publishing import publish
from lagbandit.analysis.report.view import View
from lagbandit.analysis.search.confirmed import LETTERS, Confirmed
from lagbandit.analysis.search.findings import Evidence, Findings, Term
from lagbandit.analysis.search.growth import Growth
from lagbandit.config.description import results_folder
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.errors import InputError
from lagbandit.planning.completing import runner_for
from lagbandit.search import export, shortening
from lagbandit.search.campaign import Campaign
from lagbandit.search.confirmation import Confirmer
from lagbandit.search.larger_sizes import CLEARLY_BROKEN, follow
from lagbandit.search.objective import Goal, match_of
from lagbandit.search.space import Candidate
from lagbandit.search.stored_searches import Adversary, Trial, TrialFailed
from lagbandit.store import outputs
from lagbandit.store.folder import Folder
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

HARDEST, SIMPLEST, SHORTEST = "the hardest game", "the simplest counterexample", "the shortest counterexample"
FAILING = "the game that fails"


def worst_case(
    arguments: Arguments, bound: str = "theorem", where: str = "", terms: bool = False
) -> Findings:
    """Searches for the hardest game for `bound`. With `terms`, the bound is also tried without each term."""
    chosen, flags = ChosenBound.parse(bound), {"bound": bound, "where": where, "terms": terms}
    request = read_request("worst-case", arguments, flags, claims=chosen.claims, searching=True)
    out = results_folder(request)
    if request.study.name:
        raise InputError("worst-case takes no study. Pin what you want with overrides, such as learner=exp3.")
    with runner_for(request, out) as runner:
        search = _Search(request, runner, out, chosen, where)
        findings = search.findings(terms)
    return search.published(findings)


class _Search:
    """`evidence` grows step by step, so that a failure leaves what was confirmed before it."""

    def __init__(self, request: Request, runner: Runner, out: str, bound: ChosenBound, where: str) -> None:
        self.request, self.out = request, out
        (grid,) = request.grids
        self.adversary = Adversary(request, grid.axes, runner, out)
        self.confirmer = Confirmer(request, self.adversary, runner, out, bound.name)
        self.goal = Goal(bound.formula, where)
        self.evidence = Evidence(self.goal.formula, where, is_order=bound.name in ORDERS)

    def findings(self, terms: bool) -> Findings:
        try:
            self._gather(terms)
        except TrialFailed as failure:
            self.evidence.failure = self.confirmer.failure(FAILING, failure)
        # One game alone is the folder's sweep, and its report says what the search showed.
        results = self.confirmer.sweep(self.evidence.main.role, self.evidence.conclusion)
        return Findings(**vars(self.evidence), results=results)

    def _gather(self, terms: bool) -> None:
        evidence = self.evidence
        log.info("Searching for the game with the largest regret / bound.")
        campaign, winner = self.adversary.winner(self.goal)
        evidence.games = campaign.judged
        (evidence.hardest,) = self.confirmer.confirm({HARDEST: Trial(campaign.space, winner)})
        evidence.growths = self._growths(campaign, winner, evidence.hardest)
        if evidence.hardest.broken:
            log.info("The bound is broken. Looking for a simpler game, and a shorter one.")
            evidence.simplest, evidence.shortest = self._smaller(campaign, winner, evidence.hardest)
        elif terms and not evidence.is_order:
            evidence.terms = self._terms()

    def _growths(self, campaign: Campaign, winner: Candidate, hardest: Confirmed) -> list[Growth]:
        paths = follow(self.adversary, campaign, winner)
        roles = [
            {
                f"the hardest game at {LETTERS[path.variable]} = {each.size[path.variable]:,}": each
                for each in path.trials
            }
            for path in paths
        ]
        games = {
            game.role: game
            for game in self.confirmer.confirm({k: v for each in roles for k, v in each.items()})
        }
        return [
            Growth(path.variable, [hardest, *(games[role] for role in own)], path.obstacle)
            for path, own in zip(paths, roles, strict=True)
        ]

    def _smaller(
        self, campaign: Campaign, winner: Candidate, hardest: Confirmed
    ) -> tuple[Confirmed | None, Confirmed | None]:
        """The simplest counterexample and the shortest, where they differ from the hardest."""
        games = min(max(campaign.games // 40, 12), campaign.pace.games(winner.horizon, 1.5))
        simple = campaign.shrunk(winner, games, kept=0.7, base=1)
        shorter = {f"T = {each.horizon}": each for each in shortening.downwards(campaign, simple, games)}
        trials = {role: Trial(campaign.space, each) for role, each in ({SIMPLEST: simple} | shorter).items()}
        simplest, *others = self.confirmer.confirm(trials)
        shortest = next((each for each in reversed(others) if each.broken), None)
        if shortest:
            self.confirmer.runs[SHORTEST] = self.confirmer.runs[shortest.role]
        return (
            simplest if simplest.broken and simplest.description != hardest.description else None,
            shortest and shortest._replace(role=SHORTEST),
        )

    def _terms(self) -> list[Term]:
        """A guarantee's term is searched where it is positive, so one that it lacks drops out."""
        formula, where = self.goal.formula, self.goal.where
        if formula in GUARANTEES:
            names, also = [n for n in TERM_NAMES if n.startswith(formula)], f" and ({where})" if where else ""
            goals = {name: Goal(f"{formula} - {name}", f"{name} > 0{also}") for name in names}
        else:
            goals = {name: Goal(rest, where) for name, rest in parser.without_each_term(formula)}
        if not goals:
            log.warning("The bound is not a sum, so it has no terms to test.")
        trials, formulas, judged = {}, {}, {}
        for name, goal in goals.items():
            campaign, role = self.adversary.campaign(goal), f"the bound without {name}"
            if winner := self.adversary.hardest(campaign, CLEARLY_BROKEN):
                log.info("Without %s, the search reached %.3g.", name, winner.ratio)
                trials[role], formulas[role] = Trial(campaign.space, winner), goal.formula
                judged[name] = campaign.judged
        return list(map(Term, judged, judged.values(), self.confirmer.confirm(trials, formulas)))

    def published(self, findings: Findings) -> Findings:
        from lagbandit.analysis.search import page  # Matplotlib is slow to import

        runs, main, payload = self.confirmer.runs, findings.main.role, self.request.payload
        played = [each for each in findings.examples if each is not findings.failure]
        matches = {each.role: match_of(runs[each.role].trial.cell, payload) for each in played}
        tabled = {role: match for role, match in matches.items() if export.is_table(match.game)}
        portraits = {
            each.role: export.portrait(tabled[each.role], each.seeds)
            for each in played
            if each.role in tabled
        }
        findings = replace(findings, portraits=portraits)

        title, grids = (
            f"The worst case found for {findings.formula}",
            {run.grid.name: run.grid for run in runs.values()},
        )
        findings.table.write_parquet(table := BytesIO())
        files = [
            ("search.parquet", table.getvalue()),
            ("study/worst_case.yaml", export.study(title, runs[main].confidence, [runs[main].grid])),
            (
                export.ALL_GAMES,
                export.study(title, self.request.settings.confidence, list(grids.values())),
            ),
            *(export.tables(tabled[main].game) if main in tabled else []),
            *page.files(findings, self.request.argv),
        ]
        places = outputs.write(Folder(self.out), "search", files)
        publish(View(findings.results), self.out)
        return replace(findings, page=f"{self.out.rstrip('/')}/{places['search.html']}")
