"""Writes a table as plain text or as Markdown."""

import re
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from tabulate import tabulate

from lagbandit.analysis import formatting

if TYPE_CHECKING:
    from lagbandit.analysis.report.tables.table import ReportTable


def plain(table: "ReportTable") -> str:
    """Returns aligned columns, with stars around what is bold, and then the note."""
    return f"{_tabulated(table, 'plain', str, '*{}*')}\n\n{textwrap.fill(table.note, 80)}"


def markdown(table: "ReportTable", remark: str = "") -> str:
    """Returns a pipe table, and then any `remark` and its caption. A label's formula stays one."""

    def escape(text: str) -> str:
        parts = formatting.split_formulas(text, table.labels)
        return "".join(_formula(part) if index % 2 else _escaped(part) for index, part in enumerate(parts))

    caption = f"{table.caption} {table.cut}".strip()
    remarks = [_escaped(remark)] if remark else []
    return "\n\n".join([_tabulated(table, "pipe", escape, "**{}**"), *remarks, escape(caption)]) + "\n"


def _tabulated(table: "ReportTable", style: str, escape: Callable[[str], str], bold: str) -> str:
    headings = [escape(column.heading) for column in table.shown]
    alignment = [column.alignment for column in table.shown] if table.rows else None
    return tabulate(table.texts(escape, bold), headings, style, colalign=alignment, disable_numparse=True)


def _formula(tex: str) -> str:
    """Returns the same formula with nothing that Markdown would read as a column's end, a tag or a link."""
    for markup, same in {r"\|": r"\Vert{}", "|": r"\vert{}", "<": r"\lt{}", "](": "]{}("}.items():
        tex = tex.replace(markup, same)
    return tex


def _escaped(text: str) -> str:
    """Escapes whatever Markdown would read as markup, or would turn into a link."""
    return re.sub(r"[\\`*\[\]<>|&$~^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)
