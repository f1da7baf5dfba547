"""`worst-case`: search for the hardest game, confirm it, and explain what was found."""

import logging
import shlex
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO

from lagbandit.analysis import conjectures
from lagbandit.analysis.bounds import BUILT_IN, GUARANTEES, Claim
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import Results, analyse
from lagbandit.analysis.search.findings import Confirmed, Findings, Term
from lagbandit.analysis.symbols import TERM_NAMES
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.core import search_files
from lagbandit.core.adversary import Adversary
from lagbandit.core.completing import complete, runner_for
from lagbandit.core.planning import plan
from lagbandit.core.publishing import publish
from lagbandit.errors import InputError
from lagbandit.search import following
from lagbandit.search.arena import Goal, match_of
from lagbandit.search.campaign import Campaign
from lagbandit.search.describing import sentence
from lagbandit.search.space import Candidate
from lagbandit.spelling import override
from lagbandit.store import outputs
from lagbandit.store.folder import Folder
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

HARDEST, SIMPLEST, SHORTEST = "the hardest game", "the simplest counterexample", "the shortest counterexample"
CLEARLY_BROKEN = 1.15  # a ratio at which the search against a bound without one term stops
LADDER_SECONDS = 10.0
ROUNDING = 1e-9  # a standard error below this comes from no difference between the seeds
LONGEST_COMMAND = 600  # characters. A longer recipe is replayed from its study.


def worst_case(
    request: Request, out: str, command: Sequence[str], bound: str, where: str = "", terms: bool = False
) -> Findings:
    """`bound` names a built-in bound or the request's claim. With `terms`, each of its terms is tested."""
    if request.study.name:
        raise InputError("worst-case takes no study. Pin what you want with overrides, such as learner=exp3.")
    with runner_for(request, out) as runner:
        search = _Search(request, runner, out, command, bound, where)
        findings = search.findings(terms)
    return search.published(findings)


