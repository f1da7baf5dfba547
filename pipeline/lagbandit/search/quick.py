"""A short search in this process, with no results folder."""

from typing import NamedTuple

import polars as pl

from lagbandit.analysis import conjectures
from lagbandit.analysis.verdicts import GUARANTEES
from lagbandit.cell import Assets, Cell, Part, Problem
from lagbandit.engine.bounds import stated, tuning
from lagbandit.engine.match import Match
from lagbandit.problems.draw import draw
from lagbandit.problems.game import Game
from lagbandit.search.arena import Goal
from lagbandit.search.campaign import Campaign
from lagbandit.search.describing import sentence
from lagbandit.search.pace import Pace
from lagbandit.search.space import Setting, Space
from lagbandit.sweep.facts import game_facts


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
    campaign = Campaign(
        space,
        Goal(formula, where=f"({formula}) < worst_regret"),
        Pace.of(space, assets, None),
        lambda orders: [each.carry_out(assets) for each in orders],
    )
    hardest = None
    if winner := campaign.hardest(None, seconds, enough=2):
        keys, game = space.keys(winner), draw(space.cell(winner).problem, assets.arrays)
        hardest = Hardest(game, [f"{key}={value}" for key, value in keys.items()], sentence(keys))
    return Searched(hardest, campaign.judged, campaign.crash, campaign.pace)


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
        bound = stated(match, name)
        row |= {name: bound.value} | {f"{name}.{term}": value for term, value in (bound.terms or {}).items()}
    return pl.DataFrame([row]).select(conjectures.expression(formula)).item()
