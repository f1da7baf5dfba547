"""The keywords of a Python call, and the axes of a grid that they stand for."""

from collections.abc import Mapping
from numbers import Number
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import parquet

from lagbandit.config.axes import Axes, from_yaml
from lagbandit.config.sources import PARTS, Sources
from lagbandit.errors import InputError


class Keywords:
    """Arrays and data frames become files in `scratch`, so that they are read and checked as any file is."""

    def __init__(self, values: Mapping[str, Any], scratch: Path) -> None:
        self.values, self.scratch = values, scratch
        self.files: dict[str, list[str]] = {}  # by key, such as losses.path

    def axes(self, sources: Sources) -> Axes:
        """Classes and functions become options of `sources`."""
        axes: Axes = {}
        for key, value in self.values.items():
            if key in PARTS:
                axes[key] = self._options(key, value, sources)
            elif key.startswith("learner.") and _has_class(value):  # the base of a wrapper
                axes[key] = self._options("learner", value, sources)
            elif key.endswith(".path") and _is_data(value):
                self._write(key.partition(".")[0], value)
            else:
                axes[key] = from_yaml(key, _plain(key, value), sources)
        sources.temporary.update(*self.files.values())
        return axes | {key: [*axes.get(key, []), *paths] for key, paths in self.files.items()}

    def _options(self, group: str, value: Any, sources: Sources) -> list[str]:
        names = (name for each in _swept(group, value) for name in self._names(group, each, sources))
        return list(dict.fromkeys(names))

    def _names(self, group: str, value: Any, sources: Sources) -> list[str]:
        if isinstance(value, str):
            return from_yaml(group, value, sources)
        if group != "learner" and _is_data(value):
            return [self._write(group, value)]
        if group == "learner" and not isinstance(value, type):
            raise InputError(
                f"A learner is a name or a class, not {value!r:.80}. Put its settings in params."
            )
        if not callable(value):
            raise InputError(
                f"{group} takes a name, a function, an array or a data frame, not {value!r:.80}."
            )
        from lagbandit.plugins import snapshot  # the command line has no need of cloudpickle

        if installed := snapshot.installed_name(value):
            return [installed]
        function = getattr(value, "func", value)  # of a partial
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        return [sources.add(group, name, snapshot.take(name, value))]

    def _write(self, group: str, data: Any) -> str:
        """Returns the option that reads it."""
        paths = self.files.setdefault(f"{group}.path", [])
        path = self.scratch / f"given_{group}_{len(paths) + 1}.parquet"
        try:
            table = _table(group, data)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"Cannot take {group} from this {type(data).__name__}: {error}") from None
        parquet.write_table(table, path, compression="none")
        paths.append(str(path))
        if group == "delays" and np.ndim(data) == 2 and isinstance(data, np.ndarray) and data.shape[1] > 1:
            return "table"
        return "log" if f"{group}.action" in self.values or f"{group}.feedback" in self.values else "file"


def _swept(group: str, value: Any) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise InputError(f"{group} is an empty list, which leaves nothing to run.")
    if group != "learner" and any(isinstance(each, Number | list | tuple) for each in values):
        raise InputError(
            f"{group} takes no plain numbers, since a list is a sweep. Pass numpy.array(...) for the {group} "
            'of each round, or a parameter as in params={"delays.d": 10}.'
        )
    return values


def _has_class(value: object) -> bool:
    return any(isinstance(each, type) for each in (value if isinstance(value, list | tuple) else [value]))


def _is_data(value: object) -> bool:
    return hasattr(type(value), "__array__") or isinstance(value, pl.LazyFrame)


def _table(group: str, data: Any) -> pa.Table:
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if hasattr(data, "to_frame"):  # a series
        data = data.to_frame()
    if isinstance(data, pl.DataFrame):
        return data.to_arrow()
    if isinstance(data, pa.Table):
        return data
    if hasattr(data, "iloc"):  # pandas, whose index is not data
        return pa.Table.from_pandas(data.rename(columns=str), preserve_index=False).replace_schema_metadata()
    array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    if array.ndim != 2 and (group, array.ndim) != ("delays", 1):
        wanted = "a T x K table" if group == "losses" else "one for each round"
        raise ValueError(f"its shape is {array.shape}, and {group} are {wanted}.")
    columns = array.reshape(len(array), -1).T
    return pa.table({f"arm_{index}": pa.array(column) for index, column in enumerate(columns)})


def _plain(key: str, value: Any) -> Any:
    """The value as a study's YAML would hold it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, list | tuple | range):
        return [_plain(key, item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(key, item) for name, item in value.items()}
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise InputError(f"{key} takes numbers, text and lists of them, not {value!r:.80}.")
