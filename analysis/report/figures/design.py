"""The options of a figure. A study's are checked before it runs, so this file imports no Matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """The options of `Results.plot`. docs/figures.md explains each field."""

    x: str = "t"
    y: str = "regret"
    lines: str | Sequence[str] = "learner"
    panels: str | Sequence[str] = ()
    bounds: Sequence[str] = ()
    colours: Mapping[str | type, str] | str | None = None
    palette: str | None = None
    font: str | None = None
    xscale: str = "auto"
    yscale: str = "auto"
    sharey: bool = False
    width: float | str | None = None
    height: float | None = None
    across: int | None = None
