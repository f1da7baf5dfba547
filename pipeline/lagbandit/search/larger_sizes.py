"""Chooses the larger T and K to which a search is followed, and searches at each."""

import logging
from math import inf
from typing import NamedTuple

from lagbandit.analysis.search.confirmed import LETTERS
from lagbandit.errors import InputError
from lagbandit.search import rescaling
from lagbandit.search.budget import SECONDS
from lagbandit.search.campaign import Campaign
from lagbandit.search.objective import UNMET
from lagbandit.search.rescaling import Variable
from lagbandit.search.space import Candidate
from lagbandit.search.stored_searches import Adversary, Trial

log = logging.getLogger("lagbandit")

STEP, MOST_STEPS = 4, 4  # each size is this many times the last, and there are at most this many
CLEARLY_BROKEN = 1.15  # a ratio after which no harder game is needed
NARROW = 1.02  # a ratio that breaks the bound, but only just
FALLING = 0.9  # a ratio that falls to this share of the one before is followed no further
FEWEST_GAMES = 8  # at one size. It has twice as many unless that takes more than a tenth of `SECONDS`.
SHARE = 0.1  # of the search's cost, for each size


class Path(NamedTuple):
    """The hardest game found at each larger value of one variable."""

    variable: Variable
    trials: list[Trial]
    obstacle: str = ""  # what kept it from the next size, unless that was the cost


def follow(adversary: Adversary, campaign: Campaign, winner: Candidate) -> list[Path]:
    """A path for each of T and K that the bound names. The other stays as it is in the winner."""
    return [_path(adversary, campaign, winner, each) for each in rescaling.variables(campaign.goal.formula)]


def _path(adversary: Adversary, first: Campaign, winner: Candidate, variable: Variable) -> Path:
    size, trials = Trial(first.space, winner).size, list[Trial]()
    if variable == "arms" and (key := _list_by_arm(first, winner)):
        return Path(variable, [], f"{key} has an entry for each arm.")
    largest = max(getattr(setting.cell.problem, variable) for setting in first.space.settings)
    seconds = first.games * first.pace.seconds(winner.horizon)
    earlier, start, ratios = first, winner, [winner.ratio]
    for step in range(1, MOST_STEPS + 1):
        if not (worth := _worth(ratios, seconds)):
            break
        size[variable] = largest * STEP**step
        if variable == "arms" and size["arms"] > size["horizon"]:
            return Path(variable, trials, "There would be more arms than rounds.")
        try:
            later = adversary.campaign(first.goal, size)
        except InputError as error:
            return Path(variable, trials, str(error))
        cost = later.pace.seconds(size["horizon"])
        if FEWEST_GAMES * cost > worth:
            break
        fewest = 2 * FEWEST_GAMES if 2 * FEWEST_GAMES * cost <= SHARE * SECONDS else FEWEST_GAMES
        games = max(min(int(SHARE * seconds / cost), int(SHARE * first.games)), fewest)
        if not (hardest := rescaling.followed(earlier, start, later, games)):
            unmet = later.excuse == UNMET
            return Path(
                variable, trials, "No game tried there meets the condition." if unmet else later.excuse
            )
        log.info(
            "At %s = %s, the search reached %.3g.", LETTERS[variable], f"{size[variable]:,}", hardest.ratio
        )
        trials.append(Trial(later.space, hardest))
        ratios.append(hardest.ratio)
        earlier, start = later, hardest
    return Path(variable, trials)


def _worth(ratios: list[float], seconds: float) -> float:
    """The seconds that one more size is worth, after these ratios, to a search that took `seconds`."""
    if len(ratios) == 1:
        return inf
    if len(ratios) == 2:  # three sizes are the fewest that show an order of growth
        return max(seconds, SECONDS)
    before, last = ratios[-2:]
    if last >= CLEARLY_BROKEN or last < FALLING * before:
        return 0
    # A narrow break takes so many seeds to confirm that a wider one, at the next size, is often cheaper.
    about_to_break = ratios[0] < before < last < NARROW and 2 * last - before > 1
    return max(seconds, SECONDS) if about_to_break else seconds / 4


def _list_by_arm(campaign: Campaign, winner: Candidate) -> str | None:
    """A parameter that the user has set to a list of K values, which fixes K."""
    keys = campaign.space.settings[winner.setting].keys
    return next((k for k, v in keys.items() if isinstance(v, list) and len(v) == keys["arms"]), None)
