"""Renders the templates. Everything is escaped, except what `formulas` typesets."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from lagbandit.analysis.report import typesetting
from lagbandit.analysis.report.tables.table import Entry
from lagbandit.analysis.stats import outcomes

_OWN = "lagbandit.analysis.report"


def render(template: str, package: str = _OWN, **context: Any) -> bytes:
    """A template in the package's `templates` folder. It may extend base.html and import macros.html."""
    return _environment(package).get_template(template).render(context).encode(errors="replace")


def _td(entry: Entry) -> Markup:
    """An entry of a table. A page has tens of thousands, for which a template's own tags are too slow."""
    text, value, kind = entry
    match kind:
        case "number":
            return Markup(f'<td class="number" data-value="{value:.6g}">{text}</td>')
        case "verdict":
            return Markup(
                f'<td data-value="{value}"><span class="badge {outcomes.TONES[text]}">{text}</span></td>'
            )
        case "formula":
            return Markup(f"<td>{typesetting.formula(text)}</td>")
        case "command":
            return Markup(f'<td class="long"><code class="command">{escape(text)}</code></td>')
    return Markup(f'<td class="long">{escape(text)}</td>' if len(text) > 24 else f"<td>{escape(text)}</td>")


def _embedded(content: bytes | str, kind: str) -> str:
    """The address of a file that lies inside the page."""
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
        style=Markup(style), script=Markup(script), script_digest=digest, tones=outcomes.TONES
    )
    environment.filters.update(
        typeset=typesetting.typeset, formula=typesetting.formula, embedded=_embedded, td=_td
    )
    return environment
