"""The work that has a target. Calls from Python are held to one core, and timed by the processor's clock.

Under each call that has a target are other cases of its kind, which show how far its figure carries.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import pysub
from validation.benchmark.commands import numba_floor
from validation.benchmark.studies import random_tubes
from validation.benchmark.timing import INPUTS, PYSUB, Row, against, call, command, example, one_core
from validation.benchmark.tubes import RAMP, START_UP

_CASES = 3000
_LONGEST_COMPILE = 15.0  # s
_MOST_OVER_FLOOR = 1.2


def rows() -> Iterator[Row]:
    with one_core():
        yield from _calls()
    yield from _commands()


def _calls() -> Iterator[Row]:
    def run(name: str, changes: dict[str, object] | None = None, model: str | None = None) -> Callable[[], object]:
        return partial(pysub.run, example(name, changes), model)

    yield _in_states("A steady tube with the default model, intervals included", run("bennett_001"), 1.2)
    yield _in_states("A BWR's hot channel, likewise", run("bwr_hot_channel"))
    yield _in_states("The 20 s start-up at 0.1 s steps, with Bowring", run("bennett_001", START_UP, "bowring"), 4)
    yield _in_states("That of a PWR's hot channel", run("pwr_hot_channel", START_UP, "bowring"))
    yield _in_states("A ramp of power in as many steps, which never comes to rest", run("bennett_001", RAMP, "bowring"))
    yield _in_states("`power_pulse.yaml`, which dries its wall", run("power_pulse"), 100)
    yield _in_states("`rod_ejection.yaml`, which does too", run("rod_ejection"))
    yield _in_states("`pwr_17x17.yaml` with the default model", run("pwr_17x17"), 250)
    pins = {"bundle.radial_power": {"relative": np.random.default_rng(0).uniform(0.9, 1.1, 17 * 17)}}
    yield _in_states("The same with random pin powers, so that no two rods are alike", run("pwr_17x17", pins))
    batch = partial(pysub.batch, random_tubes(_CASES), workers=1)
    yield _in_states("One case of a large batch with the default model", batch, 0.17, _CASES)
    flows = {"inlet.mass_flux": f"2000:4000:{_CASES} kg/m2/s"}
    sweep = partial(pysub.batch, base=example("pwr_hot_channel"), sweep=flows, workers=1)
    yield _in_states("One point of a sweep of a PWR's hot channel", sweep, cases=_CASES)


def _commands() -> Iterator[Row]:
    timing, floor = command(*PYSUB, "run", INPUTS / "bennett_001.yaml", repeats=9), numba_floor()
    verdict = _judged(timing.seconds / floor.seconds, _MOST_OVER_FLOOR, "×")
    yield Row("A warm `pysub run`", timing, f"{against(timing, 'loading one cached Numba function', floor)}. {verdict}")
    for what, cache, name, *options in (
        ("The first `pysub run`, which compiles", "tubes", "bennett_001"),
        ("The first transient after that", "tubes", "pump_trip"),
        ("The first run with `film` after that", "tubes", "bennett_001", "--model", "film"),
        ("A bundle as the very first run", "bundles", "pwr_5x5"),
        ("The first transient of a bundle after that", "bundles", "pwr_5x5", "--set", "time={start: cold, end: 1 s}"),
        ("A tube's transient as the very first run", "tube transients", "pump_trip"),
        (
            "A bundle's transient as the very first run",
            "bundle transients",
            "pwr_5x5",
            "--set",
            "time={end: 1 s, start: cold}",
        ),
    ):
        environment = {"NUMBA_CACHE_DIR": str(Path(cache).resolve())}
        timing = command(*PYSUB, "run", INPUTS / f"{name}.yaml", *options, repeats=1, environment=environment)
        yield Row(what, timing, _judged(timing.seconds, _LONGEST_COMPILE, "s"))


def _in_states(what: str, work: Callable[[], object], target: float | None = None, cases: int = 1) -> Row:
    timing = call(work, time.process_time)
    timing = timing.each_of(cases) if cases > 1 else timing
    return Row(what, timing, _judged(timing.seconds / timing.state, target, "states") if target else "")


def _judged(figure: float, target: float, unit: str) -> str:
    return f"The target of {target:g} {unit} is {'met' if figure <= target else '**missed**'}"
