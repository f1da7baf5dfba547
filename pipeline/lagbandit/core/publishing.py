"""Writes a sweep's tables and its report into its folder."""

from io import BytesIO

from lagbandit.analysis.report.view import View
from lagbandit.store.folder import Folder

TABLES = ("summary", "verdicts", "scaling")


def publish(view: View, out: str) -> None:
    # Importing seaborn takes seconds, which a refusal or a dry run should not wait for.
    from lagbandit.analysis.report import page

    folder = Folder(out)
    for name in TABLES:
        getattr(view.results, name).write_parquet(buffer := BytesIO())
        folder.write(f"{name}.parquet", buffer.getvalue())
    before, written = folder.read_json("report.json") or [], []
    for name, data in page.files(view):
        folder.write(name, data)
        written.append(name)
    folder.write_json("report.json", written)
    for name in {*folder.names("figures"), *folder.names("tables")}.intersection(before).difference(written):
        folder.delete(name)  # drawn by an earlier report, so it could be taken for part of this one
