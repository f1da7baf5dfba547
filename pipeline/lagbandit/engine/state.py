"""Objects that are built in Python and whose methods run compiled.

Attributes may be numbers, NumPy vectors, `Lanes`, `Table`s and other such objects. `run` lays them out as
machine words, compiles the methods for that layout, and copies the numbers back afterwards.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.errors import NumbaError, TypingError
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_builtin, models, register_model

from lagbandit.engine.lanes import DOUBLE, FEATURES, I64, alignment, compiled, each, lanes, width
from lagbandit.engine.table import Lanes, Table, TableType
from lagbandit.errors import InputError

LANES = types.Opaque("lanes")  # the kind of a `Lanes` attribute, which is reached through a pointer


class Compiled:
    """Marks a class whose methods compiled code may call."""


class ObjectType(types.Type):
    """A class together with the types of an instance's attributes and their offsets in words."""

    def __init__(self, cls: type, seeds: int, attributes: tuple[tuple[str, types.Type], ...]) -> None:
        self.cls, self.fields, self.words = cls, {}, 0
        for name, kind in attributes:
            self.fields[name] = kind, self.words
            self.words += kind.words if isinstance(kind, ObjectType) else 2
        described = repr([_source_digest(cls), cls.__qualname__, seeds, [(n, k.name) for n, k in attributes]])
        super().__init__(f"{cls.__name__}_{hashlib.sha256(described.encode()).hexdigest()[:20]}")

    @property
    def key(self) -> tuple[type, str]:
        return self.cls, self.name


@register_model(ObjectType)
class ObjectModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: ObjectType) -> None:
        super().__init__(manager, numba_type, I64.as_pointer())


@cache
def _source_digest(cls: type) -> str:
    """Changes with any code that `cls` could call, since Numba's own cache misses edits to callees."""
    package = Path(__file__).parents[1]
    files = [*sorted(package.glob("engine/*.py")), *sorted(package.glob("learners/**/*.py"))]
    context = f"{numba.__version__} {FEATURES} {'' if is_built_in(cls) else id(cls)}"
    return hashlib.sha256(context.encode() + b"".join(map(_read, files))).hexdigest()


_read = cache(Path.read_bytes)


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("lagbandit.")


@cache
def _method(function: FunctionType) -> type[AbstractTemplate]:
    dispatchers = compiled(function)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        result = dispatchers.at(width()).overloads[sig.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, result.signature, values)

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            args = (self.this, *map(types.unliteral, args))
            dispatcher = dispatchers.at(width())
            dispatcher.compile(args)
            return signature(dispatcher.overloads[args].signature.return_type, *args[1:], recvr=self.this)

    return Template


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> types.Type | None:
        if name in owner.fields:
            kind = owner.fields[name][0]
            return lanes() if kind == LANES else kind
        method = getattr(owner.cls, name, None)
        return types.BoundFunction(_method(method), owner) if isinstance(method, FunctionType) else None


def _word(builder: ir.IRBuilder, base: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(base, [I64(offset)]), kind.as_pointer())


