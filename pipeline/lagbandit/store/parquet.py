"""Stored Parquet files, read with today's schema whichever release wrote them."""

from collections.abc import Sequence

import polars as pl

Source = bytes | str  # a file's content, or its path on this machine


def scan(sources: Sequence[Source], schema: pl.Schema) -> pl.LazyFrame:
    """A column or a struct's field that a file lacks is null, and one that the schema lacks is left out."""
    contents = [source for source in sources if isinstance(source, bytes)]
    paths = [source for source in sources if isinstance(source, str)]
    scans = [_scan(alike, schema) for alike in (contents, paths) if alike]
    return pl.concat(scans) if scans else pl.LazyFrame(schema=schema)


def _scan(sources: list[bytes] | list[str], schema: pl.Schema) -> pl.LazyFrame:
    return pl.scan_parquet(
        sources,
        schema=schema,
        glob=False,
        hive_partitioning=False,
        missing_columns="insert",
        extra_columns="ignore",
        cast_options=pl.ScanCastOptions(missing_struct_fields="insert", extra_struct_fields="ignore"),
    )
