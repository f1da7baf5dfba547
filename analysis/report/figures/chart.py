"""Lays out a figure of an exact width: its panels, a title above them, and a legend and a note below."""

import logging
import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from lagbandit.analysis.report.figures import fonts, style
from lagbandit.analysis.report.figures.style import DPI, LETTERS_PER_INCH
from lagbandit.store import named_files


class StyledFigure(Figure):
    """A figure that is saved under our theme, because Matplotlib chooses how to embed fonts as it saves."""

    def savefig(self, fname: Any, **options: Any) -> None:
        """Saves as Matplotlib does, except that a file is replaced in one step."""
        if not isinstance(fname, str | PathLike):
            with style.styled():
                return super().savefig(fname, **options)
        path = Path(fname)
        if not options.get("format") and not path.suffix:
            path = path.with_suffix(".png")
        self.savefig(drawn := BytesIO(), **options | {"format": options.get("format") or path.suffix[1:]})
        named_files.replace(path, drawn.getvalue())

    def _repr_png_(self) -> tuple[bytes, dict[str, float]]:
        self.savefig(png := BytesIO(), format="png")
        return png.getvalue(), {"width": 120 * self.get_figwidth()}


@dataclass(frozen=True)
class RenderedFigure:
    """A finished figure as PNG and PDF, with the title and the caption that a page shows."""

    name: str
    title: str
    caption: str
    inches: tuple[float, float]
    png: bytes
    pdf: bytes
    words: str  # all of its text, from which a page finds the terms to explain

    def files(self) -> list[tuple[str, bytes]]:
        """Returns the path of each file in the results folder, and its content."""
        return [(f"figures/{self.name}.png", self.png), (f"figures/{self.name}.pdf", self.pdf)]


