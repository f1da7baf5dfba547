"""How every figure looks: a learner's colour, the style, and a chart of an exact width."""

import textwrap
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text

from lagbandit.analysis.labels import shortened

COLUMN, PAGE = 3.5, 7.0  # widths, in inches
DPI = 220
LETTERS = 18  # of running text, in an inch
INK, GREY = "#222222", "#777777"

# Mostly from Okabe and Ito's and Paul Tol's colour-blind safe schemes. No scheme has this many colours that
# all differ for every reader, so learners of one model get distant ones, and each line has its own marker.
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
    "dexp3": "#CC6677",
    "exp3_ix": "#B2182B",
    "dada_exp3_ix": "#33BBEE",
    "delayed_ucb": "#8C510A",
    "qpm_d": "#DDAA33",
    "thompson": "#4477AA",
    "elimination": "#EE6677",
    "opse": "#228833",
    "odaaf": "#762A83",
    "patient": "#009988",
    "conversion_ucb": "#EE7733",
    "conversion_klucb": "#364B9A",
    "exp4": "#AA3377",
    "histogram": "#5AAE61",
}
PALETTE = ["#EE3377", "#004488", "#997700", "#CC3311", "#225555", "#6699CC", "#663333", "#666633"]
MARKERS = "os^DvX>p"

_STYLE = {
    # Both ship with Matplotlib. STIX matches a paper's Times, and takes a quarter of DejaVu's time to embed.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    **dict.fromkeys(["pdf.fonttype", "ps.fonttype"], 42),  # TrueType: publishers refuse Type 3
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize", "figure.labelsize"], 9),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 8),
    **dict.fromkeys(["axes.linewidth", "grid.linewidth"], 0.6),
    **dict.fromkeys(["xtick.bottom", "ytick.left", "axes.spines.top", "axes.spines.right"], False),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
    **dict.fromkeys(["axes.grid", "axes.axisbelow"], True),
    "axes.edgecolor": "#999999",
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    "grid.color": "#E8E8E8",
    "legend.columnspacing": 1.0,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.25,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.8,
    "text.parse_math": False,  # a $ in a name is a dollar sign
}


def colour(learner: str) -> str:
    return _COLOURS.get(learner) or PALETTE[zlib.crc32(learner.encode()) % 5]


def shades(learners: Mapping[str, str]) -> dict[str, str]:
    """A colour for each line, given its learner: that learner's, from light to dark if it has several."""
    colours = {}
    for line, learner in learners.items():
        kin = [other for other, own in learners.items() if own == learner]
        depth = np.linspace(0.28, 0.76, len(kin))[kin.index(line)] if len(kin) > 1 else 0.5
        red, green, blue = (np.interp(depth, [0, 0.5, 1], [1, own, 0]) for own in to_rgb(colour(learner)))
        colours[line] = to_hex((red, green, blue))
    return colours


def wrapped(name: str, letters: float) -> str:
    """A name in lines of that many letters. One with a formula stays whole."""
    return shortened(name) if "$" in name else textwrap.fill(shortened(name), int(letters))


@contextmanager
def styled() -> Iterator[None]:
    """Decorates a function that draws. The user's own Matplotlib settings neither matter nor change."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page has the name in full
        yield


class StyledFigure(Figure):
    """Matplotlib chooses how to embed fonts when it saves, so the style must hold then too."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():
            super().savefig(*args, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, float]]:
        self.savefig(png := BytesIO(), format="png")
        return png.getvalue(), {"width": 120 * self.get_figwidth()}


@dataclass(frozen=True)
class RenderedFigure:
    name: str
    title: str
    caption: str
    inches: tuple[float, float]
    png: bytes
    pdf: bytes

    def files(self) -> list[tuple[str, bytes]]:
        return [(f"figures/{self.name}.png", self.png), (f"figures/{self.name}.pdf", self.pdf)]


