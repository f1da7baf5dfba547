"""The options of a figure. A study's are checked before it runs, so this file imports no Matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lagbandit import validate

MAX_PANELS = 36  # in one figure
SCALES = {"auto": None, "linear": False, "log": True}  # whether an axis is logarithmic


@dataclass(frozen=True)
class Design:
    """The options of `Results.plot`. docs/reference/figures.md explains each field."""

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

    def __post_init__(self) -> None:
        for scale in (self.xscale, self.yscale):
            validate.choice("scale", scale, SCALES)
        if isinstance(self.width, str):
            validate.choice("width", self.width, ["column", "page"])
        elif self.width:
            validate.number("width", self.width, 1.5, 50)
        if self.height:
            validate.number("height", self.height, 0.4, 20)
        if self.across:
            validate.count("across", self.across, 1, MAX_PANELS)
