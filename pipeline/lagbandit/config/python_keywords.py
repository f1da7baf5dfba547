"""Turns the keywords of a Python call into the axes of a grid, as `axes` does for overrides."""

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
from lagbandit.readers.input_file import PYTHON_DATA_FOLDER


class Keywords:
    """The keywords of one call.

    Arrays and data frames are saved as Parquet files under `scratch`. So any reader takes them, a plug-in's
    too, with the same options and checks as a file.
    """

    def __init__(self, values: Mapping[str, Any], scratch: Path) -> None:
        self.values, self.scratch = values, scratch
        self.files: dict[str, list[str]] = {}  # the paths that were saved, by key, such as losses.path

    def axes(self, sources: Sources) -> Axes:
        """Returns the values of each key. Classes and functions are added to `sources` as options."""
        axes: Axes = {}
        for key, value in self.values.items():
            if key in PARTS:
                axes[key] = self._options(key, value, sources)
            elif key.startswith("learner.") and _has_class(value):  # the base of a wrapper
                axes[key] = self._options("learner", value, sources)
            elif key.endswith(".path") and _is_data(value):
                self._save(key.partition(".")[0], value)
            else:
                axes[key] = from_yaml(key, _as_yaml_value(key, value), sources)
        sources.temporary.update(*self.files.values())
        return axes | {key: [*axes.get(key, []), *paths] for key, paths in self.files.items()}

    def _options(self, group: str, value: Any, sources: Sources) -> list[str]:
        """Returns the names of the options that a group's keyword gives, each once."""
        names = (name for each in _swept(group, value) for name in self._names(group, each, sources))
        return list(dict.fromkeys(names))

    def _names(self, group: str, value: Any, sources: Sources) -> list[str]:
        """Returns the options that one item of a sweep stands for. A string may name several."""
        if isinstance(value, str):
            return from_yaml(group, value, sources)
        if group != "learner" and _is_data(value):
            self._save(group, value)
            return [self._reader_of(group, value)]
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

    def _save(self, group: str, data: Any) -> None:
        """Saves an array or a frame, and adds its path to the values of the group's `path`."""
        paths = self.files.setdefault(f"{group}.path", [])
        path = self.scratch / PYTHON_DATA_FOLDER / f"given_{group}_{len(paths) + 1}.parquet"
        try:
            table = _arrow_table(group, data)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"Cannot take {group} from this {type(data).__name__}: {error}") from None
        path.parent.mkdir(exist_ok=True)
        parquet.write_table(table, path, compression="none")
        paths.append(str(path))

    def _reader_of(self, group: str, data: object) -> str:
        """Returns the option that reads an array or a frame: `file`, `table` or `log`."""
        if group == "delays" and isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] > 1:
            return "table"
        is_log = any(f"{group}.{option}" in self.values for option in ("action", "feedback", "outcome"))
        return "log" if is_log else "file"


def _swept(group: str, value: Any) -> list[Any]:
    """Returns the items of a list or a tuple, which is a sweep, or else the one value."""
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
    """Returns whether the value is an array, a series or a data frame."""
    return hasattr(type(value), "__array__") or isinstance(value, pl.LazyFrame)


def _arrow_table(group: str, data: Any) -> pa.Table:
    """Returns an array, a series or a frame as a table. An array's columns are arm_0, arm_1 and so on."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if hasattr(data, "to_frame"):  # a series
        data = data.to_frame()
    if isinstance(data, pl.DataFrame):
        return data.to_arrow()
    if isinstance(data, pa.Table):
        return data
    if hasattr(data, "iloc"):  # pandas. Its index is never data, but may show that rows are not rounds.
        is_plain = data.index.nlevels == 1 and data.index.is_unique
        return pa.Table.from_pandas(data.rename(columns=str), preserve_index=not is_plain)
    array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    if array.ndim != 2 and (group, array.ndim) != ("delays", 1):
        wanted = "a T x K table" if group == "losses" else "one for each round"
        raise ValueError(f"its shape is {array.shape}, and {group} are {wanted}.")
    columns = array.reshape(len(array), -1).T
    return pa.table({f"arm_{index}": pa.array(column) for index, column in enumerate(columns)})


def _as_yaml_value(key: str, value: Any) -> Any:
    """Returns the value in the plain types that a study's YAML would give."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, list | tuple | range):
        return [_as_yaml_value(key, item) for item in value]
    if isinstance(value, dict):
        return {name: _as_yaml_value(key, item) for name, item in value.items()}
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise InputError(f"{key} takes numbers, text and lists of them, not {value!r:.80}.")
