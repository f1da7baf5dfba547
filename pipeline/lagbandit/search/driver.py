"""What `worst-case` does: finds the hardest game, confirms it, tries larger sizes, and writes it up."""

import logging
from dataclasses import replace
from io import BytesIO
from itertools import islice

from lagbandit.analysis.claims import GUARANTEES, ORDERS, ChosenBound, TypedBounds, flags_of, typed_claims
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.symbols import TERM_NAMES
from lagbandit.analysis.report.publishing import publish
from lagbandit.analysis.report.view import View
from lagbandit.analysis.search.changes import NO_DELAY, Change
from lagbandit.analysis.search.confirmed import LETTERS, Confirmed
from lagbandit.analysis.search.findings import Evidence, Findings, Term
from lagbandit.analysis.search.growth import Growth
from lagbandit.config.description import results_folder
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.errors import InputError
from lagbandit.planning.completing import runner_for
from lagbandit.search import export
from lagbandit.search.confirmation import Confirmer, GameToConfirm
from lagbandit.search.larger_sizes import CLEARLY_BROKEN, search_larger_sizes
from lagbandit.search.lemma_objective import COUNTEREXAMPLE
from lagbandit.search.objective import Goal, simulation_of
from lagbandit.search.on_cluster import GameFailed, Searcher, TriedGame
from lagbandit.search.shorter_horizons import shorter_counterexamples
from lagbandit.search.small_changes import small_changes, without_delay
from lagbandit.search.space import Candidate
from lagbandit.search.staged_search import Search
from lagbandit.store import generated_files
from lagbandit.store.folder import Folder
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

# Values of the column `role` in search.parquet.
HARDEST, SIMPLEST, SHORTEST = "the hardest game", "the simplest counterexample", "the shortest counterexample"
FIRST, FAILING = "the first counterexample", "the game that fails"

LEMMA_CHECKPOINTS = 256  # by default, since a lemma that breaks only between two of them is missed


def worst_case(
    arguments: Arguments,
    bound: str | None = None,
    where: str = "",
    terms: bool = False,
    claim: TypedBounds = (),
) -> Findings:
    """Searches for the hardest game for `bound`, or for each `claim`.

    With `terms`, the bound is also tried without each term.
    """
    if lemmas := typed_claims((), lemmas=claim):
        if bound or terms:
            raise InputError("A search against a --claim takes no --bound and no --terms. Make that another.")
        goals, claims = [ChosenBound(each.name, each.formula) for each in lemmas], lemmas
        flags, axes = flags_of(lemmas) | {"where": where}, {"checkpoints": [LEMMA_CHECKPOINTS]}
    else:
        goals, axes = [ChosenBound.parse(bound := "theorem" if bound is None else bound)], {}
        flags, claims = {"bound": bound, "where": where, "terms": terms}, goals[0].claims
    request = read_request("worst-case", arguments, flags, claims=claims, default_axes=axes, searching=True)
    out = results_folder(request)
    if request.study.name:
        raise InputError("worst-case takes no study. Pin what you want with overrides, such as learner=exp3.")
    with runner_for(request, out) as runner:
        searches = [_WorstCase(request, runner, out, goal, where) for goal in goals]
        for each in searches:
            each.search(terms)
        main = max(searches, key=lambda each: (each.evidence.failed, each.evidence.found))
        main.evidence.other_claims = [each.evidence for each in searches if each is not main]
        findings = main.findings()
    return main.write(findings)