class Chart:
    """A figure while it is being drawn. Sizes are in inches, and `height` is about one panel's.

    `axes` is the first of its `panels`. `legend` maps each label to the artist that is shown beside it.
    """

    def __init__(
        self, height: float = 1.9, width: float = style.COLUMN, panels: int = 1, across: int = 1
    ) -> None:
        down = math.ceil(panels / across)
        self.figure = StyledFigure((width, down * (height + 0.4)), DPI)
        self._canvas, self._layout = FigureCanvasAgg(self.figure), ConstrainedLayoutEngine()
        grid = self.figure.add_gridspec(down, across)
        self.panels = [self.figure.add_subplot(grid[index]) for index in range(panels)]
        self.axes = self.panels[0]
        self.legend: dict[str, Artist] = {}

    def add_axes_below(self, height: float) -> Axes:
        """Adds axes under the only panel. The two share an x axis."""
        above = self.figure.get_figheight()
        self.figure.set_figheight(above + height + 0.1)
        grid = self.figure.add_gridspec(2, 1, height_ratios=[above - 0.4, height])
        self.axes.set_subplotspec(grid[0])
        self.axes.tick_params(labelbottom=False)
        self.axes.xaxis.label.set_visible(False)
        return self.figure.add_subplot(grid[1], sharex=self.axes)

    def take_legend(self, axes: Axes, labels: Iterable[str]) -> None:
        """Moves these entries of the legend that seaborn made on `axes` to the chart's, and drops the rest.

        seaborn adds an empty line or patch to the axes for each entry. Those are read, and not its legend,
        from which Matplotlib omits any label that starts with an underscore.
        """
        if legend := axes.get_legend():
            legend.remove()
        entries: list[Artist] = [line for line in axes.lines if not np.size(line.get_xdata())]
        entries += [patch for patch in axes.patches if isinstance(patch, Rectangle) and not patch.get_width()]
        for entry in entries:
            entry.remove()
        by_label = {entry.get_label(): entry for entry in entries}
        for label in labels:
            if label in by_label:
                self.legend.setdefault(label, by_label[label])

    def finish(self, title: str, note: str, maths: Sequence[str] = ()) -> Figure:
        """Adds the title, the legend and the note. `maths` lists the user's labels that contain a formula."""
        width, inches = self.figure.get_figwidth(), self.figure.dpi_scale_trans
        note = "\n".join(textwrap.fill(paragraph, int(23 * width)) for paragraph in note.splitlines())
        text = self.figure.text(0.04, 0.04, note, size=7, color="#555555", va="bottom", transform=inches)
        text.set_linespacing(1.05)
        labels = [each for axes in self.panels for each in (axes.title, axes.xaxis.label, axes.yaxis.label)]
        _typeset([text, *labels], maths)
        foot = text.get_window_extent(self._canvas.get_renderer()).y1 / DPI + 0.02
        if self.legend:
            foot += self._draw_legend(foot, maths)
        heading = style.wrapped(title, (LETTERS_PER_INCH - 1) * width)
        if title:
            _typeset([self.figure.suptitle(heading, x=0.04 / width, ha="left", size=9)], maths)
        height = self.figure.get_figheight() + foot + 0.16 * len(heading.splitlines())
        self.figure.set_figheight(height)
        self._layout.set(rect=(0, foot / height, 1, 1 - foot / height))
        self.figure.set_layout_engine(self._layout)
        return self.figure

    def render(
        self, name: str, title: str, note: str, caption: str = "", maths: Sequence[str] = ()
    ) -> RenderedFigure:
        """Finishes the figure for a page. The `note` is drawn in it, and names its interval and seeds."""
        figure, png, pdf = self.finish(title, note, maths), BytesIO(), BytesIO()
        if hasattr(Text, "set_fontfeatures"):  # since Matplotlib 3.11, a ligature embeds the font twice
            for text in figure.findobj(Text):
                text.set_fontfeatures(["-liga"])
        self._layout.execute(figure)
        figure.set_layout_engine(None)  # both files take this layout
        for axes in figure.axes:  # the last digits of the layout differ from run to run
            left, bottom, width, height = np.round(axes.get_position().bounds, 4)
            axes.set_position((left, bottom, width, height))
        self._canvas.print_png(png, metadata={"Software": None})
        Figure.savefig(figure, pdf, format="pdf", metadata={"CreationDate": None})
        if warning := fonts.warning(figure):
            logging.getLogger("lagbandit").warning("figures/%s: %s", name, warning)
            caption = f"{caption} {warning}".strip()
        inches = figure.get_figwidth(), figure.get_figheight()
        axis_labels = (each.get_label_text() for axes in figure.axes for each in (axes.xaxis, axes.yaxis))
        rows = (each.get_text() for each in self.axes.get_yticklabels())
        words = " ".join([title, note, caption, *self.legend, *axis_labels, *rows])
        return RenderedFigure(name, title, caption, inches, png.getvalue(), pdf.getvalue(), words)

    def _draw_legend(self, bottom: float, maths: Sequence[str]) -> float:
        """Draws the legend in as many columns as fit, and returns its height."""
        width = self.figure.get_figwidth()
        labels = [style.wrapped(label, LETTERS_PER_INCH * (width - 0.5)) for label in self.legend]
        for columns in range(min(len(labels), int(width / 0.7)), 0, -1):
            longest = (max(map(len, column)) for column in np.array_split(labels, columns))
            if columns > 1 and sum(0.3 + letters / 21 for letters in longest) > width:
                continue
            legend = self.figure.legend(self.legend.values(), labels, loc="lower center", ncols=columns)
            legend.set_bbox_to_anchor((width / 2, bottom - 0.06), self.figure.dpi_scale_trans)
            _typeset(legend.get_texts(), maths)
            box = legend.get_window_extent(self._canvas.get_renderer())
            if box.width <= width * DPI or columns == 1:
                break
            legend.remove()
        return box.height / DPI


def _typeset(texts: Sequence[Text], maths: Sequence[str]) -> None:
    """Makes $...$ a formula in the texts that contain one of the labels in `maths`."""
    for text in texts:
        text.set_parse_math(any(label in text.get_text() for label in maths))
