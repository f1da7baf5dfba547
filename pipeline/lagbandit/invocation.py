"""Values as they are typed in an override, for the commands that lagbandit prints."""

import re
from collections.abc import Iterable, Mapping

RESERVED = ("true", "false", "null", "inf", "nan")


def override(key: str, values: Iterable[object]) -> str:
    """The override that gives `key` exactly these values.

    >>> override("grids", ["light", "Pareto (0.8)"])
    "grids=light,'Pareto (0.8)'"
    """
    return f"{key}={','.join(map(spelled, values))}"


def spelled(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str() if re.fullmatch(r"[A-Za-z/][\w./-]*", value, re.ASCII) and value.lower() not in RESERVED:
            return value
        case str():  # in Hydra's grammar a backslash is special only before a quote
            return "'" + re.sub(r"(\\*)('|\Z)", lambda m: 2 * m[1] + m[2].replace("'", "\\'"), value) + "'"
        case list() | tuple():
            return f"[{','.join(map(spelled, value))}]"
        case Mapping():
            return "{" + ",".join(f"{key}:{spelled(item)}" for key, item in value.items()) + "}"
    return str(value)
