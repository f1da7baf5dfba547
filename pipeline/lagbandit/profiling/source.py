"""Decides what a profile can play: the user's own losses, conversions from a log of times, or nothing yet."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from lagbandit import validate
from lagbandit.analysis.profile.data_source import DataSource, Obstacle
from lagbandit.analysis.profile.log_findings import LogFindings
from lagbandit.cell import Problem
from lagbandit.config.axes import Axes
from lagbandit.config.request import Request
from lagbandit.errors import InputError
from lagbandit.logs.comparison import Comparison
from lagbandit.logs.doubts import LEAST_ROWS, MOST_TO_COME
from lagbandit.logs.notes import untested_assumptions
from lagbandit.profiling.recorded import RecordedData
from lagbandit.profiling.scenarios import LIFTS, rates_with_lift, without
from lagbandit.worlds.draw import kind_of

SILENCES = ("failure", "lost")
MOST_SILENT = 0.5  # the share of silent rows above which their meaning must be stated

_NO_DELAYS = Obstacle(
    "How long do the outcomes take to come? No learner can be recommended without an answer.",
    {
        "With times": "If the log has the time of each action and of its feedback, name their columns with "
        "losses.action and losses.feedback. For a log of times in another file, give delays=log.",
        "Without": "State the delays in rounds, one round for each action: delays.d=50 for a fixed delay, "
        "delays=geometric delays.d=50 for a mean, or delays=none if outcomes come at once.",
    },
    is_question=True,
)
_SILENCE_QUESTION = "Is that silence a failure, or lost feedback?"
_SILENCE_ANSWERS = {
    "A failure": "If only successes are ever reported, as with purchases or clicks, add --silence=failure "
    '(in Python, silence="failure"). That gives a window, and compares the learners made for conversions.',
    "Lost": "If those rows had outcomes, good or bad, that never reached you, add --silence=lost.",
}


def axes_and_source(
    request: Request, problem: Problem, recorded: RecordedData, silence: str | None, scratch: Path
) -> tuple[Axes, DataSource]:
    """Returns the axes of the game to profile, and where its data came from.

    `silence` says what a row with no feedback means. The axes may name a new file in `scratch`.
    """
    axes, source = request.grids[0].axes, _source(request, problem, recorded)
    if silence is not None:
        validate.choice("silence", silence, SILENCES)
    if source.log and recorded.plays_have_delays:
        _check_silence(silence, source.log)
        return axes, source
    if source.obstacle:
        return axes, source

    mostly_silent = recorded.silent_share > MOST_SILENT
    if silence == "failure" or (silence is None and source.conversions and mostly_silent):
        path = scratch / "conversions.parquet"
        request.builder.sources.temporary.add(str(path))
        return _conversions(axes, source, problem, recorded, path)
    if silence is None:
        question = f"{recorded.silent_share:.1%} of the rows have no feedback. {_SILENCE_QUESTION}"
        return axes, replace(
            source, obstacle=Obstacle(question, _SILENCE_ANSWERS, True) if mostly_silent else None
        )
    if source.conversions:
        raise InputError(
            f"With losses={source.losses}, silence is a failure. For lost feedback, choose other losses."
        )
    note = f"Rows with no feedback, {recorded.silent_share:.1%} of all, count as lost feedback."
    return axes, replace(source, notes=(*source.notes, note))


def _source(request: Request, problem: Problem, recorded: RecordedData) -> DataSource:
    """Returns the source of the data as the user gave them."""
    axes, plays, log = request.grids[0].axes, recorded.plays, None
    if plays and plays.evidence:
        log = LogFindings(Comparison(plays.evidence, request.settings.confidence), plays.doubts)
    has_delays = recorded.plays_have_delays or any(key.partition(".")[0] == "delays" for key in axes)
    obstacle = _NO_DELAYS if "losses" in recorded.files and not has_delays else None
    if log and log.doubts:
        obstacle = _obstacle_of(log, obstacle)
    traits = frozenset() if plays else kind_of(problem, request.payload.files).traits
    return DataSource(
        losses=problem.losses.name,
        made_up="losses" not in recorded.files,
        conversions=plays.has_conversions if plays else "conversions" in traits,
        log=log,
        notes=tuple(
            f"In the {group}, {text}" for group, data in recorded.files.items() for text in data.messages
        ),
        assumed=tuple(_assumptions(axes, problem, recorded, has_delays or "delays_by_arm" in traits)),
        obstacle=obstacle,
    )


def _obstacle_of(log: LogFindings, also: Obstacle | None) -> Obstacle:
    """Returns the obstacle that a log's doubts make. `also` is another one that stands behind them."""
    first, *others = log.doubts
    ways_on = {"What would help": first.remedy}
    if others:
        ways_on["Also"] = " ".join(
            f"{each.cause[0].upper()}{each.cause[1:]}. {each.remedy}" for each in others
        )
    if also:
        ways_on["Then"] = " ".join([also.headline, *also.ways_on.values()])
    if first.question:
        return Obstacle(f"{first.question} No learner can be recommended without an answer.", ways_on, True)
    because = "yet" if first.cause in log.verdict else f"yet: {first.cause}"
    return Obstacle(f"No learner can be recommended from this log {because}.", ways_on, False)


