"""Finds the characters of a figure that its fonts lack, and an installed font that has them."""

from collections.abc import Iterable
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from lagbandit import validate

SHOWN = 12  # characters in a message


def checked(family: str) -> str:
    """Returns the name of a font, if it is installed."""
    return validate.choice("font", family, dict.fromkeys(font.name for font in _installed()))


def warning(figure: Figure) -> str:
    """Returns what to tell the user if some characters would be drawn as boxes, and otherwise ""."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    lacking = "".join(dict.fromkeys(each for text in texts for each in _lacking(text)))
    if not lacking:
        return ""
    shown = lacking[:SHOWN] + ("..." if len(lacking) > SHOWN else "")
    problem = f"The characters {shown} are drawn as boxes, because the figure's fonts lack them."
    if any(_has_formula(text) and _lacking(text) for text in texts):
        return f"{problem} A label with a formula can use no other font, so leave out one or the other."
    family = _family_with(lacking)
    font = f'--font "{family}"' if family else "--font and an installed font that has them"
    return f"{problem} Draw it with lagbandit plot {font}, or give other words with --label."


def _has_formula(text: Text) -> bool:
    return text.get_parse_math() and "$" in text.get_text()


def _lacking(text: Text) -> list[str]:
    families = text.get_fontfamily()[: 1 if _has_formula(text) else None]  # a formula takes only the first
    return _absent(
        text.get_text(), [font_manager.findfont(font_manager.FontProperties(family=[f])) for f in families]
    )


def _absent(characters: str, paths: Iterable[str]) -> list[str]:
    """Returns the printable characters that none of these font files has."""
    fonts = [FT2Font(path) for path in paths]
    return [c for c in characters if c.isprintable() and not any(f.get_char_index(ord(c)) for f in fonts)]


def _installed() -> list[font_manager.FontEntry]:
    """Returns the fonts in order of name. Matplotlib lists them only once, so any newer ones are added."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError):  # Matplotlib cannot draw with it
            manager.addfont(path)
    return sorted(manager.ttflist, key=lambda font: font.name)


def _family_with(characters: str) -> str | None:
    """Returns the first installed font that has all these characters. "Last Resort" has a box for each."""
    for font in _installed():
        with suppress(OSError, RuntimeError):  # the file has gone, or is damaged
            if not font.name.startswith("Last Resort") and not _absent(characters, [font.fname]):
                return font.name
    return None
