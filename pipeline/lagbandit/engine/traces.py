"""Turns the records of finished loops into traces, which have a row for each seed and checkpoint."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lagbandit.cell import base_of, facts_of
from lagbandit.engine import failures
from lagbandit.engine.audit import Audit
from lagbandit.engine.contract import Contract
from lagbandit.engine.feedback_models import model_of
from lagbandit.engine.loop import RECORDED, Loop
from lagbandit.engine.tuning import final_tuning

if TYPE_CHECKING:
    from lagbandit.engine.simulation import Simulation


class Played(NamedTuple):
    """The results of some seeds."""

    traces: dict[str, np.ndarray]  # columns with a row for each seed and checkpoint, ordered by seed
    restart_rounds: list[int]  # the rounds in which the last seed's learner restarted
    width: int  # at which the last seed was played
    single_run: bool  # whether every seed must make the same plays
    exact: bool  # whether every seed must have the same regret
    tuning: dict[str, float] | None = None  # at the end of the first seed's game, if it can change in play
    pulls: np.ndarray | None = None  # by seed and arm, if the run was audited
    most_outstanding: np.ndarray | None = None  # likewise, the most pulls ever outstanding


def read_loop(simulation: "Simulation", loop: Loop) -> Played:
    """Returns the results of a loop that has played the whole game."""
    seeds = loop.seeds
    traces = _traces(loop, seeds)
    if not (finite := np.isfinite(traces["regret"])).all():
        row = finite.argmin()
        raise failures.not_finite(simulation.name, traces["seed"][row], traces["t"][row])
    restart_rounds = loop.restart_rounds[loop.restart_rounds > 0].tolist()
    tuning = final_tuning(loop, 0) if simulation.may_retune else None
    played = Played(
        traces, restart_rounds, loop.records.width, *_determinism(simulation, loop, len(seeds)), tuning
    )
    if not isinstance(audit := loop.audit, Audit):
        return played
    pulls, most = (table.values[:, : len(seeds)].T for table in (audit.pulls, audit.most_outstanding))
    return played._replace(pulls=pulls, most_outstanding=most)


def join_groups(groups: list[Played]) -> Played:
    """Returns the results of consecutive groups of seeds as one."""
    if len(groups) == 1:
        return groups[0]
    traces = {name: np.concatenate([group.traces[name] for group in groups]) for name in groups[0].traces}
    joined = groups[-1]._replace(traces=traces, tuning=groups[0].tuning)
    if joined.pulls is None:
        return joined
    pulls, most = np.concatenate([group[-2:] for group in groups], axis=1)
    return joined._replace(pulls=pulls, most_outstanding=most)


def _traces(loop: Loop, seeds: range) -> dict[str, np.ndarray]:
    count, checkpoints, world = len(seeds), loop.checkpoints, loop.world
    by_seed = loop.records.values[:, :count].T.reshape(count, len(checkpoints), len(RECORDED))
    recorded = dict(zip(RECORDED, np.moveaxis(by_seed, 2, 0), strict=True))
    columns = {
        "seed": np.arange(seeds.start, seeds.stop, dtype=np.int32).repeat(len(checkpoints)),
        "t": np.tile(checkpoints, count),
        "regret": recorded["expected_loss"] - world.least_cost,
        "realised_regret": recorded["realised_loss"] - world.least_loss,
        "best_arm_probability": recorded["best_arm_probability"],
        "skipped": recorded["skipped"].astype(np.int64),
        "outstanding": loop.delays.outstanding()[:count],
        "restarts": recorded["restarts"].astype(np.int64),
        "max_growth": recorded["max_growth"],
    }
    return {name: column.ravel() for name, column in columns.items()}


def _determinism(simulation: "Simulation", loop: Loop, seeds: int) -> tuple[bool, bool]:
    """Returns `single_run` and `exact`. Seeds that only happen to agree show neither.

    A run that gave its arm probability 1 in every round is the only possible run, unless the learner or the
    world has random numbers. With full information, the probabilities do not depend on the arms drawn.
    """
    cls, game = simulation.cls, simulation.game
    if not game.shared or _is_random(cls):
        return False, False
    single_run = not loop.undrawn_weight.values[0, :seeds].any()
    return single_run, single_run or (model_of(cls).shows_every_loss and not game.traits)


def _is_random(cls: type) -> bool:
    """Returns whether the learner, or any base that it wraps, uses random numbers of its own."""
    base = base_of(cls)
    return "rng" in facts_of(cls) or Contract(cls).draws_for_base or bool(base and _is_random(base))