def _assumptions(axes: Axes, problem: Problem, recorded: RecordedData, has_delays: bool) -> list[str]:
    """Returns a sentence for each thing that a default or a rule fills in."""
    assumed = []
    if arms_are_assumed(axes, recorded):
        assumed.append(f"There are {problem.arms} arms; give arms= if not.")
    if "losses" not in recorded.files and recorded.delays is not None:
        assumed.append("The waits do not depend on the arm or on its outcome.")
    if "losses" not in recorded.files and not has_delays:
        assumed.append(
            f"Every outcome comes {problem.delays.arguments['d']} rounds late; give delays= if not."
        )
    return assumed + (untested_assumptions(recorded.evidence) if recorded.evidence else [])


def arms_are_assumed(axes: Axes, recorded: RecordedData) -> bool:
    """Returns whether K is the default, since no key, list or file has set it."""
    has_list = any(isinstance(value, list) for values in axes.values() for value in values)
    return "arms" not in axes and not has_list and all(data.arms is None for data in recorded.files.values())


def _check_silence(silence: str | None, log: LogFindings) -> None:
    """Refuses an answer that contradicts a log of plays, which itself shows what silence means."""
    outcome = log.outcome
    if silence == "lost" and outcome.is_event:
        raise InputError(
            "In this log only events have feedback, so a silent row is one with no event. Leave out "
            "--silence, or give a losses.outcome that is reported for all rows."
        )
    if silence == "failure" and outcome.is_event and not outcome.is_reward:
        raise InputError(
            "In this log only failures have feedback, so silence is a success. Leave out --silence."
        )
    if silence == "failure" and not outcome.is_event:
        raise InputError(
            f"In this log, failures in '{outcome.name}' have feedback too. Leave out --silence. To count a "
            "missing outcome as a failure, set losses.unknown."
        )


def _conversions(
    axes: Axes, source: DataSource, problem: Problem, recorded: RecordedData, path: Path
) -> tuple[Axes, DataSource]:
    """Returns the axes and source of a world of conversions, in which a row with no feedback is a failure.

    Its delays are drawn from those of the rows that converted, which are saved at `path`.
    """
    if recorded.delays is None or recorded.silent_share == 1:
        raise InputError("To count silence as failure, give a log or a file in which some feedback comes.")
    if "losses" in axes and source.log is None and problem.losses.name != "conversions":
        raise InputError(
            f"If silence is a failure, the outcomes cannot be losses={source.losses}. Leave out `losses`, "
            "or give losses=conversions or losses=log."
        )
    source = replace(source, losses="conversions" if source.made_up else source.losses, conversions=True)
    if obstacle := _too_young(recorded):
        return axes, replace(source, obstacle=obstacle)

    converted = recorded.delays[recorded.is_settled].astype(np.int64)
    rate = len(converted) / int(recorded.is_old_enough.sum())
    note = (
        f"Rows with no feedback count as failures. They are {1 - rate:.1%} of those old enough to have any."
    )
    game, assumed = without(axes, "delays"), source.assumed
    if source.log:
        game = without(game, "losses") | {"losses": ["conversions"], "losses.rates": [_rates_of(source.log)]}
        assumed += ("The waits do not depend on the arm.",)
    elif "losses.rates" not in axes:
        game |= {"losses": ["conversions"], "losses.rates": [rates_with_lift(rate, problem.arms, LIFTS[0])]}
        assumed += (
            f"The arms convert at the log's rate on average, the best {LIFTS[0]:g} times as often as "
            "the others.",
        )
    pl.DataFrame({"delay": converted}).write_parquet(buffer := BytesIO())
    path.write_bytes(buffer.getvalue())
    game |= {"delays": ["file"], "delays.path": [str(path)], "delays.extend": ["resample"]}
    game |= {"delays.block": [1], "horizon": [problem.horizon]}
    return game, replace(source, notes=(*source.notes, note), assumed=assumed)


def _too_young(recorded: RecordedData) -> Obstacle | None:
    """Returns an obstacle if a log of times has seen too few of its conversions to give their waits."""
    waits, times = recorded.waits, recorded.times
    if waits is None or times is None:
        return None
    may_be_judged = len(times.actions) >= LEAST_ROWS and waits.beyond > MOST_TO_COME * waits.total
    if not may_be_judged and recorded.is_settled.any():
        return None
    headline = (
        "No learner can be recommended from this log yet: it is too young, as conversions are still coming "
        f"after {times.in_words(waits.follow_up)}, which is as far as it sees."
    )
    remedy = "Export it again later. If no more can come, set delays.complete=true."
    return Obstacle(headline, {"What would help": remedy}, is_question=False)


def _rates_of(log: LogFindings) -> list[float]:
    """Returns each arm's mean reward in a log of plays that has no delays of its own."""
    if log.changes:
        raise InputError(
            "The arms of this log change, so they have no one conversion rate. Give the times of its "
            "conversions with losses.action and losses.feedback, in place of `delays`."
        )
    return (1 - log.outcome.as_losses(log.comparison.means.mean)).tolist()
