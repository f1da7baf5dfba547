"""A short search in this process, with no results folder."""

from collections.abc import Sequence
from typing import NamedTuple

from lagbandit.cell import Cell, Part, Problem, WorkerPayload
from lagbandit.search.budget import Pace
from lagbandit.search.campaign import Campaign
from lagbandit.search.climbing import screen
from lagbandit.search.describing import sentence
from lagbandit.search.objective import Goal, best
from lagbandit.search.space import Candidate, Setting, Space
from lagbandit.search.steps import SearchStep, StepResult
from lagbandit.worlds.draw import draw
from lagbandit.worlds.game import Game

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


def search(
    learner: Part, payload: WorkerPayload, arms: int, horizon: int, seconds: float, formula: str
) -> Searched:
    """Search for about `seconds`, among the games of phases on which some play would exceed the formula."""
    groups = ("losses", "delays")
    losses, delays = (Part("phases", f"lagbandit.worlds.recipes.{group}") for group in groups)
    cell = Cell("", learner, Problem(losses, delays, arms, horizon))
    space = Space((Setting({"losses": "phases", "delays": "phases", "arms": arms}, cell, (), groups),))
    tried: list[Candidate] = []

    def dispatch(orders: Sequence[SearchStep]) -> list[StepResult]:
        answers = [each.carry_out(payload) for each in orders]
        tried.extend(each for answer in answers for each in answer.candidates if each.horizon == horizon)
        return answers

    goal = Goal(formula, where=f"({formula}) < worst_regret")
    campaign, hardest = Campaign(space, goal, Pace.of(space, payload, None), dispatch), None
    if winner := campaign.hardest(None, seconds, enough=2):
        winner = _measured_again(campaign, winner, tried)
        keys, game = space.keys(winner), draw(space.cell(winner).problem, payload.files)
        hardest = Hardest(game, [f"{key}={value}" for key, value in keys.items()], sentence(keys))
    return Searched(hardest, campaign.judged, campaign.crash, campaign.pace)


def _measured_again(campaign: Campaign, winner: Candidate, tried: list[Candidate]) -> Candidate:
    """A game can win by luck on a short search's few seeds. So it meets its closest rivals on many more."""
    rivals = {each.origin: each for each in sorted(tried, key=lambda each: each.ratio)}  # the best of each
    finalists = [winner, *sorted(rivals.values(), key=lambda each: -each.ratio)[:RIVALS]]
    winner, *others = campaign.ask([(len(finalists), screen, (finalists, MORE_SEEDS * campaign.pace.seeds))])
    rival = best(others)
    return rival if rival.ratio > winner.ratio + MARGIN else winner
