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
from lagbandit.store import generated_files
from lagbandit.store.folder import Folder

TABLES = ("summary", "verdicts", "scaling")
PAGE = "report.html"


def publish(view: View, out: str) -> str:
    """Writes the report into the folder `out`, unless it is current there. Returns the name of the page."""
    tables = {f"{name}.parquet": _parquet(getattr(view.results, name)) for name in TABLES}
    folder, source = Folder(out), _source(view, tables)
    if generated_files.is_current(folder, "report", source):
        return PAGE

    from lagbandit.analysis.report import page  # Matplotlib is slow to import

    files = dict(page.files(view))
    files["report.json"] = json.dumps(list(files), indent=2).encode() + b"\n"
    return generated_files.write(folder, "report", (files | tables).items(), source)[PAGE]


def _parquet(table: pl.DataFrame) -> bytes:
    table.rechunk().write_parquet(buffer := BytesIO())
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
