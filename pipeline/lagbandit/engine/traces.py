"""Turns the records of finished loops into traces, which have a row for each seed and checkpoint."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lagbandit.cell import RECORD, facts_of, layers_of
from lagbandit.engine import failures
from lagbandit.engine.contract import Contract
from lagbandit.engine.feedback_models import model_of
from lagbandit.engine.loop import RECORDED, Loop
from lagbandit.engine.tuning import final_tuning
from lagbandit.errors import InputError

if TYPE_CHECKING:
    from lagbandit.engine.simulation import Simulation

COUNTS = ("skipped", "outstanding", "restarts")  # the columns of whole numbers


class Played(NamedTuple):
    """The results of some seeds."""

    traces: dict[str, np.ndarray]  # columns with a row for each seed and checkpoint, ordered by seed
    restart_rounds: list[int]  # the rounds in which the last seed's learner restarted
    width: int  # at which the first seed was played
    single_run: bool  # whether every seed must make the same plays
    exact: bool  # whether every seed must have the same regret
    tuning: dict[str, float] | None = None  # at the end of the first seed's game, if it can change in play


def read_loop(simulation: "Simulation", loop: Loop) -> Played:
    """Returns the results of a loop that has played the whole game. Its traces are by seed and checkpoint."""
    seeds, traces = loop.seeds, _traces(loop)
    if not (finite := np.isfinite(traces["regret"])).all():
        lane, checkpoint = np.argwhere(~finite)[0]
        raise failures.not_finite(simulation.name, seeds[lane], loop.checkpoints[checkpoint])
    restart_rounds = loop.restart_rounds[loop.restart_rounds > 0].tolist() if loop.restarts else []
    tuning = final_tuning(loop, 0) if simulation.may_retune else None
    return Played(traces, restart_rounds, loop.records.width, *_determinism(simulation, loop), tuning)


def join_groups(groups: list[Played], seeds: range, checkpoints: np.ndarray) -> Played:
    """Returns the results of consecutive groups of seeds as one, with their traces as columns."""
    traces = {
        "seed": np.arange(seeds.start, seeds.stop, dtype=np.int32).repeat(len(checkpoints)),
        "t": checkpoints[None].repeat(len(seeds), axis=0).ravel(),
    }
    if odd := {name for group in groups for name in group.traces.keys() ^ groups[0].traces.keys()}:
        raise InputError(f"record() must return the same names in every run, but {min(odd)} comes and goes.")
    for name in groups[0].traces:
        parts, kind = [group.traces[name] for group in groups], np.int64 if name in COUNTS else np.float64
        traces[name] = np.concatenate(parts, axis=None, dtype=kind, casting="unsafe")
    return groups[-1]._replace(traces=traces, width=groups[0].width, tuning=groups[0].tuning)


def _traces(loop: Loop) -> dict[str, np.ndarray]:
    count, records = len(loop.seeds), loop.records.values.T
    recorded = {name: records[:count, row :: len(RECORDED)] for row, name in enumerate(RECORDED)}
    return {
        "regret": recorded["expected_loss"] - loop.world.least_cost,
        "realised_regret": recorded["realised_loss"] - loop.world.least_loss,
        "best_arm_probability": recorded["best_arm_probability"],
        "skipped": recorded["skipped"],
        "outstanding": loop.delays.outstanding()[:count],
        "restarts": recorded["restarts"],
        "max_growth": recorded["max_growth"],
        **{RECORD + name: values for name, values in loop.recorder.by_name(count).items()},
    }


def _determinism(simulation: "Simulation", loop: Loop) -> tuple[bool, bool]:
    """Returns `single_run` and `exact`. Seeds that only happen to agree show neither.

    A run that gave its arm probability 1 in every round is the only possible run, unless the learner or the
    world has random numbers. With full information, the probabilities do not depend on the arms drawn.
    """
    cls, game = simulation.cls, simulation.game
    single_run = not loop.undrawn_weight.values[0, : len(loop.seeds)].any()
    exact = single_run or (model_of(cls).shows_every_loss and not game.traits)
    return (single_run, exact) if exact and game.shared and not _is_random(cls) else (False, False)


def _is_random(cls: type) -> bool:
    """Returns whether the learner, or any base that it wraps, uses random numbers of its own."""
    return any("rng" in facts_of(each) or Contract(each).draws_for_base for each in layers_of(cls))
