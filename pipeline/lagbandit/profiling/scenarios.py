"""Chooses the losses that a profile plays: the user's own, conversions read from a log, or made-up ones."""

from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from lagbandit import validate
from lagbandit.analysis.profile.data_source import DataSource, RoundLength, possibly_best_arms
from lagbandit.cell import Problem
from lagbandit.config.axes import Axes
from lagbandit.config.request import Request
from lagbandit.errors import InputError
from lagbandit.profiling.tuning import Scenario
from lagbandit.worlds.draw import kind_of
from lagbandit.worlds.from_files import NEVER, DelayColumn
from lagbandit.worlds.game import Game
from lagbandit.worlds.play_log import PlayLog

SILENCES = ("failure", "lost")
MOST_SILENT = 0.5  # the share of silent rows above which their meaning must be stated
LIFTS = (2.0, 1.25, 4.0)  # how many times as often a made-up best arm converts as the others


@dataclass(frozen=True)
class RecordedData:
    """The plays and the delays that the user's files hold, if any."""

    plays: PlayLog | None
    delays: np.ndarray | None  # one for each row

    @classmethod
    def of(cls, problem: Problem, request: Request) -> "RecordedData":
        losses = request.payload.files.get(("losses", problem.losses.content))
        delays = request.payload.files.get(("delays", problem.delays.content))
        plays = losses if isinstance(losses, PlayLog) else None
        if plays and plays.sets_delays:
            return cls(plays, plays.rows["delay"])
        return cls(plays, delays.rows if isinstance(delays, DelayColumn) else None)

    @property
    def log_has_delays(self) -> bool:
        return self.plays is not None and self.plays.sets_delays

    @property
    def silent_share(self) -> float:
        """The share of the rows whose feedback never comes."""
        return 0.0 if self.delays is None else float(np.mean(self.delays >= NEVER))


def game_and_source(
    request: Request, problem: Problem, silence: str | None, scratch: Path
) -> tuple[Axes, DataSource]:
    """Returns the axes of the game to profile, and where its data came from.

    `silence` says what a row with no feedback means. The axes may name a new file in `scratch`.
    """
    axes, recorded = request.grids[0].axes, RecordedData.of(problem, request)
    parts = {"losses": problem.losses, "delays": problem.delays}
    files = {
        group: data
        for group, part in parts.items()
        if (data := request.payload.files.get((group, part.content)))
    }
    lengths = [RoundLength(*data.time_per_round) for data in files.values() if data.time_per_round]
    source = DataSource(
        losses=problem.losses.name,
        made_up="losses" not in files,
        conversions="conversions" in kind_of(problem, request.payload.files).traits,
        round_length=lengths[-1] if lengths else None,
        notes=tuple(
            f"In the {group}, {message}" for group, data in files.items() for message in data.messages
        ),
    )
    if plays := recorded.plays:
        kept = possibly_best_arms(plays.rows["arm"], plays.losses, request.settings.confidence)
        source = replace(
            source, arms=plays.arm_names, possibly_best=tuple(plays.arm_names[arm] for arm in kept)
        )

    mostly_silent = recorded.silent_share > MOST_SILENT
    if silence is None and source.conversions and (mostly_silent or (plays and plays.has_conversions)):
        silence = "failure"
    if silence is None:
        return axes, replace(source, unexplained_silence=recorded.silent_share if mostly_silent else None)
    if validate.choice("silence", silence, SILENCES) == "failure":
        path = scratch / "conversions.parquet"
        request.builder.sources.temporary.add(str(path))
        return _conversions(axes, source, problem, recorded, path)
    if source.conversions:
        raise InputError(
            f"With losses={source.losses} as given, silence is a failure. For lost feedback, choose other "
            "losses, or name a log's losses.outcome."
        )
    note = f"Rows with no feedback, {recorded.silent_share:.1%} of all, count as lost feedback."
    return axes, replace(source, notes=(*source.notes, note))


