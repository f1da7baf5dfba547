"""How long outcomes take to come: in rounds, and in clock time if a log has it."""

from dataclasses import dataclass

import numpy as np

from lagbandit.analysis.formatting import counted
from lagbandit.logs.times import Times
from lagbandit.logs.waits import Waits

SHOWN_SHARES = (0.5, 0.9, 0.99)
NEGLIGIBLE = 0.005  # the share of outcomes that may come after a log's end without being mentioned


@dataclass(frozen=True)
class Waiting:
    """The waits of the outcomes that come. Rounds are never turned into time at an average rate."""

    delays: np.ndarray  # in rounds
    times: Times | None = None
    clock_waits: np.ndarray | None = None  # of the same outcomes in rising order, if the log has their times
    waits: Waits | None = None  # the distribution of those, corrected for the end of the log
    slowest: tuple[str, Waits] | None = None  # in a log of plays, the slowest arm and its waits
    within_game: bool = False  # whether `delays` omits the outcomes that come after the game has ended

    def rounds_for(self, share: float) -> int:
        """Returns the fewest rounds within which this share of the outcomes comes."""
        return int(np.quantile(self.delays, share, method="inverted_cdf"))

    def time_of(self, rounds: int) -> float | None:
        """Returns the clock time within which as many outcomes come as do within these rounds."""
        if self.times is None:
            return None
        if self.clock_waits is not None and (count := np.sum(self.delays <= rounds)):
            return float(self.clock_waits[count - 1])
        actions = self.times.actions
        if rounds >= len(actions):
            return rounds * self.times.round_length
        return float(np.median(actions[rounds:] - actions[: len(actions) - rounds]))

    def in_words(self, rounds: int) -> str:
        """Returns a wait, such as `2 hours (about 24 rounds)`."""
        time = self.time_of(rounds)
        if self.times is None or time is None:
            return counted(rounds, "round")
        if self.waits:
            return f"{self.times.in_words(time)} (about {counted(rounds, 'round')})"
        return f"{counted(rounds, 'round')} (usually {self.times.in_words(time)})"

    def arrival_in_words(self, rounds: int, noun: str) -> str:
        """Returns some sentences on the share of the outcomes that come within this wait."""
        time = self.time_of(rounds)
        if self.waits is None or self.times is None or time is None:
            share = float(np.mean(self.delays <= rounds))
            return f"Of the {noun}s that {self._come}, {_percent(share)} come within {self.in_words(rounds)}."
        share = self.waits.share_within(time)
        text = f"Of the {noun}s that {self._come}, {_percent(share)} come within {self.in_words(rounds)}."
        if self.slowest and (own := self.slowest[1].share_within(time)) < share - 0.01:
            text += f" For '{self.slowest[0]}', the slowest arm, {_percent(own)} do."
        return text

    @property
    def quantiles_in_words(self) -> str:
        """The median wait and two longer ones, as far as the log can show them."""
        parts = {}  # by the wait, so that of several shares with one wait only the largest is given
        for share in SHOWN_SHARES:
            rounds = self.rounds_for(share)
            if self.waits is None or self.times is None:
                parts[self.in_words(rounds)] = f"{share:.0%} within {self.in_words(rounds)}"
            elif (time := self.waits.known_quantile(share)) is not None:
                wait = self.times.in_words(time)
                parts[wait] = f"{share:.0%} within {wait} (about {counted(rounds, 'round')})"
            else:
                follow_up = self.times.in_words(self.waits.follow_up)
                parts[""] = f"the {share:.0%} point may lie beyond the log, which sees {follow_up}"
                break
        return ", ".join(parts.values()) + (
            ", of those that come before the game ends" if self.within_game else ""
        )

    @property
    def _come(self) -> str:
        if self.waits and self.times and self.waits.beyond > NEGLIGIBLE * self.waits.total:
            return f"come in the first {self.times.in_words(self.waits.follow_up)}, which the log can see"
        return "come before the game ends" if self.within_game else "come"


def _percent(share: float) -> str:
    """Returns a share in whole percents. Only the whole is 100%."""
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"
