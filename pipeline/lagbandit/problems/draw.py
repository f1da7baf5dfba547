"""From a problem's description to its game."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lagbandit import streams
from lagbandit.cell import Part, Problem, facts_of
from lagbandit.errors import InputError
from lagbandit.problems.game import Game
from lagbandit.problems.replay import replay
from lagbandit.streams import Stream

Arrays = Mapping[str, np.ndarray]


def draw(problem: Problem, arrays: Arrays, checkpoints: int = 1) -> Game:
    def losses(game: Game) -> Any:
        rng = streams.generator(problem.seed, problem.instance, Stream.LOSSES)
        if problem.losses.content in arrays:
            return _replay("losses", problem.losses, problem, arrays, rng)
        return generate(problem.losses, game, rng, ("total_delay", "max_delay", "stability_span"))

    rng = streams.generator(problem.seed, problem.instance, Stream.DELAYS)
    if problem.delays.content in arrays:
        delays = np.concatenate([*_replay("delays", problem.delays, problem, arrays, rng)])
    else:
        delays = generate(problem.delays, problem, rng)
    return Game(problem.arms, problem.horizon, losses, delays, checkpoints)


def _replay(group: str, part: Part, problem: Problem, arrays: Arrays, rng: np.random.Generator) -> Any:
    arguments = part.arguments
    return replay(group, arrays[part.content], problem.horizon, rng, arguments["extend"], arguments["block"])


def generate(part: Part, known: Problem | Game, rng: np.random.Generator, also: tuple[str, ...] = ()) -> Any:
    generator = part.load()
    if unknowable := set(facts_of(generator)) - {"arms", "horizon", "rng", *also}:
        raise InputError(f"The generator '{part.name}' cannot ask for {', '.join(sorted(unknowable))}.")
    facts = {name: rng if name == "rng" else getattr(known, name) for name in facts_of(generator)}
    return generator(**facts, **part.arguments)
