"""A short search in this process, with no results folder."""

from typing import NamedTuple

from lagbandit.cell import Assets, Cell, Part, Problem
from lagbandit.problems.draw import draw
from lagbandit.problems.game import Game
from lagbandit.search.arena import Goal
from lagbandit.search.campaign import Campaign
from lagbandit.search.describing import sentence
from lagbandit.search.pace import Pace
from lagbandit.search.space import Setting, Space


class Found(NamedTuple):
    games: int  # that were judged
    game: Game
    ratio: float  # on the search's own seeds, and so flattered
    overrides: list[str]  # with which `lagbandit run` replays the game
    sentence: str


def hardest(
    learner: Part, assets: Assets, arms: int, horizon: int, seconds: float, bound: str = "theorem"
) -> Found | None:
    """The hardest game of phases found in about `seconds`, or None if the bound had no value on any."""
    groups = ("losses", "delays")
    losses, delays = (Part("phases", f"lagbandit.problems.recipes.{group}") for group in groups)
    cell = Cell("", learner, Problem(losses, delays, arms, horizon))
    space = Space((Setting({"losses": "phases", "delays": "phases", "arms": arms}, cell, (), groups),))
    campaign = Campaign(
        space,
        Goal(bound),
        Pace.of(space, assets, None),
        lambda orders: [each.carry_out(assets) for each in orders],
    )
    if not (winner := campaign.hardest(None, seconds, enough=2)):
        return None
    keys, game = space.keys(winner), draw(space.cell(winner).problem, assets.arrays)
    return Found(campaign.judged, game, winner.ratio, [f"{k}={v}" for k, v in keys.items()], sentence(keys))
