"""Reads what format 1, of release 0.1.0, stored in another way than later formats do."""

import base64
import io
import json
import re

import polars as pl

from lagbandit.store import parquet
from lagbandit.store.folder import RESERVED, Folder, parse_json
from lagbandit.store.shards import CELL_FACTS, Shard, Span, describe, span_rows

_PROFILE_PARTS = re.compile(r"\w+/profile_(delays|outstanding|oracle|learners)\.(png|pdf|csv|md|tex)")


def shard_from_footer(data: bytes) -> Shard | None:
    """Returns a shard whose spans and facts are in its own footer, or None for one of a later format."""
    footer = pl.read_parquet_metadata(io.BytesIO(data))
    if "lagbandit.facts" not in footer:
        return None
    spans = [Span(*span) for span in json.loads(footer["lagbandit.spans"])]
    facts = parquet.scan([base64.b64decode(footer["lagbandit.facts"])], CELL_FACTS).collect()
    return describe(data, span_rows(spans, facts, int(footer["lagbandit.written"])))


def output_owners(folder: Folder) -> dict[str, str]:
    """Returns the owner of each page, figure and table that 0.1.0 wrote here. It kept no receipts."""
    drawn = [*folder.names("figures"), *folder.names("tables")]
    owners: dict[str, str] = {}
    first_sweep = [parse_json(folder.read(name)) for name in folder.dated("sweeps")[:1]]
    if any(isinstance(record, dict) and "format" not in record for record in first_sweep):
        listed = parse_json(folder.read("report.json"))
        in_report = [name for name in drawn if isinstance(listed, list) and name in listed]
        owners |= dict.fromkeys([*RESERVED, *in_report], "report")
        if (folder.read("study/worst_case.yaml") or b"").startswith(b"title: The worst case found for "):
            owners["study/worst_case.yaml"] = "search"
    if b"<h1>Profile of the delays</h1>" in (folder.read("profile.html") or b""):
        owners |= dict.fromkeys(["profile.html", *filter(_PROFILE_PARTS.fullmatch, drawn)], "profile")
    return owners
