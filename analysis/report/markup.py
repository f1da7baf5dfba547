"""Renders the templates. Everything is escaped, except what `formulas` typesets."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lagbandit.analysis import outcomes
from lagbandit.analysis.report import formulas

_OWN = "lagbandit.analysis.report"


def render(template: str, package: str = _OWN, **context: Any) -> bytes:
    """A template in the package's `templates` folder. It may extend base.html and import macros.html."""
    return _environment(package).get_template(template).render(context).encode(errors="replace")


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(_OWN)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    style, script = (loader.get_source(environment, name)[0] for name in ("page.css", "page.js"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    environment.globals.update(
        style=Markup(style), script=Markup(script), script_digest=digest, tones=outcomes.TONES
    )
    environment.filters.update(typeset=formulas.typeset, formula=formulas.formula)
    return environment
