"""Turns the cells' parameters, which are stored as JSON, into typed columns."""

import json
from typing import Any

import polars as pl
import polars.selectors as cs

# A parameter's column is named like its config key: this prefix, a dot and its name.
PREFIXES = {
    "learner_params": "learner",
    "losses_params": "losses",
    "delays_params": "delays",
    "tuning": "tuned",
}


def parameters(cells: pl.DataFrame) -> list[pl.Series]:
    """Returns the column `variant`, which lists the learner's parameters, and then one for each parameter."""
    columns = []
    for source, prefix in PREFIXES.items():
        texts = cells[source].fill_null("{}")
        distinct = texts.unique().sort()
        positions = texts.rank("dense") - 1
        objects = [json.loads(text) for text in distinct]
        if prefix == "learner":
            columns.append(pl.Series("variant", map(_label, objects), pl.String).gather(positions))
        for key in sorted(set().union(*objects)):
            columns.append(_typed(f"{prefix}.{key}", [o.get(key) for o in objects]).gather(positions))
    return columns


def is_hidden(column: str) -> pl.Expr:
    """Returns whether a parameter came from the environment, so that its expression is stored in its place.

    Such a parameter was given, but has no value here. The column need not exist.
    """
    text = pl.coalesce(cs.by_name(column, require_all=False).cast(pl.String), pl.lit(""))
    return text.str.contains("${", literal=True)


def _typed(name: str, values: list[Any]) -> pl.Series:
    """Returns a column of booleans, whole numbers or floats if every value is one, and otherwise of text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if kinds <= {int, float} and all(abs(value) < 2**63 for value in values if type(value) is int):
        return pl.Series(name, values, pl.Int64 if kinds == {int} else pl.Float64)
    return pl.Series(name, [None if value is None else _text(value) for value in values], pl.String)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _label(params: dict[str, Any]) -> str:
    return ", ".join(f"{key}={_text(value)}" for key, value in params.items() if value is not None)
