"""The checks that are compiled into a loop when a plug-in takes part: indexes, stores and Ctrl-C.

A loop with only built-in code has none of them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering
from numba.core import ir as statements
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler import DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.errors import NumbaError, TypingError
from numba.core.typed_passes import NativeLowering

from lagbandit.errors import InputError
from lagbandit.jit.exact_stores import Conversion, conversions
from lagbandit.jit.llvm_passes import InlineCompiler
from lagbandit.jit.shared_arrays import SHARED_ARRAY, may_change_an_array
from lagbandit.jit.widths import table_width, width

I32, I64 = ir.IntType(32), ir.IntType(64)
STEPS_BETWEEN_POLLS = 1 << 16  # a plug-in's loop looks for Ctrl-C after this many steps
MISTAKE = "Mistake: "  # marks our own text within Numba's error message

_guarded = ContextVar("guarded", default=False)
UNGUARDED = ("lagbandit.jit.", "lagbandit.worlds.", "lagbandit.engine.")
GIVEN_NUMBERS = "lagbandit.jit.coins"  # guarded all the same, since a learner chooses its arguments


def is_built_in(code: type | Callable[..., Any]) -> bool:
    """Returns whether a class or a function is part of lagbandit, and so is not a plug-in."""
    return (code.__module__ or "").startswith("lagbandit.")


def guarded() -> bool:
    """Returns whether the code that is being compiled runs together with a plug-in."""
    return _guarded.get()


@contextmanager
def guarding(guard: bool) -> Iterator[None]:
    """Turns the checks on or off for all that is compiled inside the block."""
    token = _guarded.set(guard)
    try:
        yield
    finally:
        _guarded.reset(token)


def options_for(function: Callable[..., Any]) -> dict[str, Any]:
    """Returns Numba's options. The engine is never guarded, since a learner cannot choose its indexes."""
    module = function.__module__
    if guarded() and (module == GIVEN_NUMBERS or not module.startswith(UNGUARDED)):
        return {"pipeline_class": _Compiler, "boundscheck": True}
    return {"pipeline_class": InlineCompiler}


def mistake(words: str) -> TypingError:
    """Returns a compile error whose text reaches the user unchanged."""
    return TypingError(f"{MISTAKE}{words}\n")


class RowsType(types.Type):
    """The type of a container whose indexes run from 0 to its length."""


