"""Writes a sweep's tables and its report into its folder."""

import json
from io import BytesIO

from lagbandit.analysis.report.view import View
from lagbandit.store import outputs
from lagbandit.store.folder import Folder

TABLES = ("summary", "verdicts", "scaling")


def publish(view: View, out: str) -> str:
    """Returns the name of the page in the folder."""
    # Importing seaborn takes seconds, which a refusal or a dry run should not wait for.
    from lagbandit.analysis.report import page

    files = dict(page.files(view))
    files["report.json"] = json.dumps(list(files), indent=2).encode() + b"\n"
    for name in TABLES:
        getattr(view.results, name).write_parquet(buffer := BytesIO())
        files[f"{name}.parquet"] = buffer.getvalue()
    return outputs.write(Folder(out), "report", files.items())["report.html"]
