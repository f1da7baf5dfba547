"""From a problem, which names its losses and delays, to the game that is played."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import cast

from cachetools import LRUCache, cached

from lagbandit.cell import Part, Problem
from lagbandit.worlds import random_streams
from lagbandit.worlds.delay_laws import ArmLaws
from lagbandit.worlds.environment import Environment, SharedTable, check_switches
from lagbandit.worlds.from_files import FileData
from lagbandit.worlds.game import Game
from lagbandit.worlds.generated import GeneratedDelays, generated_losses
from lagbandit.worlds.in_flight import InFlight
from lagbandit.worlds.kind import WorldKind
from lagbandit.worlds.models import DelayModel, LossModel
from lagbandit.worlds.random_streams import Stream

Files = Mapping[tuple[str, str], FileData]  # by group and `Part.content`

# A sweep asks for each cell's models several times. A plug-in's are not kept, as it may be imported afresh.
_built_in_losses, _built_in_delays = lru_cache(4096)(generated_losses), lru_cache(4096)(GeneratedDelays)


def loss_model(part: Part, files: Files) -> LossModel:
    if data := files.get(("losses", part.content)):
        return cast(LossModel, data.with_parameters(part.arguments))
    return _built_in_losses(part) if part.built_in else generated_losses(part)


def delay_model(part: Part, files: Files) -> DelayModel:
    if data := files.get(("delays", part.content)):
        return cast(DelayModel, data.with_parameters(part.arguments))
    return _built_in_delays(part) if part.built_in else GeneratedDelays(part)


def draw(problem: Problem, files: Files, checkpoints: int | Sequence[int] = 1) -> Game:
    return game_in(loss_model(problem.losses, files).environment(problem), problem, files, checkpoints)


def game_in(
    environment: Environment, problem: Problem, files: Files, checkpoints: int | Sequence[int]
) -> Game:
    """Returns the game of the problem's environment and its delays, which are drawn here."""
    game = partial(
        Game, problem.arms, problem.horizon, environment, checkpoints=checkpoints, switches=problem.switches
    )
    model = delay_model(problem.delays, files)
    own = environment.own_draws and model.is_random  # then the game starts with the delays of seed 0
    if environment.sets_delays:
        delays, law = environment.delays(), None
    else:
        delays, law = model.draw(problem, 0) if own else model.draw(problem), model.law()
    rng = partial(random_streams.generator, problem.seed, problem.instance, Stream.DELAYS)
    if isinstance(delays, ArmLaws):
        return game(delays.longest_of(rng(), problem.horizon), laws=delays)
    laws = None if law is None else [law] * problem.arms
    if not own:
        return game(delays, laws=laws)
    return game(delays, laws=laws, own_delays=partial(model.draw, problem), own_rng=rng if law else None)


def is_table(problem: Problem, files: Files) -> bool:
    """Returns whether the problem's losses are one table that all seeds share."""
    return isinstance(loss_model(problem.losses, files).environment(problem), SharedTable)


def in_flight_of(problem: Problem, files: Files) -> InFlight:
    """Estimates the feedback that is outstanding at once, without drawing the game."""
    from_losses = loss_model(problem.losses, files).in_flight(problem)
    return from_losses or delay_model(problem.delays, files).in_flight(problem)


def _kind_key(problem: Problem, files: Files) -> Hashable:
    """A plug-in's code is part of the key, since it may be imported afresh and read other inputs."""
    code = [part.load() for part in (problem.losses, problem.delays) if not part.built_in]
    return problem.losses, problem.delays, problem.arms, problem.horizon, problem.switches, *code


@cached(LRUCache(4096), key=_kind_key)
def kind_of(problem: Problem, files: Files) -> WorldKind:
    """Returns what `Game.kind` will be, without drawing the game. A plug-in's delays are not looked at."""
    problem = replace(problem, seed=0, instance=0)
    environment = loss_model(problem.losses, files).environment(problem)
    check_switches(environment, problem.arms, problem.horizon, problem.switches)
    delays = delay_model(problem.delays, files)
    own_delays = environment.own_draws and delays.is_random
    return WorldKind.of(
        environment, problem.arms, delays.traits(problem), own_delays, delays.law() is not None
    )
