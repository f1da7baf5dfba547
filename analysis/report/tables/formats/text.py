"""Writes a table as plain text or as Markdown."""

import re
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from tabulate import tabulate

if TYPE_CHECKING:
    from lagbandit.analysis.report.tables.table import ReportTable


def plain(table: "ReportTable") -> str:
    """Returns aligned columns, with stars around what is bold, and then the note."""
    return f"{_tabulated(table, 'plain', str, '*{}*')}\n\n{textwrap.fill(table.note, 80)}"


def markdown(table: "ReportTable") -> str:
    """Returns a pipe table, and then its caption."""
    caption = f"{table.caption} {table.cut}".strip()
    return f"{_tabulated(table, 'pipe', _escaped, '**{}**')}\n\n{_escaped(caption)}\n"


def _tabulated(table: "ReportTable", style: str, escape: Callable[[str], str], bold: str) -> str:
    headings = [escape(column.heading) for column in table.shown]
    alignment = [column.alignment for column in table.shown] if table.rows else None
    return tabulate(table.texts(escape, bold), headings, style, colalign=alignment, disable_numparse=True)


def _escaped(text: str) -> str:
    """Escapes whatever Markdown would read as markup, or would turn into a link."""
    return re.sub(r"[\\`*\[\]<>|&$~^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)
