"""From a problem's description to its game."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from lagbandit.cell import Part, Problem, facts_of
from lagbandit.errors import InputError
from lagbandit.worlds import streams
from lagbandit.worlds.delays import LAWS, law_of
from lagbandit.worlds.environment import Environment, SharedTable
from lagbandit.worlds.game import Game
from lagbandit.worlds.laws import ArmLaws
from lagbandit.worlds.python_world import PythonWorld
from lagbandit.worlds.replay import replay
from lagbandit.worlds.stochastic import Resampled
from lagbandit.worlds.streams import Stream
from lagbandit.worlds.world import World

Arrays = Mapping[str, np.ndarray]
DELAY_FACTS = frozenset(["total_delay", "max_delay", "stability_span"])  # a table of losses may ask for them


def draw(problem: Problem, arrays: Arrays, checkpoints: int | Sequence[int] = 1) -> Game:
    return game_in(setting_of(problem, arrays), problem, arrays, checkpoints)


def game_in(setting: Environment, problem: Problem, arrays: Arrays, checkpoints: int | Sequence[int]) -> Game:
    """The problem's setting, with its delays."""
    part = problem.delays
    game = partial(Game, problem.arms, problem.horizon, setting, checkpoints=checkpoints)
    if isinstance(setting, PythonWorld) and setting.sets_delays:
        return game(setting.survey.longest)

    own = setting.own_draws and is_random(part, arrays)
    if isinstance(setting, Resampled) and setting.sets_delays:
        delays = setting.laws()
    else:
        delays = _made(problem, arrays, "delays", problem, *([0] if own else []))
    if isinstance(delays, ArmLaws):
        return game(delays.longest_of(_rng(problem, "delays"), problem.horizon), laws=delays)

    has_law = part.built_in and part.content not in arrays and part.load() in LAWS
    return game(
        delays,
        laws=[law_of(part.load(), **part.arguments)] * problem.arms if has_law else None,
        own_delays=partial(_made, problem, arrays, "delays", problem) if own else None,
    )


def setting_of(problem: Problem, arrays: Arrays) -> Environment:
    part = problem.losses
    if part.content in arrays:
        if arrays[part.content].dtype.names:
            return Resampled(arrays[part.content])
    elif _is_kind(part, World):
        return PythonWorld(
            part.name,
            lambda seed: generate(part, problem, _rng(problem, "losses", seed)),
            problem.arms,
            problem.horizon,
            is_random(part, arrays),
        )
    elif _is_kind(part, Environment):
        return generate(part, problem, _rng(problem, "losses"))
    return SharedTable(partial(_made, problem, arrays, "losses"))


def sketch(problem: Problem, arrays: Arrays) -> Game:
    """A game of one round with the problem's traits, except those of a plug-in's delays. It is quick."""
    setting, part = setting_of(problem, arrays), problem.delays
    if part.content in arrays:
        return Game(problem.arms, 1, setting, arrays[part.content][:1])
    laws = generate(part, problem, _rng(problem, "delays")) if gives_laws(part) else None
    if isinstance(setting, Resampled) and setting.sets_delays:
        laws = setting.laws()
    return Game(problem.arms, 1, setting, [0], laws=laws)


def is_random(part: Part, arrays: Arrays) -> bool:
    if part.content in arrays:
        return part.arguments.get("extend") == "resample"
    return "rng" in facts_of(part.load())


def gives_laws(part: Part) -> bool:
    return part.built_in and part.target.endswith(("delays.by_arm", "delays.by_loss"))


def plays_one_seed(problem: Problem, arrays: Arrays) -> bool:
    """What `Game.one_seed` will say, as far as can be told without drawing anything."""
    losses, delays = problem.losses, problem.delays
    if gives_laws(delays) or (delays.content in arrays and arrays[delays.content].ndim == 2):
        return True
    if losses.content in arrays:
        return arrays[losses.content].dtype.names is not None
    if _is_kind(losses, Environment):
        return losses.load().one_seed or (losses.load().own_draws and is_random(delays, arrays))
    return _is_kind(losses, World)


def generate(part: Part, known: Problem | Game, rng: np.random.Generator) -> Any:
    """Delays are made from the problem alone, and a table of losses may know the game's delays."""
    generator = part.load()
    knowable = {"arms", "horizon", "rng", *(DELAY_FACTS if isinstance(known, Game) else ())}
    if unknowable := set(facts_of(generator)) - knowable:
        raise InputError(f"The generator '{part.name}' cannot ask for {', '.join(sorted(unknowable))}.")
    facts = {name: rng if name == "rng" else getattr(known, name) for name in facts_of(generator)}
    return generator(**facts, **part.arguments)


def _made(problem: Problem, arrays: Arrays, group: str, known: Problem | Game, *seed: int) -> Any:
    """A table of losses, or delays: those of the instance, or a seed's own."""
    part, rng = getattr(problem, group), partial(_rng, problem, group, *seed)
    if part.content in arrays:
        settings = part.arguments
        blocks = replay(
            group, arrays[part.content], problem.horizon, rng(), settings["extend"], settings["block"]
        )
        return blocks if group == "losses" else np.concatenate(list(blocks))
    if not part.built_in and _start(generate(part, known, rng())) != _start(generate(part, known, rng())):
        raise InputError(f"{group}={part.name} gave two different results. It may draw only from its `rng`.")
    return generate(part, known, rng())


def _rng(problem: Problem, group: str, *seed: int) -> np.random.Generator:
    return streams.generator(problem.seed, problem.instance, Stream[group.upper()], *seed)


def _is_kind(part: Part, base: type) -> bool:
    return isinstance(target := part.load(), type) and issubclass(target, base)


def _start(made: Any) -> bytes:
    first = np.asarray(next(made, ()) if isinstance(made, Iterator) else made)
    return b"" if first.dtype == object else first.flat[:100_000].tobytes()
