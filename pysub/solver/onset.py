"""The multiple of a steady state's power at which nucleate boiling starts, at the same flows and inlet state.

Until then the water is liquid. Its enthalpy rise is in proportion to the power, and its pressure is that of liquid.
"""

import math
from typing import NamedTuple

from pysub.arrays import Array
from pysub.closures.friction import single_phase_gradient
from pysub.closures.wet_wall import nucleation_superheat
from pysub.kernel import entry_point, kernel, subroutine
from pysub.solver.boiling_curve import liquid_convection
from pysub.solver.problem import Duct, Ducts
from pysub.solver.state import INLET, States, Water, Workspace, duct_at, water_at
from pysub.water.layout import DENSITY, TEMPERATURE, VISCOSITY
from pysub.water.lookup import liquid_at, read, saturate

_MAX_SURVEYS, _SETTLED = 3, 3e-3  # a ratio that moves less leaves the pressures and the first node as they were
_MAX_ITERATIONS, _TOLERANCE = 40, 1e-4
_LEAST_FLUX = 1.0  # W/m2
_DENSEST = 1010.0  # kg/m3
_ALLOWANCE = 1.1  # for the dips in convection and heat capacity between the inlet and saturation


class _Screen(NamedTuple):
    """Rules a node out without a look-up: no wall boils before it is hotter than the lowest boiling point."""

    subcooling: float  # J/kg, of the inlet at that boiling point
    rise_per_flux: float  # the most J/kg by which liquid at a wall's temperature exceeds the bulk, for each W/m2


@entry_point
def onset_ratios(ducts: Ducts, work: Workspace, states: States, peak_flux: Array, ratios: Array) -> None:
    """Fill in each duct's ratio; NaN if it is unheated. `peak_flux` (channel, node) is scratch space."""
    for index in range(len(ratios)):
        duct, water, walls = duct_at(ducts, index), water_at(states, index), states.walls[index]
        for c in range(peak_flux.shape[0]):
            for i in range(peak_flux.shape[1]):
                peak_flux[c, i] = 0.0
        for s in range(walls.shape[0]):
            for i in range(walls.shape[1]):
                c = duct.surfaces[s].channel
                peak_flux[c, i] = max(peak_flux[c, i], walls[s, i].flux)
        ratios[index] = _onset_ratio(duct, work, water, peak_flux)


@subroutine
def _onset_ratio(duct: Duct, work: Workspace, water: Water, peak_flux: Array) -> float:
    """Solve for the likeliest node's ratio. Then survey the nodes that might boil at it, and solve for the first."""
    saturate(work.saturation_table, water.clock.pressure, work.saturated[-1])
    subcooling = work.saturated[-1].liquid_enthalpy - water.clock.inlet_enthalpy
    if not water.clock.power > 0:
        return math.nan
    if subcooling <= 0:
        return 0.0
    screen, greatest, channel, node = _screen(duct, work, water), 0.0, 0, 0
    channels, nodes = duct.nodes.shape
    for c in range(channels):
        for i in range(nodes):
            rise = _most_rise(screen, water, peak_flux[c, i], c, i)
            if rise > greatest:
                greatest, channel, node = rise, c, i
    if greatest == 0:
        return math.nan
    _set_liquid_pressures(duct, work, water, subcooling / greatest, node)
    ratio = _solved_ratio(duct, work, water, peak_flux[channel, node], subcooling / greatest, channel, node)
    for _ in range(_MAX_SURVEYS):
        surveyed, needed, lowest = ratio, max(screen.subcooling / ratio, 0.0), node
        for c in range(channels):
            for i in range(lowest):
                if _most_rise(screen, water, peak_flux[c, i], c, i) > needed:
                    lowest = i
                    break
        _set_liquid_pressures(duct, work, water, ratio, lowest)
        least = math.inf
        for c in range(channels):
            for i in range(lowest, nodes):
                if _most_rise(screen, water, peak_flux[c, i], c, i) > needed or (c == channel and i == node):
                    estimate = _better_ratio(duct, work, water, peak_flux[c, i], ratio, c, i)
                    if estimate < least:
                        least, channel, node = estimate, c, i
        if least == math.inf:
            return math.nan
        ratio = _solved_ratio(duct, work, water, peak_flux[channel, node], least, channel, node)
        if abs(ratio - surveyed) <= _SETTLED * surveyed:
            break
    return ratio