def _conversions(
    axes: Axes, source: DataSource, problem: Problem, recorded: RecordedData, path: Path
) -> tuple[Axes, DataSource]:
    """Returns the axes and source of a world of conversions, in which a row with no feedback is a failure.

    Its delays are drawn from those of the rows that converted, which are saved at `path`.
    """
    if recorded.delays is None or recorded.silent_share == 1:
        raise InputError("To count silence as failure, give a log or a file in which some feedback comes.")
    if "losses" in axes and recorded.plays is None and problem.losses.name != "conversions":
        raise InputError(
            f"If silence is a failure, the outcomes cannot be losses={source.losses}. Leave out `losses`, "
            "or give losses=conversions or losses=log."
        )
    converted = recorded.delays < NEVER
    notes = [f"Rows with no feedback, {recorded.silent_share:.1%} of all, count as failures."]
    game = _without(axes, "delays")
    if recorded.plays is not None:
        arms, rewards = recorded.plays.rows["arm"], 1 - recorded.plays.losses
        if recorded.log_has_delays:
            rewards, converted = rewards * converted, converted & (rewards > 0)
        rates = (np.bincount(arms, rewards) / np.bincount(arms)).tolist()
        game = _without(game, "losses") | {"losses": ["conversions"], "losses.rates": [rates]}
    elif "losses.rates" not in axes:
        rates = _rates_with_lift(1 - recorded.silent_share, problem.arms, LIFTS[0])
        game |= {"losses": ["conversions"], "losses.rates": [rates]}
        notes.append(
            f"The made-up arms convert at the log's rate on average, the best {LIFTS[0]:g} times as often "
            "as the others."
        )
    if not converted.any():
        raise InputError("No row with feedback has a reward, so there are no conversions.")
    if recorded.log_has_delays:
        notes.append(_note_on_pooling(arms[converted], recorded.delays[converted]))
    pl.DataFrame({"delay": recorded.delays[converted]}).write_parquet(buffer := BytesIO())
    path.write_bytes(buffer.getvalue())
    game |= {"delays": ["file"], "delays.path": [str(path)], "delays.extend": ["resample"]}
    game |= {"delays.block": [1], "horizon": [problem.horizon]}
    losses = "conversions" if source.made_up else source.losses
    return game, replace(source, losses=losses, conversions=True, notes=(*source.notes, *notes))


def _note_on_pooling(arms: np.ndarray, waits: np.ndarray) -> str:
    medians = [int(np.median(waits[arms == arm])) for arm in np.unique(arms)]
    return (
        "The arms' waits are pooled, since these learners take them to be alike. By arm, the median is "
        f"{min(medians):,} to {max(medians):,} rounds. A slow arm will look worse than it is, the more so in "
        "a short window."
    )


def scenarios(axes: Axes, source: DataSource, game: Game) -> list[Scenario]:
    """Returns the profile's own losses, followed by two other kinds if its own are made up."""
    size = {"arms": [game.arms], "horizon": [game.horizon], "instances": [1]}
    axes = _without(axes, "learner") | size
    own = Scenario(source.losses, axes)
    if not source.made_up or game.environment.sets_delays:
        return [own]
    if source.conversions and game.means is not None:
        rate = float(1 - game.means.mean())
        kinds = [
            Scenario(
                f"a best arm that converts {lift:g} times as often",
                axes | {"losses.rates": [_rates_with_lift(rate, game.arms, lift)]},
            )
            for lift in LIFTS[1:]
        ]
        return [own, *kinds]

    second = "[0.75,0.25]" if game.arms == 2 else "[0.75,0.25,0.75]"
    recipe = f"{max(1, game.horizon // 3)}*[0.25,0.75] + {game.horizon}*{second}"
    tables: dict[str, Axes] = {
        "noisy outcomes and close arms": {"losses": ["bernoulli"], "losses.gap": [0.1]},
        "a best arm that changes": {"losses": ["phases"], "losses.recipe": [recipe]},
        "one arm that is always far better": {"losses": ["gap"]},
    }
    kinds = [
        Scenario(words, _without(axes, "losses") | table)
        for words, table in tables.items()
        if table["losses"] != [source.losses]
    ]
    return [own, *kinds[:2]]


def _rates_with_lift(rate: float, arms: int, lift: float) -> list[float]:
    """Returns rates with the mean `rate`, of which the first is `lift` times the others, but at most 1."""
    others = rate * arms / (arms - 1 + lift)
    return [min(1.0, lift * others)] + [others] * (arms - 1)


def _without(axes: Axes, group: str) -> Axes:
    return {key: values for key, values in axes.items() if key.partition(".")[0] != group}