class _WorstCase:
    """The search against one bound. `evidence` grows step by step, so a failure keeps what came before it."""

    def __init__(self, request: Request, runner: Runner, out: str, bound: ChosenBound, where: str) -> None:
        self.request, self.out = request, out
        (grid,) = request.grids
        self.searcher = Searcher(request, grid.axes, runner, out)
        self.confirmer = Confirmer(request, self.searcher, runner, out, bound.name)
        self.goal = Goal(bound.formula, where)
        claim = bound.name if self.goal.lemma else ""
        self.evidence = Evidence(self.goal.formula, where, is_order=bound.name in ORDERS, claim=claim)

    def search(self, terms: bool) -> None:
        """Runs the searches, and confirms their games."""
        try:
            self._gather_evidence(terms)
        except GameFailed as failure:
            self.evidence.failure = self.confirmer.confirm_failure(FAILING, failure)

    def findings(self) -> Findings:
        """Makes the main game the folder's sweep, and returns it with the evidence."""
        results = self.confirmer.sweep(self.confirmer.run_of(self.evidence.main))
        return Findings(**vars(self.evidence), results=results)

    def _gather_evidence(self, terms: bool) -> None:
        evidence = self.evidence
        aim = (
            f"a game that breaks {evidence.claim_in_words}"
            if evidence.claim
            else "the game with the largest regret / bound"
        )
        log.info("Searching for %s.", aim)
        search, winner = self.searcher.first_search(self.goal)
        evidence.games = search.judged
        role = FIRST if self.goal.is_on_every_run and winner.ratio == COUNTEREXAMPLE else HARDEST
        (evidence.hardest,) = self.confirmer.confirm([GameToConfirm(role, TriedGame(search.space, winner))])
        if not (evidence.claim and evidence.hardest.broken):  # a lemma has no order of growth to find
            evidence.growths = self._at_larger_sizes(search, winner, evidence.hardest)
        if evidence.hardest.broken:
            log.info("Found a counterexample. Looking for a simpler game, and a shorter one.")
            evidence.simplest, evidence.shortest = self._simplest_and_shortest(
                search, winner, evidence.hardest
            )
        elif terms and not evidence.is_order:
            evidence.terms = self._without_each_term()
        if evidence.found:
            evidence.changes = self._with_small_changes(self.confirmer.run_of(evidence.main).game)

    def _with_small_changes(self, game: TriedGame) -> list[Change]:
        """Plays the counterexample again after each small change, and with no delay."""
        changed = small_changes(*game)
        if undelayed := without_delay(*game):
            changed[NO_DELAY] = undelayed
        allowed = self.searcher.allowed(game.space, self.goal, changed)
        batch = [GameToConfirm(f"if {words}", TriedGame(game.space, each)) for words, each in allowed.items()]
        return list(map(Change, allowed, self.confirmer.judge_briefly(batch)))

    def _at_larger_sizes(self, search: Search, winner: Candidate, hardest: Confirmed) -> list[Growth]:
        """Returns the confirmed games along T and along K. They are confirmed in one batch."""
        all_series = search_larger_sizes(self.searcher, search, winner)
        batch = [
            GameToConfirm(f"{HARDEST} at {LETTERS[series.variable]} = {game.size[series.variable]:,}", game)
            for series in all_series
            for game in series.games
        ]
        results = iter(self.confirmer.confirm(batch))
        return [
            Growth(series.variable, [hardest, *islice(results, len(series.games))], series.obstacle)
            for series in all_series
        ]

    def _simplest_and_shortest(
        self, search: Search, winner: Candidate, hardest: Confirmed
    ) -> tuple[Confirmed | None, Confirmed | None]:
        """Returns the simplest counterexample and the shortest, or None for one that adds nothing."""
        games = min(max(search.games // 40, 12), search.cost.games(winner.horizon, 1.5))
        simple = search.simplified(winner, games, kept=0.7, baseline=1)
        batch = [GameToConfirm(SIMPLEST, TriedGame(search.space, simple))]
        for each in shorter_counterexamples(search, simple, games):
            batch.append(GameToConfirm(f"T = {each.horizon}", TriedGame(search.space, each)))
        simplest, *shorter = self.confirmer.confirm(batch)
        if shortest := next((each for each in reversed(shorter) if each.broken), None):
            self.confirmer.run_of(shortest).role = SHORTEST
            shortest = shortest._replace(role=SHORTEST)
        return simplest if simplest.broken and simplest.description != hardest.description else None, shortest

    def _without_each_term(self) -> list[Term]:
        """Searches against the bound without each of its terms, and returns the closest game of each.

        A guarantee's term is searched only where it is positive, so a term that it lacks drops out.
        """
        formula, where = self.goal.formula, self.goal.where
        if formula in GUARANTEES:
            names, also = [n for n in TERM_NAMES if n.startswith(formula)], f" and ({where})" if where else ""
            goals = {name: Goal(f"{formula} - {name}", f"{name} > 0{also}") for name in names}
        else:
            goals = {name: Goal(rest, where) for name, rest in parser.without_each_term(formula)}
        if not goals:
            log.warning("The bound is not a sum, so it has no terms to test.")
        batch, judged = [], {}
        for name, goal in goals.items():
            search = self.searcher.new_search(goal)
            if winner := self.searcher.hardest(search, CLEARLY_BROKEN):
                log.info("Without %s, the search reached %.3g.", name, winner.ratio)
                game = TriedGame(search.space, winner)
                batch.append(GameToConfirm(f"the bound without {name}", game, goal.formula))
                judged[name] = search.judged
        return list(map(Term, judged, judged.values(), self.confirmer.confirm(batch)))

    def write(self, findings: Findings) -> Findings:
        """Writes the pages, tables and studies. Returns the findings with their summaries and their page."""
        from lagbandit.analysis.search import page  # Matplotlib is slow to import

        summaries, main_tables = {}, list[tuple[str, bytes]]()
        for example in findings.examples:
            if example is findings.failure:
                continue
            simulation = simulation_of(self.confirmer.run_of(example).game.cell, self.request.payload)
            if export.is_table(simulation.game):
                summaries[example.role] = export.game_summary(simulation, example.seeds)
                if example is findings.main:
                    main_tables += export.table_files(simulation.game)
        of_lemmas = {run.role: (run.bound, run.results) for run in self.confirmer.runs if run.results}
        findings = replace(findings, summaries=summaries, lemma_results=of_lemmas)

        title, main = f"The worst case found for {findings.formula}", self.confirmer.run_of(findings.main)
        grids = [run.grid for run in self.confirmer.runs]
        findings.table.write_parquet(table := BytesIO())
        report = publish(View(findings.results, self.out), self.out)
        files = [("search.parquet", table.getvalue()), *main_tables]
        files += page.files(findings, self.request.argv, report)
        if self.request.invocation:  # no study can name a class or an array
            files += [
                ("study/worst_case.yaml", export.study_file(title, main.confidence, [main.grid])),
                (export.ALL_GAMES, export.study_file(title, self.request.settings.confidence, grids)),
            ]
        places = generated_files.write(Folder(self.out), "search", files)
        return replace(findings, page=f"{self.out.rstrip('/')}/{places['search.html']}")
