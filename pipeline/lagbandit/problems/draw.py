"""From a problem's description to its game."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from lagbandit import streams
from lagbandit.cell import Part, Problem, facts_of
from lagbandit.errors import InputError
from lagbandit.problems.game import Game
from lagbandit.problems.replay import replay
from lagbandit.streams import Stream

Arrays = Mapping[str, np.ndarray]
_DELAY_FACTS = ("total_delay", "max_delay", "stability_span")


def draw(problem: Problem, arrays: Arrays, checkpoints: int = 1) -> Game:
    def make(group: str, known: Problem | Game) -> Any:
        part = getattr(problem, group)
        rng = partial(streams.generator, problem.seed, problem.instance, Stream[group.upper()])
        if part.content in arrays:
            settings = part.arguments
            blocks = replay(
                group, arrays[part.content], problem.horizon, rng(), settings["extend"], settings["block"]
            )
            return blocks if group == "losses" else np.concatenate(list(blocks))
        if not part.built_in and _start(generate(part, known, rng())) != _start(generate(part, known, rng())):
            raise InputError(
                f"{group}={part.name} gave two different results. It may draw only from its `rng`."
            )
        return generate(part, known, rng())

    return Game(problem.arms, problem.horizon, partial(make, "losses"), make("delays", problem), checkpoints)


def generate(part: Part, known: Problem | Game, rng: np.random.Generator) -> Any:
    """Delays are made from the problem alone, and losses may know the game's delays."""
    generator, knowable = (
        part.load(),
        {"arms", "horizon", "rng", *(_DELAY_FACTS if isinstance(known, Game) else ())},
    )
    if unknowable := set(facts_of(generator)) - knowable:
        raise InputError(f"The generator '{part.name}' cannot ask for {', '.join(sorted(unknowable))}.")
    facts = {name: rng if name == "rng" else getattr(known, name) for name in facts_of(generator)}
    return generator(**facts, **part.arguments)


def _start(made: Any) -> bytes:
    first = np.asarray(next(made, ()) if isinstance(made, Iterator) else made)
    return b"" if first.dtype == object else first.flat[:100_000].tobytes()
