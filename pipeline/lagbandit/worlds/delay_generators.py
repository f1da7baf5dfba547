"""Delay generators. Each returns T delays, which the game then clips to T - t, or a law for each arm."""

from collections.abc import Callable, Sequence
from math import inf, log, sqrt
from typing import Any

import numpy as np

from lagbandit import validate
from lagbandit.cell import parameters_of
from lagbandit.errors import InputError
from lagbandit.worlds.delay_laws import LONGEST, ArmLaws, Fixed, Geometric, Law, Mixture, Pareto, Uniform
from lagbandit.worlds.loss_generators import PerArm
from lagbandit.worlds.search_ranges import ROUNDS, SearchRange, searched

FIXED_DELAY_PER_ARM = ROUNDS._replace(per_arm=True)


def none(horizon: int) -> np.ndarray:
    """Feedback comes in the round in which the arm is played."""
    return fixed(horizon, 0)


@searched(d=ROUNDS)
def fixed(horizon: int, d: int = 100) -> np.ndarray:
    """Every round's feedback comes d rounds late."""
    return np.broadcast_to(_whole("d", d), horizon)


@searched(d=ROUNDS)
def uniform(horizon: int, rng: np.random.Generator, d: int = 100) -> np.ndarray:
    """Random delays, uniform on 0 to 2d, so the mean is d."""
    return law_of(uniform, d).draw(rng, horizon)


@searched(d=ROUNDS)
def geometric(horizon: int, rng: np.random.Generator, d: float = 100) -> np.ndarray:
    """Random delays, geometric on 0, 1, 2, ... with mean d."""
    return law_of(geometric, d).draw(rng, horizon)


@searched(d=ROUNDS, shape=SearchRange(0.3, 3.0, log=True))
def pareto(horizon: int, rng: np.random.Generator, d: float = 100, shape: float = 1.2) -> np.ndarray:
    """Random delays with a heavy tail (Pareto II). The median is d. A smaller shape is a heavier tail."""
    return law_of(pareto, d, shape).draw(rng, horizon)


@searched(alpha=SearchRange(0.1, 3.0, log=True))
def power(horizon: int, rng: np.random.Generator, alpha: float = 0.5) -> np.ndarray:
    """Random delays with a heavy tail: a delay is at least x with probability x^-alpha, for x = 1, 2, ..."""
    return law_of(power, alpha).draw(rng, horizon)


@searched(d=ROUNDS, size=ROUNDS, probability=SearchRange(lambda horizon: 1 / horizon, 1.0, log=True))
def spikes(
    horizon: int, rng: np.random.Generator, d: int = 0, size: int = 10_000, probability: float = 0.001
) -> np.ndarray:
    """Rare long delays: a round waits `size` rounds with `probability`, and otherwise d rounds."""
    return law_of(spikes, d, size, probability).draw(rng, horizon)


@searched(delivered=SearchRange(0.05, 1.0), d=ROUNDS)
def lossy(horizon: int, rng: np.random.Generator, delivered: float = 0.5, d: int = 0) -> np.ndarray:
    """Feedback comes after d rounds with probability `delivered`, and otherwise never."""
    return law_of(lossy, delivered, d).draw(rng, horizon)


def at_end(horizon: int) -> np.ndarray:
    """All feedback comes in the last round, so D is of order T^2."""
    return fixed(horizon, LONGEST)


def separation(arms: int, horizon: int) -> np.ndarray:
    """The paper's example: the first sqrt(KT / ln K) rounds wait until the end, and the others not at all."""
    delays = np.zeros(horizon, np.int32)
    delays[: int(np.ceil(sqrt(arms * horizon / log(arms)))) - 1] = horizon
    return delays


