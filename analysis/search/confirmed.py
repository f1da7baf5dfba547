"""One game of a search, as measured on seeds that the search never used."""

from typing import NamedTuple

from lagbandit.analysis import formatting
from lagbandit.analysis.lemmas import statement

LETTERS = {"arms": "K", "horizon": "T"}


class Confirmed(NamedTuple):
    """One game, and its confirming run. A run that failed has no numbers, and `reason` is its error."""

    role: str  # what the game is to the reader, such as "the hardest game"
    arms: int
    horizon: int
    seeds: int
    description: str
    command: str  # that replays it, or "" if it played a Python object
    verdict: str = ""
    reason: str = ""
    regret: float | None = None  # the mean, or for a bound with a probability that quantile of the runs
    regret_se: float | None = None  # the standard error of the mean
    probability: float | None = None
    bound: float | None = None
    theorem: float | None = None  # the learner's own bound on this game, whatever the search's is
    uniform_regret: float | None = None  # the expected regret of uniform play on this game
    ratio: float | None = None  # None where the bound is not positive
    ratio_low: float | None = None
    ratio_high: float | None = None
    exact: bool = False  # nothing in the run is random, as with a deterministic learner on a table
    seconds_needed: float | None = None  # of one core, for the seeds that would settle an open verdict
    # Against a lemma, `regret` is the side that should be smaller and `bound` the other, in this round.
    lemma: str | None = None
    round: int | None = None
    seed: int | None = None  # of the run, unless the lemma is on the mean
    learner: str = ""

    @property
    def broken(self) -> bool:
        return self.verdict == "violated"

    @property
    def outcome(self) -> str:
        return self.verdict.replace("_", " ")

    @property
    def looks_broken(self) -> bool:
        """Whether the runs are above the bound, but are too few to confirm that."""
        return self.verdict == "inconclusive" and (self.regret or 0) > (self.bound or 0)

    @property
    def has_bad_value(self) -> bool:
        """Whether a lemma could not be judged, as when a run left the range that the lemma gives."""
        return bool(self.lemma) and self.verdict == "inconclusive" and self.regret is None

    @property
    def least_ratio(self) -> float:
        """The lower confidence limit of the ratio, or the ratio itself if the run is exact."""
        return (self.ratio if self.exact else self.ratio_low) or 0.0

    @property
    def size(self) -> str:
        return size_in_words(self.arms, self.horizon)

    @property
    def heading(self) -> str:
        role = self.role.partition(" at ")[0]  # the rest is in the size
        return f"{role[0].upper()}{role[1:]}, at {self.size}"

    @property
    def measured(self) -> str:
        """The regret, the bound and their ratio, as part of a sentence."""
        if self.lemma:
            return self._of_lemma(self.lemma)
        regret = (
            f"a {formatting.percent(self.probability)} quantile of regret of"
            if self.probability
            else "regret"
        )
        sizes = f"{regret} {formatting.number(self.regret)} against {formatting.number(self.bound)}"
        ratio = formatting.estimate(
            self.ratio, *((None, None) if self.exact else (self.ratio_low, self.ratio_high))
        )
        return f"{sizes}, a ratio of {ratio}" if ratio else sizes

    def _of_lemma(self, formula: str) -> str:
        if self.regret is None or self.bound is None:
            return "no value"
        lemma, (small, large) = statement.read(formula), formatting.told_apart(self.regret, self.bound)
        run = "" if self.seed is None else f" of seed {self.seed}"
        sides = f"{lemma.small} = {small} against {large}"
        if lemma.moving == "large":
            sides = f"{lemma.large} = {large} against {small}"
        return f"{sides} in round {self.round:,}{run}"

    @property
    def sample(self) -> str:
        """The seeds that the numbers rest on, as part of a sentence."""
        if self.seed is not None and not self.exact:
            return f"among {formatting.counted(self.seeds, 'seed')}"
        return "the same for every seed" if self.exact else f"on {self.seeds:,} fresh seeds"

    @property
    def reached(self) -> str:
        """The ratio as text."""
        return "no ratio" if self.ratio is None else f"{self.ratio:.2f}"


def size_in_words(arms: int, horizon: int) -> str:
    return f"K = {arms:,} and T = {horizon:,}"