class _Lower(lowering.Lower):
    """Numba's translation of a function to LLVM, with the checks added."""

    def pre_lower(self) -> None:
        super().pre_lower()
        loops = {} if is_built_in(self.func_ir.func_id.func) else compute_cfg_from_blocks(self.blocks).loops()
        self.loop_heads = [self.blocks[head] for head in loops]
        self.steps = cgutils.alloca_once_value(self.builder, I64(0))

    def pre_block(self, block: statements.Block) -> None:
        super().pre_block(block)
        if any(block is head for head in self.loop_heads):
            self.poll()

    def lower_inst(self, statement: statements.Stmt) -> None:
        if width() < table_width() and may_change_an_array(statement, self.fndesc.typemap):
            raise mistake(SHARED_ARRAY)
        match statement:
            case statements.SetAttr():
                self.check_store(statement)
            case statements.SetItem():
                self.check_index(statement.target, statement.index)
            case statements.StaticSetItem():
                self.check_index(statement.target, statement.index_var)
            case statements.Assign(value=statements.Expr(op="getitem") as read):
                self.check_index(read.value, read.index)
            case statements.Assign(value=statements.Expr(op="static_getitem") as read):
                self.check_index(read.value, read.index_var)
        for conversion in conversions(statement, self.fndesc.typemap, self.fndesc.calltypes):
            self.check_exact(conversion)
        try:
            super().lower_inst(statement)
        except NumbaError:
            raise
        except Exception as error:  # its message is about LLVM
            raise mistake("Compiled code cannot do this with these kinds of value.") from error

    def check_store(self, store: statements.SetAttr) -> None:
        """Refuses a value that does not fit the attribute's type. Numba would silently convert it."""
        kind, given, name = self.fndesc.calltypes[store].args[1], self.typeof(store.value.name), store.attr
        if isinstance(kind, types.Integer) and isinstance(given, types.Float):
            raise mistake(
                f"self.{name} starts as a whole number, and is given a float. Start it as 0.0, not 0."
            )
        if isinstance(kind, types.Number) and not isinstance(given, types.Number | types.Boolean):
            raise mistake(
                f"self.{name} starts as one number for all seeds, and is given one for each. Start it as "
                "Lanes(). The exp, log and sqrt of lagbandit.compiled always give lanes, and math's do not."
            )

    def check_exact(self, conversion: Conversion) -> None:
        """Emits a check that raises InputError, with the user's line, if the conversion changes its value."""
        source, target, words = conversion
        if source is None:
            raise mistake(words)
        builder, kind, value = self.builder, self.typeof(source.name), self.loadvar(source.name)
        before = self.context.cast(builder, value, kind, types.float64)
        if isinstance(target, types.Float):
            converted = self.context.cast(builder, value, kind, target)
            after = self.context.cast(builder, converted, target, types.float64)
            changed = builder.fcmp_ordered("!=", before, after)  # NaN stays NaN
        else:
            least, most = (0, 1) if isinstance(target, types.Boolean) else (target.minval, target.maxval)
            rounded = builder.call(builder.module.declare_intrinsic("llvm.trunc", [before.type]), [before])
            changed = builder.fcmp_unordered("!=", before, rounded)
            changed = builder.or_(changed, builder.fcmp_ordered("<", before, before.type(float(least))))
            changed = builder.or_(changed, builder.fcmp_ordered(">=", before, before.type(float(most + 1))))
        with cgutils.if_unlikely(builder, changed):
            message = f"{self.loc.filename}, line {self.loc.line}: {words}"
            self.call_conv.return_user_exc(builder, InputError, (message,))

    def check_index(self, container: statements.Var, index: statements.Var | None) -> None:
        """Emits a check that raises IndexError, with the user's line, for an index out of range."""
        kind, builder = self.typeof(container.name), self.builder
        if not (index and isinstance(kind, types.Array | RowsType)):
            return
        if not isinstance(index_kind := self.typeof(index.name), types.Integer):
            return
        length = self.context.get_function(len, types.int64(kind))(builder, [self.loadvar(container.name)])
        place = self.context.cast(builder, self.loadvar(index.name), index_kind, types.int64)
        least, what = (I64(0), "table") if isinstance(kind, RowsType) else (builder.neg(length), "array")
        outside = builder.or_(
            builder.icmp_signed("<", place, least), builder.icmp_signed(">=", place, length)
        )
        with cgutils.if_unlikely(builder, outside):
            message = f"{self.loc.filename}, line {self.loc.line}: the index is outside the {what}."
            self.call_conv.return_user_exc(builder, IndexError, (message,))

    def poll(self) -> None:
        """Emits code that lets Python's signal handlers run now and then, and stops if one raises."""
        builder = self.builder
        steps = builder.add(builder.load(self.steps), I64(1))
        builder.store(steps, self.steps)
        due = builder.icmp_unsigned("==", builder.and_(steps, I64(STEPS_BETWEEN_POLLS - 1)), I64(0))
        with cgutils.if_unlikely(builder, due):
            handle = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(I32, []), "PyErr_CheckSignals"
            )
            with cgutils.if_unlikely(builder, builder.icmp_signed("!=", builder.call(handle, []), I32(0))):
                self.call_conv.return_exc(builder)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "lagbandit_guarded_lowering"
    lowering_class = _Lower


class _Compiler(InlineCompiler):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if step is NativeLowering else step, why) for step, why in manager.passes
        ]
        manager.finalize()
        return [manager]
