"""Typesets formulas as SVG outlines, which need no font and no script."""

import ast
import re
from functools import lru_cache

from markupsafe import Markup

from lagbandit.analysis.formulas.parser import SPELLINGS

_NAMES = {"d_max": r"d_{\max}", **{name: f"\\{name} " for name in ("eta", "beta", "gamma", "pi")}}
_EM = 100  # TextToPath's units
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_SIGNS = {ast.Add: ("+", _SUM), ast.Sub: ("-", _SUM), ast.Mult: (r"\,", _PRODUCT), ast.Div: ("/", _PRODUCT)}


@lru_cache(256)
def typeset(tex: str, plain: str = "") -> Markup:
    """Typesets TeX with Matplotlib's mathtext. What that cannot read is shown as it was written."""
    from matplotlib.font_manager import FontProperties  # slow to import, and most tables have no formula
    from matplotlib.path import Path
    from matplotlib.textpath import TextToPath

    commands = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
    font = FontProperties(math_fontfamily="cm")
    spaced = re.sub(r"(?<=[\w)}])(?=\\(ln|log)\b)", r"\\,", tex)
    try:
        vertices, codes = TextToPath().get_text_path(font, f"${spaced}$", ismath=True)
        path = Path(vertices, codes)
    except (ValueError, RecursionError):
        return _as_code(plain or tex)
    segments = [(commands.get(code), points) for points, code in path.iter_segments(simplify=False)]
    drawn = [(command, points.reshape(-1, 2) * (1, -1)) for command, points in segments if command]
    if not drawn:
        return _as_code(plain or tex)
    xs, ys = zip(*(point for _, points in drawn for point in points), strict=True)
    left, top, width, height = min(xs) - 2, min(ys) - 2, max(xs) - min(xs) + 4, max(ys) - min(ys) + 4
    outline = "".join(command + " ".join(f"{v:.1f}" for v in points.flat) for command, points in drawn)
    return Markup(
        '<svg class="math" role="img" viewBox="{:.0f} {:.0f} {:.0f} {:.0f}" '
        'style="width:{:.2f}em;vertical-align:{:.2f}em"><title>{}</title><path d="{}"/></svg>'
    ).format(left, top, width, height, width / _EM, -(top + height) / _EM, plain or tex, outline)


def formula(text: str) -> Markup:
    """Typesets a bound as a study or a user writes it, such as `2*sqrt(K*T)`."""
    try:
        return typeset(_tex(ast.parse(text.translate(SPELLINGS).strip(), mode="eval").body), text)
    except (SyntaxError, ValueError):
        return _as_code(text)


def _as_code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)


def _tex(node: ast.expr, least: int = _SUM) -> str:
    """Returns a tree as TeX, in brackets if it binds less tightly than `least`."""
    text, binding = _bare(node)
    return f"({text})" if binding < least else text


def _bare(node: ast.expr) -> tuple[str, int]:
    """Returns a tree as TeX without outer brackets, and how tightly it binds."""
    match node:
        case ast.Constant(int() | float() as number):
            return rf"\mathrm{{{number}}}", _ATOM
        case ast.Name() | ast.Attribute() if re.fullmatch(r"[\w.]+", name := ast.unparse(node)):
            word = r"\mathrm{" + name.replace("_", r"\_") + "}"
            return _NAMES.get(name, name if len(name) == 1 else word), _ATOM
        case ast.UnaryOp(ast.USub(), operand):
            return "-" + _tex(operand, _PRODUCT), _SUM
        case ast.BinOp(base, ast.Pow(), power):
            return f"{{{_tex(base, _ATOM)}}}^{{{_tex(power)}}}", _POWER
        case ast.BinOp(left, operator, right) if type(operator) in _SIGNS:
            sign, binding = _SIGNS[type(operator)]
            second = _tex(right, binding + 1)
            if isinstance(operator, ast.Mult):  # (a/b) c is not a/(b c), and 2 3 is not 23
                quotient = isinstance(left, ast.BinOp) and isinstance(left.op, ast.Div)
                sign = r"\cdot " if quotient or re.match(r"{*\\mathrm{\d", second) else sign
            return _tex(left, binding) + sign + second, binding
        case ast.Call(ast.Name("sqrt"), [argument], []):
            return rf"\sqrt{{{_tex(argument)}}}", _POWER
        case ast.Call(ast.Name(name), arguments, []) if name.isalnum():
            return rf"\mathrm{{{name}}}({', '.join(map(_tex, arguments))})", _POWER
    raise ValueError(ast.unparse(node))
