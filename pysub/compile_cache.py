"""Keeps compiled kernels on disk, one file for each set of argument types.

Numba's own cache numbers its files through an index, which two first runs can mix up. It also trusts a damaged file,
and first imports all that it can compile, SciPy included, which is a third of a short command.
"""

import hashlib
import inspect
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from pysub.errors import InputError
from pysub.files import replacing

_CHECKSUM_BYTES = 4


class CompileCache(NullCache):
    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function, self._folder = function, folder
        self._source = Path(inspect.getfile(function)).read_bytes()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            stored = self._file(sig, target_context).read_bytes()
        except OSError:
            return None
        content = stored[_CHECKSUM_BYTES:]
        if not content or not stored.startswith(_checksum(content)):  # damaged code would crash, or give wrong numbers
            return None
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *pickle.loads(content))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses that are this process's alone
            return
        content = dumps(cres._reduce())
        # With nowhere to write, or a full disk, every process compiles.
        with suppress(OSError, InputError), replacing(self._file(sig, cres.target_context)) as temporary:
            temporary.write_bytes(_checksum(content) + content)

    def _file(self, argument_types: Any, target_context: Any) -> Path:
        function, processor = self._function, target_context.codegen().magic_tuple()
        identity = (function.__module__, tuple(argument_types), processor, numba.__version__, sys.version)
        digest = hashlib.sha256(repr(identity).encode() + self._source)
        return self._folder / f"{function.__name__}-{digest.hexdigest()[:24]}.kernel"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "big")