class _Search:
    def __init__(
        self, request: Request, runner: Runner, out: str, command: Sequence[str], bound: str, where: str
    ) -> None:
        self.request, self.runner, self.out, self.command = request, runner, out, command
        (grid,) = request.grids
        self.adversary = Adversary(request, grid.axes, runner, out)
        self.bound, self.claims = bound, grid.claims
        self.goal = Goal(bound if bound in BUILT_IN else str(grid.claims[0]["formula"]), where)
        self.games: dict[str, tuple[Candidate, Grid]] = {}  # by role

    def findings(self, terms: bool) -> Findings:
        log.info("Searching for the game with the largest regret / bound.")
        campaign, winner = self.adversary.winner(self.goal)
        (hardest,), results = self._confirm({HARDEST: winner})
        findings = Findings(self.goal.formula, self.goal.where, campaign.judged, hardest, results)
        if hardest.broken:
            log.info("The bound is broken. Shrinking the game, and following it to other horizons.")
            findings = self._explained(findings, campaign, winner)
        elif terms:
            findings = replace(findings, terms=self._terms())
        # The hardest game alone is the folder's sweep, and its report says what the search showed.
        return replace(findings, results=self._confirm({HARDEST: winner}, findings.conclusion)[1])

    def _explained(self, findings: Findings, campaign: Campaign, winner: Candidate) -> Findings:
        games = min(max(campaign.games // 40, 12), campaign.pace.games(winner.horizon, 1.5))
        simple = campaign.shrunk(winner, games, kept=0.7, base=1)
        shorter = following.downwards(campaign, simple, games)
        rungs = following.ladder(campaign, winner, max(games // 2, 12), LADDER_SECONDS)
        roles = {f"T = {each.horizon}": each for each in shorter} | {f"at T = {r.horizon}": r for r in rungs}
        (simplest, *others), _ = self._confirm({SIMPLEST: simple} | roles)
        broken = [each for each in others[: len(shorter)] if each.broken]
        shortest = broken[-1]._replace(role=SHORTEST) if broken else None
        if shortest:
            self.games[SHORTEST] = self.games[broken[-1].role]
        return replace(
            findings,
            simplest=simplest if simplest.broken and simplest.command != findings.hardest.command else None,
            shortest=shortest,
            ladder=sorted([findings.hardest, *others[len(shorter) :]], key=lambda rung: rung.horizon),
        )

    def _terms(self) -> list[Term]:
        """A guarantee's term is searched where it is positive, so one that it lacks drops out."""
        formula, where = self.goal.formula, self.goal.where
        if formula in GUARANTEES:
            names, also = [n for n in TERM_NAMES if n.startswith(formula)], f" and ({where})" if where else ""
            goals = {name: Goal(f"{formula} - {name}", f"{name} > 0{also}") for name in names}
        else:
            goals = {name: Goal(rest, where) for name, rest in conjectures.without_each_term(formula)}
        if not goals:
            log.warning("The bound is not a sum, so it has no terms to test.")
        terms = []
        for name, goal in goals.items():
            campaign = self.adversary.campaign(goal)
            if winner := self.adversary.hardest(campaign, CLEARLY_BROKEN):
                log.info("Without %s, the search reached %.3g.", name, winner.ratio)
                (closest,), _ = self._confirm({f"the bound without {name}": winner}, formula=goal.formula)
                terms.append(Term(name, campaign.judged, closest))
        return terms

    def _confirm(
        self, roles: dict[str, Candidate], question: str = "", formula: str = ""
    ) -> tuple[list[Confirmed], Results]:
        """Run these games as a sweep. They are judged against `formula`, or else the search's own bound."""
        bound = "without_term" if formula else self.bound
        own: Claim = {"name": bound, "formula": formula, "kind": "bound", "expect": None}
        claimed = [own] if formula else self.claims
        seconds = 10 if len(roles) == 1 else 2
        for role, candidate in roles.items():
            grid = self.adversary.grid(f"game_{len(self.games)}", candidate, claimed, seconds)
            self.games[role] = candidate, grid
        grids = [self.games[role][1] for role in roles]
        about = replace(self.request.about(self.command), title="The worst case found", question=question)
        results = analyse(complete(self.runner, self.out, about, plan(self.request, grids), logging.DEBUG))
        if failed := results.summary["error"].drop_nulls().to_list():
            raise InputError(f"The confirming run failed. {failed[0]}")
        return [self._confirmed(role, results, bound) for role in roles], results

    def _confirmed(self, role: str, results: Results, bound: str) -> Confirmed:
        """Of several instances, the one that comes closest."""
        candidate, grid = self.games[role]
        cells = [each.cell.id for each in plan(self.request, [grid])]
        rows = results.verdicts.filter(results.verdicts["cell"].is_in(cells), bound=bound)
        row = rows.sort(rows["verdict"] == "violated", "ratio").row(-1, named=True)
        error = results.summary.filter(cell=row["cell"])["regret_se"].item() or 0
        return Confirmed(
            role=role,
            regret=row["estimate"],
            probability=row["probability"],
            bound=row["value"],
            description=sentence(self.adversary.space.keys(candidate)),
            command=self._replay(grid),
            exact=error < ROUNDING,
            **{
                name: row[name]
                for name in ("horizon", "seeds", "ratio", "ratio_low", "ratio_high", "verdict", "reason")
            },
        )

    def _replay(self, grid: Grid) -> str:
        words = [override(key, values) for key, values in grid.axes.items()]
        words += [
            word for claim in grid.claims for word in ("--bound", f"{claim['name']}={claim['formula']}")
        ]
        if len(" ".join(words)) > LONGEST_COMMAND:
            words = [override("study", [f"{self.out}/study/worst_case_all.yaml"]), f"grids={grid.name}"]
        folders = [f"--config-dir={folder}" for folder in self.request.sources.dirs]
        return " ".join(map(_quoted, ["lagbandit", "run", *words, *folders]))

    def published(self, findings: Findings) -> Findings:
        from lagbandit.analysis.search import page  # Matplotlib is slow to import

        space, assets = self.adversary.space, self.request.planner.assets
        matches = {
            each.role: match_of(space.cell(self.games[each.role][0]), assets) for each in findings.examples
        }
        tabled = {role: match for role, match in matches.items() if search_files.is_table(match.game)}
        findings = replace(findings, portraits={role: search_files.portrait(m) for role, m in tabled.items()})

        title, confidence = f"The worst case found for {findings.formula}", self.request.confidence
        grids = {grid.name: grid for _, grid in self.games.values()}
        findings.table.write_parquet(table := BytesIO())
        files = [
            ("search.parquet", table.getvalue()),
            ("study/worst_case.yaml", search_files.study(title, confidence, [self.games[HARDEST][1]])),
            ("study/worst_case_all.yaml", search_files.study(title, confidence, list(grids.values()))),
            *(search_files.tables(tabled[HARDEST].game) if HARDEST in tabled else []),
            *page.files(findings, self.command),
        ]
        places = outputs.write(Folder(self.out), "search", files)
        publish(View(findings.results), self.out)
        return replace(findings, page=f"{self.out.rstrip('/')}/{places['search.html']}")


def _quoted(word: str) -> str:
    """For a shell. Double quotes read better round Hydra's single ones, where nothing in them is special."""
    plain = "'" in word and not any(sign in word for sign in '"$`\\!')
    return f'"{word}"' if plain else shlex.quote(word)
