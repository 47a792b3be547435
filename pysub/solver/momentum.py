"""Pressure from the mixture's momentum balance."""

import math
from typing import NamedTuple

from pysub.arrays import Array, Record, Records
from pysub.closures.choices import GRAVITY
from pysub.closures.friction import single_phase_gradient, two_phase_gradient
from pysub.kernel import entry_point, kernel, subroutine
from pysub.solver.cell import relaxed_onset
from pysub.solver.mixture import mixture, set_pressure
from pysub.solver.roots import MAX_ITERATIONS, refine, start_search
from pysub.water.layout import VISCOSITY
from pysub.water.lookup import Water, liquid_at, read, vapour_at

_STILL = 1e-3  # kg/m2/s; slower flow has no friction worth computing
_PROFILE_TOLERANCE = 2e-4  # of the pressure, in each cell


class Forces(NamedTuple):
    gradient: float  # Pa/m of friction and weight
    momentum_flux: float  # Pa
    head: float  # Pa lost per unit of loss coefficient
    density: float


@subroutine
def forces(
    states: Array, setup: Record, node: Record, local: Record, enthalpy: float, onset: float, flow: float
) -> Forces:
    """Return the terms of the momentum balance at a face with this state and mass flow."""
    fluid = mixture(states, local, enthalpy, onset)
    x, mass_flux = fluid.flow_quality, max(abs(flow) / node.area, _STILL)
    if x < 1:
        liquid = (fluid.liquid_density, read(states, local, liquid_at(local, fluid.liquid_enthalpy), VISCOSITY))
    else:
        liquid = (fluid.density, read(states, local, vapour_at(local, enthalpy), VISCOSITY))
    if 0 < x < 1 and fluid.void < 1:
        vapour = (local.vapour_density, local.vapour_viscosity)
        friction = two_phase_gradient(
            int(setup.friction), x, mass_flux, node.diameter, setup.roughness, liquid, vapour, local.surface_tension
        )
        volume = x**2 / (fluid.void * vapour[0]) + (1 - x) ** 2 / ((1 - fluid.void) * liquid[0])
    else:
        friction = single_phase_gradient(mass_flux, node.diameter, setup.roughness, liquid[0], liquid[1])
        volume = 1 / fluid.density
    head = 0.5 * mass_flux**2 * (x / fluid.vapour_density + (1 - x) / fluid.liquid_density)
    gradient = math.copysign(friction, flow) + GRAVITY * fluid.density
    return Forces(gradient, mass_flux**2 * volume, math.copysign(head, flow), fluid.density)


@kernel
def cell_drop(node: Record, bottom: Forces, top: Forces) -> float:
    """Return the steady pressure drop over a cell, by the trapezoid rule."""
    distributed = node.length * (bottom.gradient + top.gradient) + node.loss * (bottom.head + top.head)
    return 0.5 * distributed + top.momentum_flux - bottom.momentum_flux


@kernel
def reference_flux(setup: Record, node: Record, flow: float) -> float:
    return max(flow / node.area, setup.least_mass_flux)


@subroutine
def _steady_forces(
    water: Water, setup: Record, node: Record, target: Record, heat: float, pressure: float, local: Record
) -> Forces:
    """Return the forces at a face of the steady channel that has `heat` W upstream of it."""
    set_pressure(water.saturation, setup, node, pressure, local)
    local.reference_flux = reference_flux(setup, node, target.flow)
    local.wall_flux = target.power * node.flux_per_watt
    onset = relaxed_onset(setup, node, local, 0.0, 0.0, math.nan, target.inlet_enthalpy)
    return forces(water.states, setup, node, local, target.inlet_enthalpy + heat / target.flow, onset, target.flow)


@subroutine
def march_pressure_back(water: Water, setup: Record, nodes: Records, target: Record, local: Record) -> bool:
    """Set each node's pressure offset from the steady momentum balance, and return whether the exit chokes.

    Marching back from the outlet, with each face's properties at its own pressure, stays stable where lagging the
    pressure by a time step diverges.
    """
    last = len(nodes) - 1
    heat, pressure, drop = target.power, target.pressure, 0.0
    top = _steady_forces(water, setup, nodes[last], target, heat, pressure, local)
    nudge = 1e-3 * pressure
    nudged = _steady_forces(water, setup, nodes[last], target, heat, pressure + nudge, local)
    choked = top.momentum_flux - nudged.momentum_flux > nudge
    nodes[last].pressure_offset = 0.0
    for i in range(last, 0, -1):
        heat -= target.power * nodes[i].flux_per_watt * setup.heated_perimeter * nodes[i].length
        search = start_search(pressure + drop, pressure, math.inf)
        while search.iteration < MAX_ITERATIONS:
            bottom = _steady_forces(water, setup, nodes[i - 1], target, heat, search.guess, local)
            drop = max(cell_drop(nodes[i], bottom, top), 0.0)
            residual = search.guess - pressure - drop
            if min(abs(residual), search.high - search.low) < _PROFILE_TOLERANCE * pressure:
                break
            search = refine(search, residual, 1.0, pressure)
        pressure, top = pressure + drop, bottom
        nodes[i - 1].pressure_offset = pressure - target.pressure
    return choked


@entry_point
def face_pressures(
    water: Water, setup: Records, nodes: Records, clock: Records, cells: Records, scratch: Records, pressures: Array
) -> None:
    """Fill `pressures` (snapshot, face), inlet first. One channel serves all snapshots, or each has its own."""
    local = scratch[0]
    for k in range(len(clock)):
        channel, now = min(k, len(setup) - 1), clock[k]
        top = Forces(0.0, 0.0, 0.0, 0.0)
        count = nodes.shape[1]
        pressures[k, count] = now.pressure
        for face in range(count, -1, -1):
            node, cell = nodes[channel, max(face - 1, 0)], cells[k, max(face - 1, 0)]
            set_pressure(water.saturation, setup[channel], node, now.pressure + node.pressure_offset, local)
            local.reference_flux = reference_flux(setup[channel], node, now.flow)
            state = (cell.enthalpy, cell.onset, cell.flow) if face > 0 else (now.inlet_enthalpy, 0.0, now.flow)
            bottom = forces(water.states, setup[channel], node, local, state[0], state[1], state[2])
            if face < count:
                above = nodes[channel, face]
                inertia = cells[k, face].flow_rise * above.length / above.area
                pressures[k, face] = pressures[k, face + 1] + cell_drop(above, bottom, top) + inertia
            top = bottom
