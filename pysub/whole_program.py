"""Makes Numba optimise each entry point once, together with everything that it calls.

Left alone, Numba optimises and assembles every kernel by itself, and then again inside each caller up the chain.
"""

import hashlib
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.funcdesc import default_mangler
from numba.core.registry import CPUDispatcher
from numba.core.types import unliteral

from pysub.lean_compiler import LeanCompiler, hastened


class _Part(JITCodeLibrary):
    """One kernel's code, tidied and kept for the entry points that call it. It never becomes machine code alone."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(ll_module, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):
    """An entry point's code. What it calls is private to it, so LLVM may drop arguments and inline freely."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._exported = {each.name for each in self._final_module.functions if not each.is_declaration}
        called = _callers_first(self._linking_libraries)
        self.shared_loads = [each.load for each in called if hasattr(each, "load")]  # see `Shared`
        self._linking_libraries = [each for each in called if not hasattr(each, "load")]
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in self._exported:
                function.linkage = "internal"
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _callers_first(libraries: list[Any]) -> list[Any]:
    """Return some libraries and all that they call. The linker takes only functions that are already wanted."""
    found: dict[Any, None] = {}

    def visit(library: Any) -> None:
        if library not in found:
            for callee in library._linking_libraries if isinstance(library, _Part) else ():
                visit(callee)
            found[library] = None

    for library in libraries:
        visit(library)
    return list(reversed(found))


class _PartCompiler(LeanCompiler):
    library: type[JITCodeLibrary] = _Part

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), func.__qualname__)
        state.targetctx.mangler = self.symbol
        state.library.enable_object_caching()
        if self.library is _Part:  # Numba needs only something by which to know it
            state.targetctx.get_executable = lambda library, *_: library
        return super().compile_extra(func)

    def symbol(self, name: str, argument_types: Any, **tags: Any) -> str:
        """Numba's own symbols spell out every argument's type, and would be most of the cached code."""
        digest = hashlib.sha256(f"{argument_types}{tags}".encode()).hexdigest()
        return default_mangler(name, (), abi_tags=[digest[:16]])


class WholeCompiler(_PartCompiler):
    library = _Whole

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        with hastened():
            compiled = super().compile_extra(func)
        compiled.reload_init.extend(compiled.library.shared_loads)  # which Numba calls before it loads cached code
        for environment in compiled._find_referenced_environments():  # each callee's, which its `print` needs
            compiled.library.codegen.set_env(environment.env_name, environment)
        return compiled


class _SharedCompiler(WholeCompiler):
    def symbol(self, name: str, argument_types: Any, **tags: Any) -> str:
        """The tags differ between processes, and a caller from the cache must find the name that it knows."""
        is_own = name.endswith(f".{self.state.func_id.func_qualname}")  # and not one of Numba's helpers
        return super().symbol(name, argument_types, **({} if is_own else tags))


class Callee(CPUDispatcher):
    """A kernel that other kernels call. Called from Python, as in a test, it is compiled as an entry point."""

    pipeline: type[_PartCompiler] = _PartCompiler

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._options = options
        own = options | {"nopython": True, "no_cpython_wrapper": True}
        super().__init__(function, locals={}, targetoptions=own, pipeline_class=self.pipeline)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._alone(*arguments, **named)

    @cached_property
    def _alone(self) -> Any:
        return numba.njit(self.py_func, pipeline_class=WholeCompiler, **self._options)

    def add_overload(self, cres: Any) -> None:
        self.overloads[cres.signature.args] = cres

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile it anew for each constant that it is given."""
        return super().get_call_template(
            [unliteral(each) for each in args], {name: unliteral(each) for name, each in dict(kws).items()}
        )


class Shared(Callee):
    """A callee that becomes machine code by itself. Its callers hold only its name, and load it before themselves."""

    pipeline = _SharedCompiler

    def add_overload(self, cres: Any) -> None:
        super().add_overload(cres)
        cres.library.load = partial(_load, self.py_func.__module__, self.py_func.__name__, cres.signature.args)


def _load(module: str, name: str, argument_types: Any) -> None:
    getattr(import_module(module), name).compile(argument_types)
