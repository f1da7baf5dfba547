"""The report's files."""

from collections.abc import Iterator
from html import escape

from lagbandit.analysis.results import Results


def files(results: Results) -> Iterator[tuple[str, bytes]]:
    counts = results.verdicts.group_by("bound", "verdict").len().sort("bound", "verdict")
    yield "report.html", f"<!doctype html><meta charset=utf-8><pre>{escape(str(counts))}</pre>".encode()
