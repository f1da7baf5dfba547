"""Renders the HTML templates with Jinja. All text is escaped, except the formulas from `formula_svg`."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from lagbandit.analysis import formatting
from lagbandit.analysis.report import formula_svg, glossary
from lagbandit.analysis.report.tables.formats import latex
from lagbandit.analysis.report.tables.table import TableEntry
from lagbandit.analysis.stats import outcomes

_OWN = "lagbandit.analysis.report"


def render(template: str, package: str = _OWN, **context: Any) -> bytes:
    """Renders a template in the package's `templates` folder. It may use base.html and macros.html."""
    return _environment(package).get_template(template).render(context).encode(errors="replace")


def _with_formulas(text: str, labels: Sequence[str]) -> Markup:
    """Returns a text as HTML, with the formulas of the user's `labels` typeset."""
    parts = enumerate(formatting.split_formulas(text, labels))
    return Markup().join(formula_svg.typeset(part[1:-1]) if index % 2 else part for index, part in parts)


def _td(entry: TableEntry, labels: Sequence[str]) -> Markup:
    """Returns an entry of a table as HTML. A page has too many entries for a template's tags to be fast."""
    text = entry.text
    match entry.kind:
        case "number":
            value = "" if entry.value is None else f' data-value="{entry.value:.6g}"'
            is_bold = any(span.style == "bold" for span in entry.spans)
            content = f"<b>{escape(text)}</b>" if is_bold else escape(text)
            return Markup(f'<td class="number"{value}>{content}</td>')
        case "verdict":
            badge = f'<span class="badge {outcomes.TONES[text]}">{text}</span>'
            return Markup(f'<td data-value="{entry.value}">{badge}</td>')
        case "formula":
            return Markup(f"<td>{formula_svg.formula(text)}</td>")
        case "command":
            return Markup(f'<td class="long"><code class="command">{escape(text)}</code></td>')
        case "row_heading":
            return Markup(f'<th scope="row">{_with_formulas(text, labels)}</th>')
    return Markup(f'<td class="long">{escape(text)}</td>' if len(text) > 24 else f"<td>{escape(text)}</td>")


def _embedded(content: bytes | str, kind: str) -> str:
    """Returns a `data:` address, which holds a whole file inside the page."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return f"data:{kind};base64,{b64encode(data).decode()}"


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(_OWN)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    style, *scripts = (
        loader.get_source(environment, name)[0] for name in ("page.css", "page.js", "curve.js")
    )
    script = "\n".join(scripts)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    environment.globals.update(
        style=Markup(style),
        script=Markup(script),
        script_digest=digest,
        tones=outcomes.TONES,
        verdicts_among=glossary.verdicts_among,
        verdicts_in=glossary.verdicts_in,
    )
    environment.filters.update(
        typeset=formula_svg.typeset,
        formula=formula_svg.formula,
        embedded=_embedded,
        td=_td,
        with_formulas=_with_formulas,
        latex=latex.render,
    )
    return environment
