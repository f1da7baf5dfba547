"""Shortens compiling: LLVM optimises and makes machine code once for the whole loop, not per function."""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Inlined(JITCodeLibrary):
    """Leaves a function unoptimised and without machine code, since every caller inlines it."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()  # what callers link in
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),  # for which no machine code is made
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name in ("external", "linkonce_odr"):
                    function.linkage = linkage


class _NotUnrolled(JITCodeLibrary):
    """Optimises without unrolling loops. One step on lanes is already several hardware vectors."""

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
        passes = binding.create_pass_builder(self._codegen._tm, options)
        passes.getModulePassManager().run(self._final_module, passes)


class InlineCompiler(Compiler):
    """Compiles a function that only compiled code calls."""

    library_class: type[JITCodeLibrary] = _Inlined

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class EntryCompiler(InlineCompiler):
    """Compiles the function that Python calls, with all the others inlined."""

    library_class = _NotUnrolled
