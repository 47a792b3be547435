"""Shares large calculations among the cores. NumPy, the networks and the kernels all release the GIL."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from pysub.progress import report

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 8  # beyond which the interpreter's own share of the work is the limit


def thread_count() -> int:
    """A study's worker process keeps to one, because the study has one such process for each core."""
    processes = sys.modules.get("multiprocessing")
    if processes and processes.parent_process():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def in_parallel(
    function: Callable[[Item], Answer], items: Sequence[Item], task: str = "", threads: int | None = None
) -> list[Answer]:
    """Return `function` of each item, and report the progress of a named task. No thread outlives the call."""
    if len(items) < 2:
        return list(map(function, items))
    from concurrent.futures import ThreadPoolExecutor

    pool, answers = ThreadPoolExecutor(threads or thread_count()), []
    try:
        for future in [pool.submit(copy_context().run, function, item) for item in items]:
            answers.append(future.result())
            if task:
                report(task, len(answers), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return answers


class _OneBlasThread:
    """Holds BLAS to one thread while any thread is inside it.

    A bundle's matrices are too small to share. NumPy and SciPy each have a pool, whose idle threads spin and so take
    the cores from the other's and from the kernels.
    """

    _lock, _inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = _blas_libraries("scipy.linalg" in sys.modules).limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


@cache
def _blas_libraries(has_scipy: bool) -> Any:
    """Finding them is slow, so it is done again only once SciPy has brought its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


one_blas_thread = _OneBlasThread()
