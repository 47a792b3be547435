"""The one way that pysub compiles a function with Numba."""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event

from pysub.compile_cache import CompileCache
from pysub.whole_program import Callee, Shared, WholeCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_numba: Any = numba  # its stubs omit the options and settings used here
_PACKAGE = Path(__file__).parent
_SHARED_KERNEL_FOLDERS = ("water", "closures", "solver")
_FAST_MATH = {"arcp", "contract", "nsz"}  # these reuse reciprocals and fuse multiplies; others would break isnan
# Kernels never allocate. Without Numba's runtime (_nrt) they also skip reference counting on every array argument.
_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "fastmath": _FAST_MATH,
    "forceinline": False,
}
_cached_kernels: set[object] = set()


def kernel(function: Function) -> Function:
    """Compile a function that other kernels call."""
    return _callee(function, forceinline=True)


def macro(function: Function) -> Function:
    """Paste a function into the kernels that call it, because Numba cannot return a tuple that refers to a record."""
    return _numba.njit(function, inline="always", **_OPTIONS)


def subroutine(function: Function) -> Function:
    """Compile a large kernel that other kernels call. It is never inlined."""
    return _callee(function)


def summation(function: Function) -> Function:
    """Compile a subroutine that may add its terms in any order, which lets it add several at once."""
    return _callee(function, fastmath={*_FAST_MATH, "reassoc"})


def linear_algebra(function: Function) -> Function:
    """Compile a subroutine that multiplies matrices, for which Numba needs its runtime."""
    return _callee(function, _nrt=True)


def shared_subroutine(function: Function) -> Function:
    """Compile a very large subroutine once for all the entry points that call it, and cache it on disk."""
    return function if _numba.config.DISABLE_JIT else _cached(Shared(function, _OPTIONS))


def _callee(function: Function, **options: Any) -> Any:
    return function if _numba.config.DISABLE_JIT else Callee(function, _OPTIONS | options)


def entry_point(function: Function) -> Function:
    """Compile a kernel that Python calls: it releases the GIL and is cached on disk."""
    compiled = _numba.njit(function, nogil=True, pipeline_class=WholeCompiler, **_OPTIONS)
    return function if _numba.config.DISABLE_JIT else _cached(compiled)


def _cached(compiled: Any) -> Any:
    _cached_kernels.add(compiled)
    function = compiled.py_func
    compiled._cache = CompileCache(function, _cache_folder(Path(function.__code__.co_filename).parent))
    return compiled


def kernel_sources(package: Path, own_folder: Path) -> list[Path]:
    """Return every source that a kernel in a folder can call: its own subpackage, the shared ones and the top level."""
    subpackages = {*_SHARED_KERNEL_FOLDERS}
    if own_folder.is_relative_to(package):
        subpackages.update(own_folder.relative_to(package).parts[:1])
    return sorted([*package.glob("*.py"), *(each for name in subpackages for each in (package / name).rglob("*.py"))])


def sources_digest(package: Path, own_folder: Path) -> str:
    digest = hashlib.sha256()
    for source in kernel_sources(package, own_folder):
        digest.update(source.read_bytes())
    return digest.hexdigest()


@cache
def _cache_folder(own_folder: Path) -> Path:
    """Name the cache after every source that a kernel can call, so that a change to any of them compiles it again."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("pysub")
    return Path(root, f"kernels-{sources_digest(_PACKAGE, own_folder)[:16]}")


class _CompileNotice(event.Listener):
    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"] in _cached_kernels:
            self.given = True
            logging.getLogger("pysub").warning("Compiling the solver for this machine; later runs reuse it.")

    def on_end(self, compilation: Any) -> None:
        """Numba requires this half of the interface."""


event.register("numba:compile", _CompileNotice())
