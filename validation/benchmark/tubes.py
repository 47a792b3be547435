"""Single channels, from Python."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import pysub
from pysub.chf.registry import BUILT_IN
from validation.benchmark import baseline
from validation.benchmark.timing import INPUTS, Row, Timing, against, call, duration, example

START_UP: dict[str, object] = {"time": {"start": "cold", "end": "20 s", "step": "0.1 s"}}
# The start-up is at rest from about 7 s, and its later steps are not solved. Every step of this ramp is.
RAMP: dict[str, object] = {
    "time": {"end": "20 s", "step": "0.1 s"},
    "power.heat_flux": [["0 s", "300 kW/m2"], ["20 s", "700 kW/m2"]],
}
_PEER = Timing(1.17)  # DONJON's THM module on this case, measured once on another two-core machine


def rows() -> Iterator[Row]:
    bennett = example("bennett_001")

    def run(model: str | None, changes: dict[str, object]) -> Timing:
        return call(partial(pysub.run, bennett.replace(changes), model))

    yield Row("Bennett tube to steady state, Bowring", run("bowring", {}))
    yield Row("The same, reading every array too", call(lambda: pysub.run(bennett, "bowring").fields))
    yield Row("The same with a dry wall", run("bowring", {"power.heat_flux": "950 kW/m2"}))
    yield Row(
        "The same at 0.12 MPa, choked", run("bowring", {"outlet.pressure": "0.12 MPa", "power.heat_flux": "300 kW/m2"})
    )
    yield Row("The same at 20 MPa", run("bowring", {"outlet.pressure": "20 MPa", "power.heat_flux": "250 kW/m2"}))
    yield Row("Reading the case file", call(partial(pysub.load_case, INPUTS / "bennett_001.yaml")))

    fixed = bennett.replace(START_UP)
    start_up = call(partial(pysub.run, fixed, "bowring"))
    yield Row(
        "Bennett start-up, 20 s at 0.1 s steps, Bowring",
        start_up,
        against(start_up, "DONJON THM on another machine", _PEER),
    )
    accuracy = _time_error(fixed)
    what = f"The same, against SciPy's fastest method at an equal error in time of {accuracy:.2%}"
    yield Row(what, start_up, against(start_up, *baseline.fastest_at(accuracy)))
    yield Row("The same, reading every array too", call(lambda: pysub.run(fixed, "bowring").fields))
    ramp = run("bowring", RAMP)
    yield Row(
        "A ramp of power in as many steps, which never comes to rest", ramp, against(ramp, "that start-up", start_up)
    )

    yield Row("Critical power, default model", call(partial(pysub.critical_power, bennett)))
    coast = {"inlet.mass_flux": [["0 s", "1600 kg/m2/s"], ["20 s", "40 %"]], "time.end": "20 s"}
    yield Row("20 s coast-down into dryout, default model at every step", run(None, coast))
    for name in ("pump_trip", "power_pulse", "depressurisation", "rod_ejection"):
        yield Row(f"The {name} example", call(partial(pysub.run, example(name))))

    for nodes in (600, 6000):
        timing = run("bowring", {"nodes": nodes})
        yield Row(f"Steady state on {nodes:,} nodes", timing, f"{duration(timing.seconds / nodes)} a node")
    for steps in (2000, 20_000):
        timing = run("bowring", RAMP | {"time": {"end": "20 s", "step": f"{20 / steps} s"}})
        yield Row(f"The ramp in {steps:,} steps", timing, f"{duration(timing.seconds / steps)} a step")

    hot_channel = example("pwr_hot_channel")
    for model in BUILT_IN:
        yield Row(f"PWR hot channel with its fuel rod, {model}", call(partial(pysub.run, hot_channel, model)))
    yield from _design_rows(hot_channel)


def _design_rows(case: pysub.Case) -> Iterator[Row]:
    plain = call(partial(pysub.run, case))
    for unknown in ("power", "flow", "inlet-temperature"):
        timing = call(partial(pysub.critical_power, case, dnbr=1.3, solve_for=unknown))
        yield Row(
            f"PWR hot channel, solving for its {unknown} at a DNBR of 1.3", timing, against(timing, "a run", plain)
        )
    trip = case.replace({"power.linear_rate": [["0 s", "17.8 kW/m"], ["2 s", "0 %"]], "time.end": "1 h"})
    timing, without = (call(partial(pysub.run, each)) for each in (trip.replace({"power.decay_heat": {}}), trip))
    yield Row("An hour of decay heat after its trip", timing, against(timing, "the trip alone", without))


def _time_error(case: pysub.Case) -> float:
    coarse, fine = (pysub.run(case.replace({"time.step": step}), "bowring").fields for step in ("0.1 s", "5 ms"))
    rise = (
        np.interp(baseline.TIMES, each["time"], each["enthalpy"][:, 0, -1] - each["inlet_enthalpy"])
        for each in (coarse, fine)
    )
    return baseline.worst_error(*rise)
