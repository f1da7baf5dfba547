"""Writes a sweep's tables and its report into its folder."""

import hashlib
import json
from dataclasses import asdict
from io import BytesIO
from pathlib import Path

import polars as pl

from lagbandit import analysis
from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats.verdicts import in_full
from lagbandit.store import generated_files
from lagbandit.store.folder import Folder

PAGE = "report.html"
INDEX = "report.json"  # lists the page, the figures and the tables
ROWS_AT_ONCE = 1 << 16  # of the verdicts, while they are written in full


def publish(view: View, out: str) -> str:
    """Writes the report into the folder `out`, unless it is current there. Returns the name of the page."""
    return published_files(view, out)[PAGE]


def published_files(view: View, out: str) -> dict[str, str]:
    """Like `publish`, but returns the name that each file has in the folder, by its usual name."""
    tables = {
        "summary.parquet": _parquet(view.results.summary),
        "verdicts.parquet": verdicts_file(view),
        "scaling.parquet": _parquet(view.results.scaling),
    }
    folder, source = Folder(out), _source(view, tables)
    if generated_files.is_current(folder, "report", source):
        return {name: name for name in json.loads(folder.read(INDEX) or "[]")} | {PAGE: PAGE}

    from lagbandit.analysis.report import page  # Matplotlib is slow to import

    files = dict(page.files(view))
    files[INDEX] = json.dumps(list(files), indent=2).encode() + b"\n"
    return generated_files.write(folder, "report", (files | tables).items(), source)


def _parquet(table: pl.DataFrame) -> bytes:
    table.rechunk().write_parquet(buffer := BytesIO())
    return buffer.getvalue()


def verdicts_file(view: View) -> bytes:
    """Returns `Results.verdicts` as Parquet. That frame is large, so it is never held whole."""
    verdicts, summary = view.analysis.verdicts, view.results.summary
    if verdicts.height <= ROWS_AT_ONCE:
        return _parquet(in_full(verdicts, summary))
    parts = [_parquet(in_full(rows, summary)) for rows in verdicts.iter_slices(ROWS_AT_ONCE)]
    pl.scan_parquet(parts).sink_parquet(buffer := BytesIO(), row_group_size=ROWS_AT_ONCE)
    return buffer.getvalue()


def _source(view: View, tables: dict[str, bytes]) -> str:
    """Returns a digest of all that the report is made from, including this code but not the time."""
    about, stored = asdict(view.about) | {"started": None}, view.stored
    asked = [about, view.analysis.extra_claims, stored.other_cells, stored.damaged]
    asked += [reruns.folder(view), sorted(set(map(tuple, stored.commands.values())))]
    digest = hashlib.sha256(json.dumps(asked, default=repr).encode())
    for data in tables.values():
        digest.update(data)
    for file in sorted(Path(analysis.__file__).parent.rglob("*.*")):
        if "__pycache__" not in file.parts and file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()
