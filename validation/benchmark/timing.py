"""How the benchmark measures."""

import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

INPUTS = Path(__file__).parents[2] / "inputs"
PYSUB = (sys.executable, "-m", "pysub")
_BUDGET = 1.5  # s of repeats for one figure


class Timing(NamedTuple):
    seconds: float
    megabytes: float | None = None


class Row(NamedTuple):
    what: str
    timing: Timing
    beside: str = ""  # the floor or baseline, with the ratio to it


def call(function: Callable[[], object]) -> Timing:
    """Return the median time of a warm call, and the peak of what Python and NumPy allocate in it."""
    function()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < _BUDGET and len(times) < 500):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Timing(statistics.median(times), peak / 1e6)


def command(
    *arguments: object, repeats: int = 5, code: int = 0, environment: Mapping[str, str] | None = None
) -> Timing:
    """Return the median wall time of a command, and the peak resident memory of its largest process."""
    # A child inherits its parent's memory peak, so a fresh, small interpreter starts it.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(done.returncode, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    runs = []
    for _ in range(repeats):
        line = [sys.executable, "-c", launcher, *map(str, arguments)]
        done = subprocess.run(
            line, capture_output=True, text=True, env={**os.environ, **(environment or {})}, check=True
        )
        returned, seconds, kilobytes = done.stdout.split()
        if int(returned) != code:
            raise RuntimeError(f"{arguments} exited with {returned}: {done.stderr}")
        runs.append(Timing(float(seconds), int(kilobytes) / 1e3))
    return sorted(runs)[len(runs) // 2]


def duration(seconds: float) -> str:
    scale, unit = next(
        (scale, unit) for scale, unit in ((1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")) if seconds * scale >= 1
    )
    return f"{seconds * scale:.3g} {unit}"


def against(timing: Timing, name: str, other: Timing) -> str:
    ratio = timing.seconds / other.seconds
    return (
        f"{ratio:.2f} × {name} ({duration(other.seconds)})"
        if ratio > 0.1
        else f"{1 / ratio:,.0f} times as fast as {name} ({duration(other.seconds)})"
    )
