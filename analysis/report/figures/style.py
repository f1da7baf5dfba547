"""How every figure looks: its width, its theme, and each learner's colour."""

import textwrap
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib.colors import to_hex

from lagbandit.analysis.labels import shortened

COLUMN, PAGE = 3.5, 7.0  # widths, in inches
DPI = 220
LETTERS_PER_INCH = 18
INK, GREY = "#222222", "#777777"

# Mostly from Okabe and Ito's and Paul Tol's colour-blind safe schemes. No scheme has this many colours that
# all differ for every reader, so learners of one model get distant ones, and each line has its own marker.
# A learner need not be listed: any other name gets a colour from PALETTE.
LEARNER_COLOURS = {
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

_THEME = {
    **sns.axes_style("whitegrid", {"axes.edgecolor": "#999999", "grid.color": "#E8E8E8"}),
    **sns.plotting_context("paper", rc={"lines.linewidth": 1.3, "lines.markersize": 3.8}),
    # Both ship with Matplotlib. STIX matches a paper's Times, and takes a quarter of DejaVu's time to embed.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "text.parse_math": False,  # a $ in a name is a dollar sign
    **dict.fromkeys(["pdf.fonttype", "ps.fonttype"], 42),  # TrueType: publishers refuse Type 3
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 9),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 8),
    **dict.fromkeys(["axes.linewidth", "grid.linewidth"], 0.6),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right"], False),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    "legend.columnspacing": 1.0,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.25,
}


@contextmanager
def styled() -> Iterator[None]:
    """Applies the theme while a function draws. The user's Matplotlib settings neither matter nor change."""
    with matplotlib.style.context(["default", _THEME]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page has the name in full
        yield


def colour(learner: str) -> str:
    """Returns a learner's colour. It depends only on the name, so it is the same in every figure."""
    return LEARNER_COLOURS.get(learner) or PALETTE[zlib.adler32(learner.encode()) % len(PALETTE)]


def shades(learner_of: Mapping[str, str]) -> dict[str, str]:
    """Returns each line's colour, given its learner. One learner's lines go from light to dark."""
    colours = {}
    for line, learner in learner_of.items():
        variants = [other for other in learner_of if learner_of[other] == learner]
        depths = np.linspace(0.28, 0.76, len(variants)) if len(variants) > 1 else [0.5]
        white_to_black = sns.blend_palette(["white", colour(learner), "black"], as_cmap=True).resampled(255)
        colours[line] = to_hex(white_to_black(depths[variants.index(line)]))
    return colours


def wrapped(name: str, letters: float) -> str:
    """Breaks a name into lines of that many letters. A name with a formula stays on one line."""
    return shortened(name) if "$" in name else textwrap.fill(shortened(name), int(letters))