class Chart:
    """Panels, with a title above and a legend below. `height` is about one panel's, and sizes are inches."""

    def __init__(self, height: float = 1.9, width: float = COLUMN, panels: int = 1, across: int = 1) -> None:
        down = -(-panels // across)
        self._layout = ConstrainedLayoutEngine()
        self.figure = StyledFigure((width, down * (height + 0.4)), DPI, layout=self._layout)
        self._canvas, self._keys = FigureCanvasAgg(self.figure), dict[str, Line2D]()
        grid = self.figure.add_gridspec(down, across)
        self.panels = [self.figure.add_subplot(grid[index]) for index in range(panels)]
        self.axes = self.panels[0]

    def below(self, height: float) -> Axes:
        """More axes, under the only panel and sharing its x axis."""
        above = self.figure.get_figheight()
        self.figure.set_figheight(above + height + 0.1)
        grid = self.figure.add_gridspec(2, 1, height_ratios=[above - 0.4, height])
        self.axes.set_subplotspec(grid[0])
        self.axes.tick_params(labelbottom=False)
        self.axes.xaxis.label.set_visible(False)
        return self.figure.add_subplot(grid[1], sharex=self.axes)

    def key(self, label: str, **style: Any) -> None:
        self._keys.setdefault(label, Line2D([], [], **style))

    def finish(self, title: str, method: str, maths: Sequence[str] = ()) -> Figure:
        """Makes room for the title, the legend and the `method`. `maths` are the labels to typeset."""
        width, inches = self.figure.get_figwidth(), self.figure.dpi_scale_trans
        note = textwrap.fill(method, int(23 * width))
        text = self.figure.text(0.04, 0.04, note, size=7, color="#555555", va="bottom", transform=inches)
        text.set_linespacing(1.05)
        named = [each for axes in self.panels for each in (axes.title, axes.xaxis.label, axes.yaxis.label)]
        _typeset([text, *named], maths)
        foot = text.get_window_extent(self._canvas.get_renderer()).y1 / DPI + 0.02
        if self._keys:
            foot += self._legend(foot, maths)
        heading = wrapped(title, (LETTERS - 1) * width)
        if title:
            _typeset([self.figure.suptitle(heading, x=0.04 / width, ha="left", size=9)], maths)
        height = self.figure.get_figheight() + foot + 0.16 * len(heading.splitlines())
        self.figure.set_figheight(height)
        self._layout.set(rect=(0, foot / height, 1, 1 - foot / height))
        return self.figure

    def picture(self, name: str, title: str, method: str, caption: str = "") -> RenderedFigure:
        """`method` goes into the figure, and names its interval and seeds. `caption` is for the page."""
        figure, png, pdf = self.finish(title, method), BytesIO(), BytesIO()
        self._layout.execute(figure)
        figure.set_layout_engine(None)  # both files take this layout
        for axes in figure.axes:  # its solver's last digits differ from run to run
            left, bottom, width, height = np.round(axes.get_position().bounds, 4)
            axes.set_position((left, bottom, width, height))
        self._canvas.print_png(png, metadata={"Software": None})
        Figure.savefig(figure, pdf, format="pdf", metadata={"CreationDate": None})
        inches = figure.get_figwidth(), figure.get_figheight()
        return RenderedFigure(name, title, caption, inches, png.getvalue(), pdf.getvalue())

    def _legend(self, bottom: float, maths: Sequence[str]) -> float:
        """Draws it in as many columns as fit, and returns its height."""
        width = self.figure.get_figwidth()
        labels = [wrapped(label, LETTERS * (width - 0.5)) for label in self._keys]
        for columns in range(min(len(labels), int(width / 0.7)), 0, -1):
            longest = (max(map(len, part)) for part in np.array_split(labels, columns))
            if columns > 1 and sum(0.3 + letters / 21 for letters in longest) > width:
                continue
            legend = self.figure.legend(self._keys.values(), labels, loc="lower center", ncols=columns)
            legend.set_bbox_to_anchor((width / 2, bottom - 0.06), self.figure.dpi_scale_trans)
            _typeset(legend.get_texts(), maths)
            box = legend.get_window_extent(self._canvas.get_renderer())
            if box.width <= width * DPI or columns == 1:
                break
            legend.remove()
        return box.height / DPI


def _typeset(texts: Sequence[Text], maths: Sequence[str]) -> None:
    for text in texts:
        text.set_parse_math(any(label in text.get_text() for label in maths))
