"""How much of LLVM's work is done for each function: machine code is made once, for the whole loop."""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Inlined(JITCodeLibrary):
    """Numba would optimise a function and make its machine code, and do both again within each caller."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()  # what callers link in
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),  # for which no machine code is made
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name in ("external", "linkonce_odr"):
                    function.linkage = linkage


class _Rolled(JITCodeLibrary):
    """A step of a loop over lanes is several vectors already, so unrolling only lengthens the code."""

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
        passes = binding.create_pass_builder(self._codegen._tm, options)
        passes.getModulePassManager().run(self._final_module, passes)


class InlineCompiler(Compiler):
    """For a function that only compiled code calls."""

    library_class: type[JITCodeLibrary] = _Inlined

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class EntryCompiler(InlineCompiler):
    """For the function that Python calls."""

    library_class = _Rolled
