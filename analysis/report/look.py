"""How every figure looks: a learner's colour, the style, and one chart at the size of a paper's column."""

import textwrap
import warnings
import zlib
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from lagbandit.analysis import words

COLUMN, PAGE = 3.5, 7.0  # widths, in inches
DPI = 220
INK, GREY = "#222222", "#777777"

# From Okabe and Ito's and Paul Tol's colour-blind safe schemes. No scheme has this many colours that all
# differ for every reader, so each line in a figure also has a marker of its own.
_COLOURS = {
    "skipper": "#0072B2",
    "skipper_doubling": "#009E73",
    "delayed_exp3": "#D55E00",
    "exp3": "#CC79A7",
    "fixed_delay_exp3": "#E69F00",
    "exp3_second_order": "#882255",
    "anonymous": "#56B4E9",
    "uniform": "#8C8C8C",
    "dada_exp3": "#332288",
    "dada_exp3_skipping": "#8F7FD6",
    "zimmert_seldin": "#117733",
    "zimmert_seldin_skipping": "#44AA99",
    "bold": "#999933",
    "delayed_hedge": "#AA4499",
    "delayed_ucb": "#8C510A",
    "dexp3": "#CC6677",
}
_PLUG_INS = ["#EE3377", "#004488", "#997700", "#CC3311", "#225555"]
MARKERS = "os^DvX>p"

_STYLE = {
    **sns.axes_style("whitegrid", {"grid.color": "#E8E8E8", "axes.edgecolor": "#999999"}),
    **dict.fromkeys(["font.size", "axes.labelsize"], 7.5),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 7),
    **dict.fromkeys(["axes.linewidth", "grid.linewidth"], 0.6),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right"], False),
    "font.family": "DejaVu Sans",  # ships with Matplotlib
    "lines.linewidth": 1.3,
    "lines.markersize": 3.8,
    "text.parse_math": False,  # a $ in a name is a dollar sign
}


def colour(learner: str) -> str:
    return _COLOURS.get(learner) or _PLUG_INS[zlib.crc32(learner.encode()) % len(_PLUG_INS)]


def shades(learners: Mapping[str, str]) -> dict[str, str]:
    """A colour for each line, given its learner: that learner's, from light to dark if it has several."""
    colours = {}
    for line, learner in learners.items():
        kin = [other for other, own in learners.items() if own == learner]
        depth = np.linspace(0.28, 0.76, len(kin))[kin.index(line)]
        blend = sns.blend_palette(["white", colour(learner), "black"], as_cmap=True)
        colours[line] = to_hex(blend(depth)) if len(kin) > 1 else colour(learner)
    return colours


@contextmanager
def styled() -> Iterator[None]:
    """Decorates a function that draws. The user's own Matplotlib settings neither matter nor change."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the caption has the name in full
        yield


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    inches: tuple[float, float]
    png: bytes
    pdf: bytes

    @property
    def source(self) -> str:
        return "data:image/png;base64," + b64encode(self.png).decode()

    def files(self) -> list[tuple[str, bytes]]:
        return [(f"figures/{self.name}.png", self.png), (f"figures/{self.name}.pdf", self.pdf)]


class Chart:
    """Axes with a title above and a legend below. Sizes are in inches, and `left` is room for tick labels."""

    def __init__(self, height: float = 1.9, left: float = 0.5, width: float = COLUMN) -> None:
        self.figure = Figure((width, height), DPI)
        self._canvas = FigureCanvasAgg(self.figure)
        self._width, self._height, self._left, self._bottom = width, height, left, 0.0
        self._keys: dict[str, Line2D] = {}
        self.axes = self._add(height)

    def below(self, height: float) -> Axes:
        """More axes, under the first and sharing its x axis."""
        self._bottom -= height + 0.12
        self.axes.tick_params(labelbottom=False)
        return self._add(height, sharex=self.axes)

    def key(self, label: str, **style: Any) -> None:
        self._keys.setdefault(words.line(label, 60), Line2D([], [], **style))

    def picture(self, name: str, title: str, method: str, caption: str = "") -> Picture:
        """`method` goes into the figure, and names its interval and seeds. `caption` is for the page."""
        note = textwrap.fill(method, int(20 * self._width))
        heading = textwrap.fill(words.line(title, 200), int(16 * self._width))
        top = self._height + 0.08
        self.figure.text(*self._at(0.04, top), note, size=6.3, color="#666666", va="bottom")
        self.figure.text(*self._at(0.04, top + 0.14 + 0.105 * note.count("\n")), heading, size=8, va="bottom")
        box = self.figure.get_tightbbox(self._canvas.get_renderer())
        if self._keys:
            box = Bbox.union([box, self._legend(box.y0)])
        box = Bbox([[min(0, box.x0), box.y0 - 0.04], [max(self._width, box.x1), box.y1 + 0.05]])
        self.figure.savefig(png := BytesIO(), format="png", bbox_inches=box, metadata={"Software": None})
        for text in self.figure.findobj(Text):
            # As outlines: publishers refuse Type 3 fonts, and embedding any other takes longer than drawing.
            text.set_path_effects([patheffects.Normal()])
        self.figure.savefig(pdf := BytesIO(), format="pdf", bbox_inches=box, metadata={"CreationDate": None})
        return Picture(name, title, caption, (box.width, box.height), png.getvalue(), pdf.getvalue())

    def _legend(self, top: float) -> Bbox:
        legend = self.figure.legend(
            self._keys.values(),
            self._keys,
            loc="upper left",
            bbox_to_anchor=self._at(0, top),
            ncols=max(1, int(self._width / (0.35 + 0.05 * max(map(len, self._keys))))),
            frameon=False,
            borderaxespad=0.2,
            columnspacing=1.0,
            handletextpad=0.5,
            labelspacing=0.3,
        )
        pixels = legend.get_window_extent(self._canvas.get_renderer())
        return pixels.transformed(self.figure.dpi_scale_trans.inverted())

    def _at(self, x: float, y: float) -> tuple[float, float]:
        return x / self._width, y / self._height

    def _add(self, height: float, **options: Any) -> Axes:
        size = self._at(self._width - self._left - 0.15, height)
        return self.figure.add_axes((*self._at(self._left, self._bottom), *size), **options)
