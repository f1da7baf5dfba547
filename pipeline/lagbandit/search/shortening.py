"""Follows a counterexample to shorter horizons, tuning it again at each."""

from lagbandit.search.campaign import Campaign
from lagbandit.search.climbing import climb, screen
from lagbandit.search.objective import Arena, best
from lagbandit.search.shrinking import shrink
from lagbandit.search.space import Candidate

BROKEN = 1.03  # a ratio that is likely to be confirmed
BISECTIONS = 2
KEPT = 0.9  # of the ratio's excess over 1, as a game shrinks


def shortened(arena: Arena, start: Candidate, horizon: int, seeds: int) -> list[Candidate]:
    """The start at another horizon, after a short climb and some shrinking."""
    resized = best(screen(arena, list(arena.space.resized(start, horizon)), seeds))
    if resized.ratio == float("-inf"):
        return [resized]
    spared = arena.left // 3
    arena.left -= spared
    (climbed,) = climb(arena, resized, seeds, 0.5, False, horizon % 2**31)
    arena.left += spared
    return shrink(arena, climbed, 4 * seeds, KEPT, 1) if spared else [climbed]


def downwards(campaign: Campaign, start: Candidate, games: int) -> list[Candidate]:
    """Ever shorter games that break the bound: T is halved until that fails, and then bisected."""
    arms, _ = campaign.space.size(start)
    found, failed, bisections = [start], 2 * arms - 1, 0
    while bisections < BISECTIONS:
        longest = found[-1].horizon
        halving = failed < longest // 2
        horizon = longest // 2 if halving else (failed + longest) // 2
        bisections += not halving
        if horizon <= failed:
            break
        (shorter,) = campaign.ask([(games, shortened, (found[-1], horizon, campaign.pace.seeds))])
        if shorter.ratio >= BROKEN:
            found.append(shorter)
        else:
            failed = horizon
    return found[1:]
