"""A short search in this process, with no results folder."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from lagbandit.analysis import conjectures
from lagbandit.analysis.bounds import GUARANTEES
from lagbandit.cell import Assets, Cell, Part, Problem
from lagbandit.engine.bounds import guarantee, tuning
from lagbandit.engine.match import Match
from lagbandit.problems.draw import draw
from lagbandit.problems.game import Game
from lagbandit.search.arena import Goal, best
from lagbandit.search.campaign import Campaign
from lagbandit.search.climbing import screen
from lagbandit.search.describing import sentence
from lagbandit.search.orders import Answer, Order
from lagbandit.search.pace import Pace
from lagbandit.search.space import Candidate, Setting, Space
from lagbandit.sweep.facts import game_facts

RIVALS, MORE_SEEDS = 6, 12
MARGIN = 0.02  # of the ratio. The winner keeps its place in a near tie, since it has been simplified.


class Hardest(NamedTuple):
    game: Game
    overrides: list[str]  # with which `lagbandit run` replays the game
    sentence: str


class Searched(NamedTuple):
    hardest: Hardest | None  # None if the bound could fail on no game that was tried
    games: int  # that were judged
    crash: str  # the learner's first error, if it had any
    pace: Pace


def search(learner: Part, assets: Assets, arms: int, horizon: int, seconds: float, formula: str) -> Searched:
    """Search for about `seconds`, among the games of phases on which some play would exceed the formula."""
    groups = ("losses", "delays")
    losses, delays = (Part("phases", f"lagbandit.problems.recipes.{group}") for group in groups)
    cell = Cell("", learner, Problem(losses, delays, arms, horizon))
    space = Space((Setting({"losses": "phases", "delays": "phases", "arms": arms}, cell, (), groups),))
    tried: list[Candidate] = []

    def dispatch(orders: Sequence[Order]) -> list[Answer]:
        answers = [each.carry_out(assets) for each in orders]
        tried.extend(each for answer in answers for each in answer.candidates if each.horizon == horizon)
        return answers

    goal = Goal(formula, where=f"({formula}) < worst_regret")
    campaign, hardest = Campaign(space, goal, Pace.of(space, assets, None), dispatch), None
    if winner := campaign.hardest(None, seconds, enough=2):
        winner = _measured_again(campaign, winner, tried)
        keys, game = space.keys(winner), draw(space.cell(winner).problem, assets.arrays)
        hardest = Hardest(game, [f"{key}={value}" for key, value in keys.items()], sentence(keys))
    return Searched(hardest, campaign.judged, campaign.crash, campaign.pace)


def _measured_again(campaign: Campaign, winner: Candidate, tried: list[Candidate]) -> Candidate:
    """A game can win by luck on a short search's few seeds. So it meets its closest rivals on many more."""
    rivals = {each.origin: each for each in sorted(tried, key=lambda each: each.ratio)}  # the best of each
    finalists = [winner, *sorted(rivals.values(), key=lambda each: -each.ratio)[:RIVALS]]
    winner, *others = campaign.ask([(len(finalists), screen, (finalists, MORE_SEEDS * campaign.pace.seeds))])
    rival = best(others)
    return rival if rival.ratio > winner.ratio + MARGIN else winner


def guarantees_in(formula: str) -> list[str]:
    """Which of the learner's own bounds the formula names, whole or by a term."""
    named = {name.partition(".")[0] for name in conjectures.names(formula)}
    return [name for name in GUARANTEES if name in named]


def value_of(formula: str, match: Match) -> float | None:
    """The formula for this learner and game, or None if it has no value there."""
    game = match.game
    row = {name: getattr(game, name) for name in ("arms", "horizon")} | game_facts(game)
    for group, values in {"learner": match.params, "tuned": tuning(match)}.items():
        row |= {f"{group}.{name}": value for name, value in values.items() if isinstance(value, int | float)}
    for name in guarantees_in(formula):
        bound = guarantee(match, name)
        row |= {name: bound.value} | {f"{name}.{term}": value for term, value in (bound.terms or {}).items()}
    return pl.DataFrame([row]).select(conjectures.expression(formula)).item()
