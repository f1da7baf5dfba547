"""Reads and writes what Python's mutable objects hold, in place, so that their contents can be put back."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

Contents = tuple[Any, ...]  # the items of a list or a set, or else each name or key followed by its value


class Holder(NamedTuple):
    """Something that can change, such as a list or the attributes of a class."""

    read: Callable[[], Contents]
    write: Callable[[Contents], object]


def names_in(code: CodeType) -> list[str]:
    """Returns the names of the globals, attributes and modules that some code mentions."""
    inner = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return list(dict.fromkeys(chain(code.co_names, *inner)))


def same(one: Contents, other: Contents) -> bool:
    """Objects are compared by identity, and an array's bytes by value."""
    return len(one) == len(other) and all(
        a is b or (type(a) is bytes and type(b) is bytes and a == b) for a, b in zip(one, other, strict=True)
    )


def _pairs(contents: Contents) -> Iterator[tuple[Any, Any]]:
    return zip(contents[::2], contents[1::2], strict=True)


def of_array(array: np.ndarray) -> Holder:
    def write(contents: Contents) -> None:
        array[...] = np.frombuffer(contents[0], array.dtype).reshape(array.shape)

    return Holder(lambda: (array.tobytes(),), write)


def of_container(container: Any) -> Holder:
    is_dict = isinstance(container, dict)

    def write(contents: Contents) -> None:
        container.clear()
        if is_dict:
            container.update(dict(_pairs(contents)))
        else:
            (container.update if isinstance(container, set) else container.extend)(contents)

    return Holder(lambda: tuple(chain.from_iterable(container.items()) if is_dict else container), write)


def of_globals(function: FunctionType) -> Holder:
    """Holds only the globals that the function names, since a notebook's others are none of its business."""
    variables, names = function.__globals__, names_in(function.__code__)
    return _entries(
        lambda: {n: variables[n] for n in names if n in variables}, variables.__setitem__, variables.pop
    )


def of_attributes(owner: type | ModuleType) -> Holder:
    def entries() -> dict[str, Any]:
        return {n: v for n, v in vars(owner).items() if type(v) is FunctionType or not n.startswith("__")}

    plain: Any = type if isinstance(owner, type) else ModuleType  # a metaclass may forbid changes
    return _entries(entries, partial(plain.__setattr__, owner), partial(plain.__delattr__, owner))


def of_cell(cell: CellType) -> Holder:
    """Holds a variable of a closure, which may have no value yet."""

    def entries() -> dict[str, Any]:
        return {"cell_contents": cell.cell_contents} if cell != CellType() else {}

    return _entries(entries, partial(setattr, cell), partial(delattr, cell))


def _entries(
    entries: Callable[[], dict[str, Any]], put: Callable[[str, Any], object], remove: Callable[[str], object]
) -> Holder:
    def write(contents: Contents) -> None:
        now, wanted = entries(), dict(_pairs(contents))
        for name in now.keys() - wanted.keys():
            remove(name)
        for name, value in wanted.items():
            if name not in now or now[name] is not value:
                put(name, value)

    return Holder(lambda: tuple(chain.from_iterable(entries().items())), write)
