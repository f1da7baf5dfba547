"""The models of losses and delays that a function or a class makes, whether it is built in or a plug-in."""

import inspect
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from math import log
from typing import Any

import numpy as np

from lagbandit.cell import Part, Problem, facts_of, parameters_of
from lagbandit.errors import InputError
from lagbandit.worlds import random_streams
from lagbandit.worlds.delay_generators import LAWS, law_of
from lagbandit.worlds.delay_laws import ArmLaws, Law
from lagbandit.worlds.environment import Environment, SharedTable
from lagbandit.worlds.game import Game
from lagbandit.worlds.in_flight import SAMPLE, InFlight, of_independent_delays
from lagbandit.worlds.loss_generators import PerArm
from lagbandit.worlds.models import DelayModel, LossModel, Model
from lagbandit.worlds.python_world import PythonWorld
from lagbandit.worlds.random_streams import Stream
from lagbandit.worlds.world import World

DELAY_FACTS = frozenset(["total_delay", "max_delay", "stability_span"])  # a table of losses may ask for them
PATTERN = 1 << 16  # how many rounds of a generator with no randomness are looked at, to estimate memory


class _Generated(Model):
    stream: Stream

    def __init__(self, part: Part) -> None:
        self.part, self.generator, self.arguments = part, part.load(), part.arguments
        self.is_random = "rng" in facts_of(self.generator)
        lists = (self.arguments.get(name) for name in _per_arm_parameters(self.generator))
        self.arms = next((len(each) for each in lists if isinstance(each, list) and len(each) > 1), None)

    def call(self, known: Problem | Game, rng: np.random.Generator) -> Any:
        """Calls the generator with the facts that it names. Only a `Game` knows the facts of the delays."""
        named = facts_of(self.generator)
        knowable = {"arms", "horizon", "rng", *(DELAY_FACTS if isinstance(known, Game) else ())}
        if unknowable := set(named) - knowable:
            raise InputError(
                f"The generator '{self.part.name}' cannot ask for {', '.join(sorted(unknowable))}."
            )
        facts = {name: rng if name == "rng" else getattr(known, name) for name in named}
        return self.generator(**facts, **self.part.arguments)  # each call has its own lists

    def rng(self, problem: Problem, *seed: int) -> np.random.Generator:
        return random_streams.generator(problem.seed, problem.instance, self.stream, *seed)

    def generate(self, problem: Problem, known: Problem | Game, *seed: int) -> Any:
        """A plug-in is first called twice with the same random numbers, and must give the same result."""

        def call() -> Any:
            return self.call(known, self.rng(problem, *seed))

        if not self.part.built_in and _first_bytes(call()) != _first_bytes(call()):
            option = f"{self.stream.name.lower()}={self.part.name}"
            raise InputError(f"{option} gave two different results. It may draw only from its `rng`.")
        return call()


class GeneratedTable(_Generated, LossModel):
    """A function that gives a table of losses, which every seed shares."""

    stream = Stream.LOSSES

    def __init__(self, part: Part) -> None:
        super().__init__(part)
        self.depends_on_delays = not DELAY_FACTS.isdisjoint(facts_of(self.generator))

    def environment(self, problem: Problem) -> Environment:
        return SharedTable(partial(self.generate, problem))


class EnvironmentClass(_Generated, LossModel):
    """A subclass of `Environment`, such as `Iid`, which brings its own compiled code."""

    stream = Stream.LOSSES

    def environment(self, problem: Problem) -> Environment:
        return self.call(problem, self.rng(problem))


class WorldClass(_Generated, LossModel):
    """A subclass of the public `World`, which writes its rounds in Python."""

    stream = Stream.LOSSES

    def __init__(self, part: Part) -> None:
        super().__init__(part)
        self.arms, self.sets_delays = getattr(self.generator, "arms", None), self.generator.sets_delays

    def environment(self, problem: Problem) -> Environment:
        def world_of(seed: int) -> World:
            return self.call(problem, self.rng(problem, seed))

        return PythonWorld(self.part.name, world_of, problem.arms, problem.horizon, self.is_random)


class GeneratedDelays(_Generated, DelayModel):
    """A function that gives the delays, or that is annotated to return `ArmLaws`."""

    stream = Stream.DELAYS

    def draw(self, problem: Problem, *seed: int) -> np.ndarray | ArmLaws:
        return self.generate(problem, problem, *seed)

    def law(self) -> Law | None:
        return (
            law_of(self.generator, **self.arguments)
            if self.part.built_in and self.generator in LAWS
            else None
        )

    def traits(self, problem: Problem) -> frozenset[str]:
        return self.call(problem, self.rng(problem)).traits if _gives_laws(self.generator) else frozenset()

    def in_flight(self, problem: Problem) -> InFlight:
        if self.part.built_in:
            return _sampled_in_flight(self.part, problem.arms, problem.horizon)
        guess = min(problem.horizon, SAMPLE) / 2  # a plug-in is not run for an estimate
        return InFlight(guess, guess)


def generated_losses(part: Part) -> LossModel:
    """Returns the model that suits what the option's `_target_` is."""
    target = part.load()
    if isinstance(target, type) and issubclass(target, World):
        return WorldClass(part)
    if isinstance(target, type) and issubclass(target, Environment):
        return EnvironmentClass(part)
    return GeneratedTable(part)


@lru_cache(256)
def _per_arm_parameters(generator: Callable[..., Any]) -> list[str]:
    return [name for name, each in parameters_of(generator).items() if each.annotation is PerArm]


@lru_cache(256)
def _gives_laws(generator: Callable[..., Any]) -> bool:
    return inspect.signature(generator).return_annotation is ArmLaws


@lru_cache(1024)
def _sampled_in_flight(part: Part, arms: int, horizon: int) -> InFlight:
    """Random delays have one law at any horizon. Others are taken to go on growing as they began."""
    model = GeneratedDelays(part)

    def sampled(rounds: int) -> InFlight:
        rng = np.random.default_rng(0)
        made = model.call(Problem(part, part, arms, rounds), rng)
        return of_independent_delays(
            made.longest_of(rng, rounds) if isinstance(made, ArmLaws) else made, horizon
        )

    if model.is_random or _gives_laws(model.generator):
        return sampled(min(horizon, SAMPLE))
    outstanding, arriving = sampled(min(horizon, PATTERN))
    if horizon > PATTERN and (shorter := sampled(PATTERN // 4).outstanding):
        outstanding *= (outstanding / shorter) ** log(horizon / PATTERN, 4)
    return InFlight(min(outstanding, horizon), arriving)


def _first_bytes(made: Any) -> bytes:
    first = np.asarray(next(made, ()) if isinstance(made, Iterator) else made)
    return b"" if first.dtype == object else first.flat[:100_000].tobytes()