@subroutine
def _screen(duct: Duct, work: Workspace, water: Water) -> _Screen:
    """Take the worst of everything: the slowest flow in the widest channel, and the lowest pressure."""
    table, saturated, inlet = work.water_table, work.saturated[0], water.clock.inlet_enthalpy
    slowest, fastest, widest, fall = math.inf, 0.0, 0.0, 0.0
    for c in range(len(duct.nodes)):
        for i in range(duct.nodes.shape[1]):
            node = duct.nodes[c, i]
            mass_flux = abs(water.cells[c, i].flow) / node.area
            slowest, fastest, widest = min(slowest, mass_flux), max(fastest, mass_flux), max(widest, node.diameter)
            fall += max(-node.gravity, 0.0) * node.length * (c == 0)
    suction = _DENSEST * fall + 0.5 * fastest**2 / work.saturated[-1].liquid_density
    saturate(work.saturation_table, water.clock.pressure - suction, saturated)
    coefficient = min(
        liquid_convection(duct, table, saturated, inlet, slowest, widest),
        liquid_convection(duct, table, saturated, saturated.liquid_enthalpy, slowest, widest),
    )
    return _Screen(saturated.liquid_enthalpy - inlet, _ALLOWANCE * saturated.liquid_heat_capacity / coefficient)


@kernel
def _most_rise(screen: _Screen, water: Water, flux: float, c: int, i: int) -> float:
    """Return a bound on the enthalpy of liquid at a wall's temperature, less the inlet's; 0 for an unheated wall."""
    rise = water.cells[c, i].enthalpy - water.clock.inlet_enthalpy
    return max(rise, 0.0) + screen.rise_per_flux * flux if flux > _LEAST_FLUX else 0.0


@subroutine
def _solved_ratio(duct: Duct, work: Workspace, water: Water, flux: float, ratio: float, c: int, i: int) -> float:
    for _ in range(_MAX_ITERATIONS):
        last, ratio = ratio, _better_ratio(duct, work, water, flux, ratio, c, i)
        if abs(ratio - last) <= _TOLERANCE * last:
            break
    return ratio


@subroutine
def _better_ratio(duct: Duct, work: Workspace, water: Water, flux: float, ratio: float, c: int, i: int) -> float:
    """Scale a ratio by the rise in the wall's temperature that boiling needs, over the rise that the ratio gives."""
    table, saturated, node, cell = work.water_table, work.saturated[i + 1], duct.nodes[c, i], water.cells[c, i]
    enthalpy = water.clock.inlet_enthalpy + ratio * (cell.enthalpy - water.clock.inlet_enthalpy)
    coefficient = liquid_convection(duct, table, saturated, enthalpy, abs(cell.flow) / node.area, node.diameter)
    bulk = read(table, saturated, liquid_at(saturated, enthalpy), TEMPERATURE)
    bulk += max(enthalpy - saturated.liquid_enthalpy, 0.0) / saturated.liquid_heat_capacity
    inlet = read(table, saturated, liquid_at(saturated, water.clock.inlet_enthalpy), TEMPERATURE)
    needed = saturated.saturation_temperature + nucleation_superheat(ratio * flux, saturated.pressure) - inlet
    return ratio * needed / max(bulk + ratio * flux / coefficient - inlet, 1e-12)


@subroutine
def _set_liquid_pressures(duct: Duct, work: Workspace, water: Water, ratio: float, lowest: int) -> None:
    """Saturate each node from the outlet to `lowest` at the pressure that liquid would have, above any outlet loss."""
    pressure, inlet = water.clock.pressure, water.clock.inlet_enthalpy
    for i in range(duct.nodes.shape[1] - 1, lowest - 1, -1):
        saturated = work.saturated[min(i + 2, duct.nodes.shape[1])]
        area = at_top = in_cell = 0.0
        for c in range(len(duct.nodes)):
            node, cell = duct.nodes[c, i], water.cells[c, i]
            below = water.cells[c, i - 1] if i > 0 else water.ends[c, INLET]
            place = liquid_at(saturated, inlet + ratio * (cell.enthalpy - inlet))
            density, mass_flux = read(work.water_table, saturated, place, DENSITY), abs(cell.flow) / node.area
            viscosity, head = read(work.water_table, saturated, place, VISCOSITY), 0.5 * mass_flux**2 / density
            friction = single_phase_gradient(
                mass_flux, node.diameter, duct.setup.roughness, duct.setup.laminar_friction, density, viscosity
            )
            speeding_up = head - 0.5 * (below.flow / duct.nodes[c, max(i - 1, 0)].area) ** 2 / density
            area, at_top = area + node.area, at_top + node.area * node.top_loss * head
            in_cell += node.area * ((friction + density * node.gravity) * node.length + node.loss * head + speeding_up)
        saturate(work.saturation_table, pressure + at_top / area, work.saturated[i + 1])
        pressure += (at_top + in_cell) / area