def arya_yang(horizon: int, rng: np.random.Generator, case: int = 1) -> np.ndarray:
    """The five cases of Arya and Yang (2020), from 0, no delay, to 4, in which most feedback is lost."""
    case, t = validate.count("delays.case", case, 0, 4), np.arange(1, horizon + 1)
    if case == 0:
        return none(horizon)
    if case == 3:
        return np.where(rng.random(horizon) < 0.7, np.ceil(np.abs(rng.normal(0, 1500, horizon))), 0)
    lost = np.zeros(horizon, bool)
    if case == 2:
        lost = t % 5 == 0
    elif case == 4:
        quarter = 4 * (t - 1) // horizon
        lost = t % (10 + 5 * quarter) != 0
    return np.where(lost, inf, rng.geometric(0.3, horizon) - 1)


@searched(laws=FIXED_DELAY_PER_ARM)
def by_arm(arms: int, laws: PerArm = ()) -> ArmLaws:
    """The delay depends on the arm played. `laws` has a distribution for each, such as [0,geometric:200]."""
    parsed = _parsed("laws", laws or [100] + [0] * (arms - 1), arms)
    return ArmLaws(parsed, parsed)


@searched(low=FIXED_DELAY_PER_ARM, high=FIXED_DELAY_PER_ARM)
def by_loss(arms: int, low: PerArm = (100,), high: PerArm = (0,)) -> ArmLaws:
    """The delay depends on the loss. It is from `low` for a loss below 1/2, and otherwise from `high`."""
    return ArmLaws(_parsed("low", low, arms), _parsed("high", high, arms))


def _whole(name: str, value: int) -> int:
    return validate.count(f"delays.{name}", value, limit=LONGEST)


def _pareto_law(d: float, shape: float) -> Law:
    shape = validate.number("delays.shape", shape, 0.1, 1000)
    return Pareto(validate.number("delays.d", d, high=LONGEST) / (2 ** (1 / shape) - 1), shape)


def _spikes_law(d: int, size: int, probability: float) -> Law:
    probability = validate.number("delays.probability", probability, 0, 1)
    return Mixture(Fixed(_whole("d", d)), Fixed(_whole("size", size)), probability)


# The generators whose delays are independent draws from one law.
LAWS: dict[Callable[..., Any], Callable[..., Law]] = {
    none: lambda: Fixed(0),
    fixed: lambda d: Fixed(_whole("d", d)),
    uniform: lambda d: Uniform(_whole("d", d)),
    geometric: lambda d: Geometric(validate.number("delays.d", d, high=LONGEST)),
    pareto: _pareto_law,
    power: lambda alpha: Pareto(1.0, validate.number("delays.alpha", alpha, 0.1, 1000), least=1),
    spikes: _spikes_law,
    lossy: lambda delivered, d: Mixture(
        Fixed(inf), Fixed(_whole("d", d)), validate.number("delays.delivered", delivered, 0, 1)
    ),
}


def law_of(generator: Callable[..., Any], *values: float, **named: float) -> Law:
    """The law of one of `LAWS`, given its first parameters or any by name."""
    defaults = _defaults(generator)
    return LAWS[generator](**defaults | dict(zip(defaults, values, strict=False)) | named)


def _defaults(generator: Callable[..., Any]) -> dict[str, float]:
    return {name: each.default for name, each in parameters_of(generator).items()}


def _parsed(key: str, given: Sequence[int | str] | int | str, arms: int) -> tuple[Law, ...]:
    written = list(given) if isinstance(given, list | tuple) else [given]
    if len(written) not in (1, arms):
        raise InputError(f"delays.{key} has {len(written)} laws, but there are {arms} arms.")
    return tuple(_law(key, str(each)) for each in written) * (arms // len(written))


def _law(key: str, written: str) -> Law:
    """A number is a fixed delay. Otherwise a generator's name comes first, and its parameters in order."""
    generators = {generator.__name__: generator for generator in LAWS}
    name, *parts = written.split(":") if written[:1].isalpha() else ("fixed", written)
    generator = generators[validate.choice(f"law in delays.{key}", name.lower(), generators)]
    names = list(_defaults(generator))
    try:
        if len(parts) > len(names):
            raise ValueError("too many numbers")
        return law_of(generator, *map(float, parts))
    except ValueError as error:
        form = ":".join([generator.__name__, *names])
        raise InputError(f"delays.{key} has '{written}', which should read {form} ({error}).") from None
