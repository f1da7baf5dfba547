"""Says whether a small change to a counterexample undoes it, and whether it needs its delays."""

from typing import NamedTuple

from lagbandit.analysis.formatting import counted, number
from lagbandit.analysis.search.confirmed import Confirmed

NO_DELAY = "there is no delay"  # this change is not a small one


class Change(NamedTuple):
    """A changed game, and its confirming run."""

    words: str  # which can follow "If"
    game: Confirmed

    @property
    def undoes_it(self) -> bool:
        return self.game.verdict in ("holds", "unrefuted", "vacuous")

    @property
    def result(self) -> str:
        return (
            f"the ratio is {number(self.game.ratio)}"
            if self.game.ratio is not None and not self.game.lemma
            else (f"it has {self.game.measured}")
        )


def on_changes(changes: list[Change]) -> list[str]:
    """Returns a sentence on the small changes, and one on the game without delays if that was played."""
    small = [each for each in changes if each.words != NO_DELAY]
    undoing, surviving = [each for each in small if each.undoes_it], sum(each.game.broken for each in small)
    tried = counted(len(small), "small change")
    if not small:
        found = ["No small change was tried, since the game was given or no change to it is allowed."]
    elif undoing:
        first = min(undoing, key=lambda each: each.game.ratio or 0)
        found = [
            (
                f"The game is fragile: if {first.words}, {first.result}. It survives {surviving} of {tried}. "
                "One game is enough to refute a bound, though."
            )
        ]
    elif surviving == len(small):
        which = {1: "the one small change", 2: "both small changes"}.get(len(small), f"all {tried}")
        found = [f"The game is robust: it survives {which} that we tried."]
    else:
        found = [f"The game survives {surviving} of {tried}, and the others are too close to tell."]
    for each in changes:
        if each.words == NO_DELAY and each.undoes_it:
            found.append(f"It needs its delays: with none, {each.result}.")
        elif each.words == NO_DELAY and each.game.broken:
            found.append(f"It does not need its delays: with none, {each.result}.")
    return found
