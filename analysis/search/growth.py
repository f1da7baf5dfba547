"""How regret / bound grows with T or with K, and what that says of the bound's order.

No finite run can guarantee an order of growth. So this compares estimates, with a margin of standard errors.
"""

from itertools import pairwise
from math import inf, log
from typing import NamedTuple

from lagbandit.analysis import formatting
from lagbandit.analysis.search.confirmed import LETTERS, Confirmed
from lagbandit.analysis.stats import warm_up

STANDARD_ERRORS = 3
LEAST_POWER = 0.2  # of the variable's logarithm. A ratio that grows more slowly may be nearing a constant.
MOST_POWER = 1.25  # of the logarithm. Faster growth is given as a power of the variable.


class Growth(NamedTuple):
    """The hardest games found as one of T and K grows."""

    variable: str  # "horizon" or "arms"
    games: list[Confirmed]  # the hardest at each size, from the size that was given
    obstacle: str = ""  # what kept the search from the next size, unless that was the cost

    @property
    def letter(self) -> str:
        return LETTERS[self.variable]

    @property
    def points(self) -> list[tuple[int, Confirmed]]:
        """The games that have a positive ratio, each with the variable's value."""
        return [(getattr(game, self.variable), game) for game in self.games if (game.ratio or 0) > 0]

    @property
    def warming_up(self) -> bool:
        """Whether the learner is only now leaving uniform play, so that T is too short to show its order."""
        games = [game for _, game in self.points[-2:] if game.uniform_regret]
        if self.variable != "horizon" or len(games) < 2:
            return False
        before, after = ((game.regret or 0) / (game.uniform_regret or 1) for game in games)
        return warm_up.NEAR_UNIFORM < after < (1 - warm_up.LEAVING) * min(before, 1)

    @property
    def law(self) -> str | None:
        """How the ratio grows, as in `T^0.50`. None unless it rose twice and is not levelling off."""
        last = self.points[-3:]
        rising = all(likely_range(a)[1] < likely_range(b)[0] for (_, a), (_, b) in pairwise(last))
        if len(last) < 3 or not rising or self.warming_up or self.games[0].lemma:
            return None
        _, (small, before), (large, after) = last
        rise, of_logarithm = log((after.ratio or 0) / (before.ratio or 0)), log(log(large) / log(small))
        if min(rise, _allowed_rise(before, after)) < LEAST_POWER * of_logarithm:
            return None
        if rise <= MOST_POWER * of_logarithm:
            return f"(ln {self.letter})^{rise / of_logarithm:.1f}, or a small power of {self.letter}"
        return f"{self.letter}^{rise / log(large / small):.2f}"

    def shows_wrong_order(self, is_order: bool) -> bool:
        """Returns whether the ratio keeps growing, for a bound that is an order or is confirmed to break."""
        return bool(self.law) and (is_order or any(game.broken for game in self.games))

    def sentence(self, is_order: bool) -> str:
        """Returns the ratio at each size, and what that shows of the bound's order."""
        letter, (given, *larger) = self.letter, self.games
        if not larger:
            return f"It was not followed to a larger {letter}. {self.obstacle}".strip()
        if given.lemma:
            return self._sentence_on_lemma()
        ratios = ", ".join(
            (
                f"{'none' if game.ratio is None else formatting.told_apart(game.ratio, 1.0)[0]} "
                f"at {letter} = {getattr(game, self.variable):,}"
            )
            for game in self.games
        )
        broken = any(game.broken for game in self.games)
        if self.shows_wrong_order(is_order):
            return (
                f"The order in {letter} is wrong: the ratio grows like {self.law} "
                f"({ratios}), so a larger constant will not do."
            )
        at = "" if given.broken or not broken else f"It breaks at a larger {letter}. "
        if self.warming_up and (is_order or broken):
            return (
                f"{at}These games are too short to judge the order in T, "
                "since regret is still over half that of "
                f"uniform play. The ratio is {ratios}. Try a larger horizon."
            )
        if broken:
            return f"{at}The order in {letter} is not shown to be wrong: the ratio is {ratios}."
        if suspect := next((game for game in larger if game.looks_broken), None):
            at = f"{letter} = {getattr(suspect, self.variable):,}"
            return f"It looks broken at {at}, which is not confirmed: the ratio is {ratios}."
        further = self.obstacle and f" It went no further. {self.obstacle}"
        reach = f"{letter} = {getattr(larger[-1], self.variable):,}"
        return f"It was followed to {reach}: the ratio is {ratios}.{further}"

    def _sentence_on_lemma(self) -> str:
        game = next((game for game in self.games if game.broken), self.games[-1])
        size = f"{self.letter} = {getattr(game, self.variable):,}"
        if game.broken:
            return f"It breaks at {size}, with {game.measured}."
        further = self.obstacle and f" It went no further. {self.obstacle}"
        return f"It was followed to {size}, where the closest game has {game.measured}.{further}"


def _allowed_rise(before: Confirmed, after: Confirmed) -> float:
    """Returns the log of the factor by which theorem / bound grows, which limits the ratio's lasting growth.

    It is infinite where the learner has no theorem on these games, or does not meet it.
    """
    if not (before.theorem and after.theorem and before.theorem > 0) or (after.regret or 0) > after.theorem:
        return inf
    return log(after.theorem / before.theorem * (before.bound or 1) / (after.bound or 1))


def likely_range(game: Confirmed) -> tuple[float, float]:
    """Returns the ratio, less and plus `STANDARD_ERRORS` standard errors."""
    ratio = game.ratio or 0
    margin = STANDARD_ERRORS * (game.regret_se or 0) / (game.bound or 1)
    return ratio - margin, ratio + margin
