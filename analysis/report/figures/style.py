"""How every figure looks: its width, its theme, and each learner's colour."""

import textwrap
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import product

import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib.colors import to_hex, to_rgba_array

from lagbandit.analysis.labels import shortened

COLUMN, PAGE = 3.5, 7.0  # widths, in inches
DPI = 220
LETTERS_PER_INCH = 18
INK, GREY = "#222222", "#777777"

# The first ones are from Okabe and Ito's and Paul Tol's colour-blind safe schemes. The others keep their
# distance from those and from each other, which a test checks. Each line also has its own marker.
# A learner need not be listed: `learner_colours` finds a colour for any other name.
LEARNER_COLOURS = {
    "skipper": "#0072B2",
    "skipper_doubling": "#009E73",
    "delayed_exp3": "#D55E00",
    "exp3": "#CC79A7",
    "uniform": "#8C8C8C",
    "dada_exp3": "#332288",
    "fixed_delay_exp3": "#78B496",
    "anonymous": "#56B4E9",
    "dada_exp3_skipping": "#8F7FD6",
    "exp3_second_order": "#117733",
    "delayed_ucb": "#8C510A",
    "zimmert_seldin": "#882255",
    "zimmert_seldin_skipping": "#E69F00",
    "bold": "#999933",
    "delayed_hedge": "#AA4499",
    "dexp3": "#F04B69",
    "exp3_ix": "#B41E2D",
    "dada_exp3_ix": "#B4B4FF",
    "qpm_d": "#B4C32D",
    "thompson": "#696978",
    "elimination": "#FF8787",
    "opse": "#00B42D",
    "odaaf": "#782D96",
    "patient": "#1E5A5A",
    "conversion_ucb": "#C3A5A5",
    "conversion_klucb": "#4B4BC3",
    "conversion_thompson": "#781E00",
    "exp4": "#E14BC3",
    "histogram": "#00E187",
    "fixed_share": "#FF87E1",
    "delayed_exp3_doubling": "#2D87FF",
}
PALETTE = ["#EE3377", "#004488", "#997700", "#CC3311", "#225555", "#6699CC", "#663333", "#666633"]
MARKERS = "os^DvX>p"
# Both ship with Matplotlib. STIX matches a paper's Times, and takes a quarter of DejaVu's time to embed.
FONTS = ["STIXGeneral", "DejaVu Sans"]

_RGB_WEIGHTS = np.sqrt([2, 4, 3]) / 3  # the usual ones for a distance as the eye sees it; black to white is 1
_CLEARLY_DIFFERENT = 0.26

_THEME = {
    **sns.axes_style("whitegrid", {"axes.edgecolor": "#999999", "grid.color": "#E8E8E8"}),
    **sns.plotting_context("paper", rc={"lines.linewidth": 1.3, "lines.markersize": 3.8}),
    "font.family": FONTS,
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
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `fonts.warning` says it once, with the remedy
        yield


def colour(learner: str) -> str:
    """Returns the colour that a learner has unless another learner of its sweep has one like it."""
    return LEARNER_COLOURS.get(learner) or PALETTE[zlib.adler32(learner.encode()) % len(PALETTE)]


def learner_colours(learners: Iterable[str]) -> Mapping[str, str]:
    """Returns a different colour for each learner. Given a whole sweep's, they serve for all its figures."""
    return _learner_colours(frozenset(learners))


@lru_cache(16)
def _learner_colours(learners: frozenset[str]) -> dict[str, str]:
    colours = {name: LEARNER_COLOURS[name] for name in learners & LEARNER_COLOURS.keys()}
    for name in sorted(learners - colours.keys()):
        colours[name] = _unlike([*colours.values(), INK], [colour(name), *PALETTE])
    return colours


def extended(palette: Sequence[str], count: int) -> list[str]:
    """Returns `count` different colours: those of the palette, and then others."""
    colours = list(dict.fromkeys(palette))[:count]
    while len(colours) < count:
        colours.append(_unlike([*colours, INK], PALETTE))
    return colours


def _unlike(taken: Sequence[str], preferred: Sequence[str]) -> str:
    """Returns the first preferred colour that clearly differs from all those taken, or else the farthest."""
    cube = np.array(list(product(np.linspace(0.1, 0.85, 10), repeat=3)))
    brightness = cube @ [0.3, 0.59, 0.11]
    candidates = np.vstack([to_rgba_array(preferred)[:, :3], cube[(brightness > 0.2) & (brightness < 0.65)]])
    differences = candidates[:, None] - to_rgba_array(taken)[:, :3]
    distances = np.linalg.norm(differences * _RGB_WEIGHTS, axis=2).min(axis=1)
    clear = np.flatnonzero(distances[: len(preferred)] >= _CLEARLY_DIFFERENT)
    return preferred[clear[0]] if len(clear) else to_hex(candidates[distances.argmax()])


def shades(learner_of: Mapping[str, str], colour_of: Mapping[str, str]) -> dict[str, str]:
    """Returns each line's colour, given its learner and theirs. One learner's lines go from light to dark."""
    colours = {}
    for line, learner in learner_of.items():
        variants = [other for other in learner_of if learner_of[other] == learner]
        depths = np.linspace(0.28, 0.76, len(variants)) if len(variants) > 1 else [0.5]
        white_to_black = sns.blend_palette(["white", colour_of[learner], "black"], as_cmap=True).resampled(
            255
        )
        colours[line] = to_hex(white_to_black(depths[variants.index(line)]))
    return colours


def wrapped(name: str, letters: float) -> str:
    """Breaks a name into lines of that many letters. A name with a formula stays on one line."""
    return shortened(name) if "$" in name else textwrap.fill(shortened(name), int(letters))