def _constant(builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    """Load a word that compiled code never changes, so that LLVM may keep it in a register."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: ir.IRBuilder, owner: ObjectType, base: ir.Value, name: str) -> ir.Value:
    kind, offset = owner.fields[name]
    if isinstance(kind, ObjectType):
        return _word(builder, base, offset, I64)
    if isinstance(kind, types.Number):
        return builder.load(_word(builder, base, offset, context.get_value_type(kind)))
    element = context.get_data_type(kind.dtype) if isinstance(kind, types.Array) else each(DOUBLE)
    data = _constant(builder, _word(builder, base, offset, element.as_pointer()))
    length = _constant(builder, _word(builder, base, offset + 1, I64))
    if kind == LANES:
        return builder.load(data, align=alignment())
    if isinstance(kind, TableType):
        return cgutils.make_anonymous_struct(builder, [data, length])
    array, size = context.make_array(kind)(context, builder), I64(context.get_abi_sizeof(element))
    context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(ObjectType)
def _set(context: Any, builder: ir.IRBuilder, sig: Any, values: Any, name: str) -> None:
    (owner, given), (base, value) = sig.args, values
    kind, offset = owner.fields[name]
    if not (kind in (LANES, types.float64) or (kind == types.int64 and not isinstance(given, types.Float))):
        raise TypingError(f"Cannot store {given} in self.{name}, which starts as {kind}.")
    value = context.cast(builder, value, given, lanes() if kind == LANES else kind)
    if kind == LANES:
        builder.store(
            value,
            _constant(builder, _word(builder, base, offset, value.type.as_pointer())),
            align=alignment(),
        )
    else:
        builder.store(value, _word(builder, base, offset, value.type))


_object_type: Callable[..., ObjectType] = cache(ObjectType)
_array_type = cache(lambda dtype: types.Array(numba.from_dtype(dtype), 1, "C"))
_table_type = cache(lambda _width: TableType())
Slots = list[tuple[Compiled, str, Any]]


def _lay_out(owner: Compiled, slots: Slots) -> ObjectType:
    """Append each attribute that compiled code can see to `slots`. Others stay in Python."""
    attributes = []
    for name, value in vars(owner).items():
        if isinstance(value, Compiled):
            attributes.append((name, _lay_out(value, slots)))
            continue
        if isinstance(value, float | np.floating):
            kind = types.float64
        elif isinstance(value, int | np.integer):
            kind = types.int64
        elif isinstance(value, Table):
            if value.width != width():
                raise InputError(
                    f"{type(owner).__name__}.{name} must be made when its learner is, not before."
                )
            kind = LANES if isinstance(value, Lanes) else _table_type(value.width)
        elif isinstance(value, np.ndarray) and value.ndim == 1 and value.flags.c_contiguous:
            kind = _array_type(value.dtype)
        else:
            continue
        attributes.append((name, kind))
        slots.append((owner, name, value))
    return _object_type(type(owner), width(), tuple(attributes))


def _classes(kind: ObjectType) -> Iterator[type]:
    yield kind.cls
    for field, _ in kind.fields.values():
        if isinstance(field, ObjectType):
            yield from _classes(field)


def _enter(words: np.ndarray) -> None:
    root(words).run()  # type: ignore[name-defined]  # noqa: F821  # `_entry_point` supplies it


@cache
def _entry_point(kind: ObjectType) -> Callable[[np.ndarray], None]:
    def first_word(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return context.make_array(sig.args[0])(context, builder, values[0]).data

    root = intrinsic(lambda _, words: (kind(words), first_word))
    function = FunctionType(_enter.__code__, {"root": root, "__name__": __name__})
    function.__qualname__ = kind.name  # names the cache file, so that workers never race for one index
    keep = all(map(is_built_in, _classes(kind)))
    try:
        return njit(types.void(types.int64[::1]), cache=keep, _nrt=False)(function)
    except NumbaError as error:
        return partial(_refuse, error)  # remembered, because failing takes as long as compiling


def _refuse(error: NumbaError, words: np.ndarray) -> None:
    """Numba's message has a paragraph for each caller. The innermost says what is wrong, and where."""
    text = re.sub(r"\x1b\[\d+m|Failed in nopython mode.*|- Resolution failure.*", "", str(error))
    cause = " ".join(re.split(r"There are \d+ candidate|During:|File \"", text)[0].split())
    places = re.findall(r'File "(.+)", line (\d+)', text)
    place = next((f"{file}, line {line}: " for file, line in places if "lagbandit/engine" not in file), "")
    raise InputError(f"The learner does not compile. {place}{cause[:300]}") from error


def run(root: Compiled) -> None:
    """Call `root.run()` as compiled code, at the current width."""
    slots: Slots = []
    entry = _entry_point(_lay_out(root, slots))
    words = np.zeros((len(slots), 2), np.int64)
    floats = words.view(np.float64)
    for index, (_, _, value) in enumerate(slots):
        if isinstance(value, Table):
            words[index] = value.address, len(value)
        elif isinstance(value, np.ndarray):
            words[index] = value.__array_interface__["data"][0], len(value)
        else:
            (floats if isinstance(value, float | np.floating) else words)[index, 0] = value
    try:
        entry(words.ravel())
    finally:
        for (owner, name, value), whole, real in zip(
            slots, words[:, 0].tolist(), floats[:, 0].tolist(), strict=True
        ):
            if not isinstance(value, Table | np.ndarray):
                setattr(owner, name, real if isinstance(value, float | np.floating) else whole)
