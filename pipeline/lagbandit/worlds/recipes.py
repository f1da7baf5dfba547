"""Losses and delays written as a recipe of phases, such as `26*(256*[0,1] + 256*[1,0]) + 3072*[0,1]`.

A phase is a number of rounds times what each of them holds. A cycle is a phase, or some phases in brackets
that are repeated. The recipe starts again if it ends before the horizon.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lagbandit import limits, validate
from lagbandit.errors import InputError
from lagbandit.worlds.loss_generators import Blocks, spans

LENGTH = 2_000_000  # of a recipe, in characters

_PHASE = r"(?:\d{1,15}\*)?\[[^\[\]]*\]"
_CYCLE = re.compile(rf"(?:(\d{{1,15}})\*\(({_PHASE}(?:\+{_PHASE})*)\)|({_PHASE}))(?:\+(?!$)|$)")


class RecipePhase(NamedTuple):
    """Some rounds with the same losses, or the same rule for their delays."""

    rounds: int
    content: str  # what stands in its square brackets


class RecipeCycle(NamedTuple):
    """Phases that are repeated together."""

    repeats: int
    phases: tuple[RecipePhase, ...]


def losses(arms: int, horizon: int, recipe: str = "512*[0,1] + 512*[1,0]") -> Blocks:
    """Phases of constant losses, from a `recipe`: 512*[0,1] is 512 rounds in which the arms lose 0 and 1."""
    cycles = parse("losses.recipe", str(recipe))
    rows = {phase.content: _row(phase.content, arms) for cycle in cycles for phase in cycle.phases}
    numbers = {content: number for number, content in enumerate(rows)}
    table = np.array(list(rows.values()))
    which = np.array([numbers[phase.content] for cycle in cycles for phase in cycle.phases])
    return (table.take(which[places], axis=0) for places in _places(cycles, spans(arms, horizon), horizon))


def delays(horizon: int, recipe: str = "[batch 100]") -> np.ndarray:
    """Phases from a `recipe`: [64] is a delay of 64, and [batch 64] releases feedback every 64 rounds."""
    cycles = parse("delays.recipe", str(recipe))
    sizes, batched = np.array([_delay(phase.content) for cycle in cycles for phase in cycle.phases]).T
    waits = np.empty(horizon, np.int32)
    for rows, places in zip(spans(1, horizon), _places(cycles, spans(1, horizon), horizon), strict=True):
        block = sizes[places]
        held = np.flatnonzero(batched[places])
        block[held] = -(rows.start + held + 1) % block[held]
        waits[rows.start : rows.stop] = block
    return waits


@lru_cache(8)
def parse(key: str, recipe: str) -> tuple[RecipeCycle, ...]:
    """Reads a recipe. `key` names it in an error."""
    limits.refuse_above(LENGTH, len(recipe), f"The length of {key}")
    text = re.sub(r" ?([*+()\[\],]) ?", r"\1", " ".join(recipe.split()))
    cycles, start = list[RecipeCycle](), 0
    while start < len(text) or not cycles:
        if not (cycle := _CYCLE.match(text, start)):
            raise InputError(
                f"Cannot read {key} from '{text[start:]:.40}' on. Write phases such as 256*[...], joined "
                "by +, and repeat some as in 26*(256*[...] + 256*[...])."
            )
        phases = re.findall(r"(?:(\d+)\*)?\[(.*?)\]", cycle[2] or cycle[3])
        counts = [validate.count(f"A count in {key}", int(n or 1), 1, limits.HORIZON) for n, _ in phases]
        repeats = validate.count(f"A count in {key}", int(cycle[1] or 1), 1, limits.HORIZON)
        cycles.append(
            RecipeCycle(repeats, tuple(map(RecipePhase, counts, (content for _, content in phases))))
        )
        start = cycle.end()
    return tuple(cycles)


def written(cycles: Sequence[RecipeCycle]) -> str:
    """Returns the recipe as text, with equal neighbours joined."""
    tidy: list[RecipeCycle] = []
    for repeats, phases in cycles:
        if len(joined := _joined(phases)) == 1:
            repeats, joined = 1, (RecipePhase(repeats * joined[0].rounds, joined[0].content),)
        if repeats == 1 and tidy and tidy[-1].repeats == 1:
            joined = _joined(tidy.pop().phases + joined)
        tidy.append(RecipeCycle(repeats, joined))
    texts = []
    for repeats, phases in tidy:
        text = " + ".join(f"[{content}]" if n == 1 else f"{n}*[{content}]" for n, content in phases)
        texts.append(text if repeats == 1 else f"{repeats}*({text})")
    return " + ".join(texts)


def _joined(phases: Sequence[RecipePhase]) -> tuple[RecipePhase, ...]:
    joined: list[RecipePhase] = []
    for rounds, content in phases:
        if joined and joined[-1].content == content:
            rounds += joined.pop().rounds
        joined.append(RecipePhase(rounds, content))
    return tuple(joined)


def _places(cycles: Sequence[RecipeCycle], blocks: Iterator[range], horizon: int) -> Iterator[np.ndarray]:
    """For each block of rounds, the number of each round's phase, counting all cycles' phases in order."""
    runs, first, rounds = [], 0, 0
    for repeats, phases in cycles:
        lengths = np.minimum([phase.rounds for phase in phases], horizon)
        period = int(lengths.sum())
        if rounds < horizon:
            repeats = min(repeats, -(-(horizon - rounds) // period))
            once = np.repeat(np.arange(first, first + len(phases), dtype=np.int32), _cut(lengths, horizon))
            runs.append(np.tile(once, repeats))
            rounds += repeats * period
        first += len(phases)
    places = np.resize(np.concatenate(runs), horizon)
    return (places[rows.start : rows.stop] for rows in blocks)


def _cut(lengths: np.ndarray, horizon: int) -> np.ndarray:
    return np.diff(np.minimum(np.cumsum(lengths), horizon), prepend=0)


def _row(content: str, arms: int) -> list[float]:
    row = [_number("losses.recipe", text, 1) for text in content.split(",")]
    if len(row) > arms:
        raise InputError(f"losses.recipe has [{content:.40}], which is {len(row)} losses for {arms} arms.")
    return row + row[-1:] * (arms - len(row))


def _delay(content: str) -> tuple[int, bool]:
    size = content.removeprefix("batch")
    batched = size != content
    number = _number("delays.recipe", size, limits.HORIZON)
    return validate.count("A number in delays.recipe", number, low=int(batched)), batched


def _number(key: str, text: str, most: float) -> float:
    try:
        number = float(text)
    except ValueError:
        raise InputError(f"'{text:.40}' in {key} is not a number.") from None
    return validate.number(f"A number in {key}", number, 0, most)
