"""Plays a search's games on fresh seeds, as sweeps, and reads their verdicts."""

import logging
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from lagbandit.analysis.results import Results, analyse
from lagbandit.analysis.search.confirmed import Confirmed
from lagbandit.analysis.bounds import Claim
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.core.adversary import Adversary, Trial, TrialFailed
from lagbandit.core.planning import plan
from lagbandit.core.completing import complete
from lagbandit.search.describing import sentence
from lagbandit.spelling import override
from lagbandit.sweep.runner import Runner

ROUNDS = 3  # of confirmation in one command, which share its risk equally
LONGEST_COMMAND = 600  # characters. A longer recipe is replayed from its study.


class Run(NamedTuple):
    """The sweep that confirms one game."""

    trial: Trial
    grid: Grid
    risk: float  # of a false verdict on it


class Confirmer:
    """`runs` holds each game that it has played, by its role."""

    def __init__(
        self,
        request: Request,
        adversary: Adversary,
        runner: Runner,
        out: str,
        command: Sequence[str],
        bound: str,
    ) -> None:
        self._request, self._adversary, self._runner = request, adversary, runner
        self._out, self._command, self._bound = out, command, bound
        self._claims = request.grids[0].claims
        self.runs: dict[str, Run] = {}

    def confirm(self, trials: dict[str, Trial], formulas: dict[str, str] | None = None) -> list[Confirmed]:
        """One round, for these games by role. `formulas` are by role too, and replace the search's bound."""
        if not trials:
            return []
        risk = (1 - self._request.confidence) / ROUNDS / len(trials)
        bounds = {role: f"without_term_{n}" for n, role in enumerate(formulas or {}, 1)}
        for role, trial in trials.items():
            claims = [_claim(bounds[role], formulas[role])] if formulas else self._claims
            grid = self._adversary.grid(f"game_{len(self.runs)}", trial, claims, 10 / len(trials))
            self.runs[role] = Run(trial, grid, risk)
        results = self.sweep(list(trials))
        return [self._confirmed(role, results, bounds.get(role, self._bound)) for role in trials]

    def failure(self, role: str, failure: TrialFailed) -> Confirmed:
        """The game that failed. Its command is the search's own where no other seeds fail on it."""
        name, trial = f"game_{len(self.runs)}", failure.trial
        grid = self._adversary.failing_grid(name, failure, self._claims)
        self.runs[role] = Run(
            trial, grid or self._adversary.grid(name, trial, self._claims), 1 - self._request.confidence
        )
        game = self._described(role)._replace(verdict="failed", reason=str(failure))
        if grid:
            return game
        rare = f"{failure} It is rare, and did not come again on other seeds."
        return game._replace(
            reason=rare, command=shlex.join(["lagbandit", *self._command]) if self._command else ""
        )

    def sweep(self, roles: list[str], question: str = "") -> Results:
        """Makes these games the folder's sweep."""
        runs = [self.runs[role] for role in roles]
        about = replace(
            self._request.about(self._command),
            title="The worst case found",
            question=question,
            confidence=1 - sum(run.risk for run in runs),
        )
        planned = plan(self._request, [run.grid for run in runs])
        return analyse(complete(self._runner, self._out, about, planned, logging.DEBUG))

    def _confirmed(self, role: str, results: Results, bound: str) -> Confirmed:
        """Of several instances, the one that comes closest."""
        run = self.runs[role]
        own = pl.col("cell").is_in([each.cell.id for each in plan(self._request, [run.grid])])
        if errors := results.summary.filter(own)["error"].drop_nulls().to_list():
            return self._described(role)._replace(verdict="failed", reason=errors[0])
        rows = results.verdicts.filter(own, bound=bound)
        row = rows.sort(rows["verdict"] == "violated", "ratio").row(-1, named=True)
        error = results.summary.filter(cell=row["cell"])["regret_se"].item() or 0
        return self._described(role)._replace(
            regret=row["estimate"],
            regret_se=error,
            bound=row["value"],
            exact=error < 1e-9,
            **{
                name: row[name]
                for name in ("probability", "ratio", "ratio_low", "ratio_high", "verdict", "reason")
            },
        )

    def _described(self, role: str) -> Confirmed:
        trial, grid, _ = self.runs[role]
        description = sentence(trial.keys)
        arms, horizon = trial.space.size(trial.candidate)
        return Confirmed(role, arms, horizon, grid.axes["seeds"][0], description, self._replay(grid))

    def _replay(self, grid: Grid) -> str:
        words = [override(key, values) for key, values in grid.axes.items()]
        words += [
            word for claim in grid.claims for word in ("--bound", f"{claim['name']}={claim['formula']}")
        ]
        if len(" ".join(words)) > LONGEST_COMMAND:
            words = [override("study", [f"{self._out}/study/worst_case_all.yaml"]), f"grids={grid.name}"]
        folders = [f"--config-dir={folder}" for folder in self._request.sources.dirs]
        return " ".join(map(_quoted, ["lagbandit", "run", *words, *folders]))


def _claim(name: str, formula: str) -> Claim:
    return {"name": name, "formula": formula, "kind": "bound", "expect": None}


def _quoted(word: str) -> str:
    """For a shell. Double quotes read better round Hydra's single ones, where nothing in them is special."""
    plain = "'" in word and not any(sign in word for sign in '"$`\\!')
    return f'"{word}"' if plain else shlex.quote(word)
