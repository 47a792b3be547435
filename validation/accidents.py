"""Violent transients at any conditions, and the means to audit the solver."""

from typing import Any

import numpy as np

from pysub.analysis.system import System, system_for
from pysub.analysis.transient import boundary_table, follow, initial_state
from pysub.arrays import Array
from pysub.case.schema import Case
from pysub.chf.registry import get_model
from pysub.solver.stepping import FIRST_STEP, Control

KINDS = ("trip", "pressure", "stop")


def accident(case: Case, kind: str) -> Case:
    """Return a case in which the power trips, the pressure doubles or the flow stops, in 0.2 s."""
    pressure = case.outlet.pressure.values[0]
    key, final = {
        "trip": ("power.heat_flux", "0 %"),
        "pressure": ("outlet.pressure", f"{min(2 * pressure, 21.5e6)} Pa"),
        "stop": ("inlet.mass_flux", "0 %"),
    }[kind]
    inlet = {"inlet.enthalpy": f"{case.boundaries[0].inlet_enthalpy} J/kg"}
    return case.replace({key: [["0 s", case.document.get(key)], ["0.2 s", final]], "time.end": "3 s"} | inlet)


def inventory(system: System, frame: int) -> Array:
    """Return the mass and the energy that water and walls hold."""
    cells, volumes = system.frames.cells[frame], system.nodes["area"][0] * system.nodes["length"][0]
    wall_areas = system.perimeters[0] * np.diff(system.edges)
    in_walls = (system.frames.rings["heat"][frame].sum(axis=-1) * wall_areas).sum()
    return np.array([(cells["density"] * volumes).sum(), (cells["energy"] * volumes).sum() + in_walls])


def start(case: Case, heated: bool = True) -> System:
    system = system_for([case])
    states = system.settle(heated).states
    for name in ("time", "step", "mass_gained", "energy_gained"):
        states.clock[name] = 0
    states.clock["next_step"] = FIRST_STEP
    system.begin(states, 200)
    return system


def advance(system: System, end: float, step: float = 0.0, tolerance: float = 1e-3) -> int:
    """Step to a time with every wall wet, and return how many steps that took."""
    boundaries, steps = boundary_table(system.cases[0]), 0
    if step:
        system.frames.clock["next_step"][1] = step
    while system.frames.clock["time"][1] < end:
        taken = system.advance(boundaries, Control(end, step, tolerance), 200)
        assert taken, f"the solver failed at {system.frames.clock['time'][1]} s"
        system.resume_from(taken + 1)
        steps += taken
    return steps


def imbalance(case: Case, model: str = "bowring") -> tuple[Array, dict[str, Any]]:
    """Run a case; return its errors in mass and energy over the initial inventory, and its summary."""
    system, chosen = system_for([case]), get_model(model)
    system.begin(initial_state(system, chosen, "heat-balance")[0], 1)
    before = inventory(system, 1)
    outcome = follow(system, chosen, "heat-balance")
    clock = system.frames.clock[1]
    gained = (clock["mass_gained"], clock["energy_gained"])
    return np.abs(inventory(system, 1) - before - gained) / np.abs(before), outcome.summaries[0]
