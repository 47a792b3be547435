"""Radial conduction in a wall or rod at one height, equation (16), per unit of its wetted surface:

    rate (heat_j - past heat_j) = source_j + (T_j+1 - T_j) / R_j+1 - (T_j - T_j-1) / R_j

`eliminate` reduces this tridiagonal system to a relation between the surface's temperature and flux, and
`substitute` recovers the temperatures once the surface's is known. Properties are taken at the old temperatures.

The conductivity in R is the mean between its two temperatures, so a steady solid needs no iteration: the integral of
the conductivity rises by the heat that crosses each path, times that path.
"""

from typing import NamedTuple

from pysub.arrays import Array, Record, Records
from pysub.closures import solids
from pysub.kernel import kernel
from pysub.solver.problem import RadialPoint
from pysub.solver.state import Ring, Stencil, Wall, past

_SAME_TEMPERATURE = 1e-3  # K, within which a mean conductivity would be lost in rounding


class Elimination(Record):
    """At one radial point: T = offset + gain T_before, and the heat stored is base_heat + capacity T."""

    offset: float
    gain: float
    base_heat: float
    capacity: float


class SurfaceLaw(NamedTuple):
    """A solid seen from the water: it gives the flux `intercept - conductance * T_surface`."""

    intercept: float
    conductance: float


@kernel
def _place(temperature: float) -> tuple[int, float]:
    """Return the row of the solids' table that holds at a temperature, and the kelvins beyond that row's own."""
    position = (temperature - solids.FIRST_TEMPERATURE) / solids.TEMPERATURE_STEP
    row = int(min(position, solids.TEMPERATURES - 1)) if position > 0 else 0
    return row, (position - row) * solids.TEMPERATURE_STEP


@kernel
def conduction_at(table: Array, material: int, temperature: float) -> tuple[float, float]:
    """Return the conductivity and its integral."""
    row, beyond = _place(temperature)
    conductivity = table[material, row, solids.CONDUCTIVITY]
    return conductivity, table[material, row, solids.CONDUCTIVITY_INTEGRAL] + conductivity * beyond


@kernel
def storage_at(table: Array, point: RadialPoint, temperature: float) -> tuple[float, float]:
    """Return a point's heat capacity and its stored heat, per unit of surface."""
    row, beyond = _place(temperature)
    capacity = table[point.material, row, solids.HEAT_CAPACITY]
    return capacity * point.volume, (table[point.material, row, solids.STORED_HEAT] + capacity * beyond) * point.volume


@kernel
def _across(table: Array, material: int, temperature: float, rise: float) -> float:
    """Return the temperature at which the conductivity's integral is `rise` above that at another."""
    conductivity, integral = conduction_at(table, material, temperature)
    row, integral = _place(temperature + rise / conductivity)[0], integral + rise
    while row > 0 and table[material, row, solids.CONDUCTIVITY_INTEGRAL] > integral:
        row -= 1
    while row < solids.TEMPERATURES - 1 and table[material, row + 1, solids.CONDUCTIVITY_INTEGRAL] < integral:
        row += 1
    beyond = (integral - table[material, row, solids.CONDUCTIVITY_INTEGRAL]) / table[material, row, solids.CONDUCTIVITY]
    return solids.FIRST_TEMPERATURE + row * solids.TEMPERATURE_STEP + beyond


@kernel
def conduct_steadily(table: Array, mesh: Records[RadialPoint], wall: Wall, rings: Records[Ring]) -> None:
    """Fill in the rings of a solid that gives its surface all that it generates."""
    temperature, crossing = wall.temperature, wall.flux
    for j in range(len(mesh)):
        point = mesh[j]
        temperature += crossing * point.contact_resistance
        if point.path > 0:
            temperature = _across(table, point.material, temperature, crossing * point.path)
        rings[j].temperature, rings[j].heat = temperature, storage_at(table, point, temperature)[1]
        crossing -= wall.flux * point.source_share


@kernel
def eliminate(
    table: Array,
    mesh: Records[RadialPoint],
    stencil: Stencil,
    generated: float,
    older: Records[Ring],
    old: Records[Ring],
    sweep: Records[Elimination],
) -> SurfaceLaw:
    """Sweep from the far side to the surface of a solid that generates `generated` W/m2."""
    intercept = conductance = far_integral = 0.0
    for j in range(len(mesh) - 1, -1, -1):
        conductivity, integral = conduction_at(table, mesh[j].material, old[j].temperature)
        capacity, heat = storage_at(table, mesh[j], old[j].temperature)
        if j < len(mesh) - 1:
            resistance, rise = mesh[j + 1].contact_resistance, old[j + 1].temperature - old[j].temperature
            if mesh[j + 1].path > 0:  # which lies within one material
                is_even = abs(rise) < _SAME_TEMPERATURE
                resistance += mesh[j + 1].path * (1 / conductivity if is_even else rise / (far_integral - integral))
            gain = 1 / (1 + conductance * resistance)
            sweep[j + 1].gain, sweep[j + 1].offset = gain, intercept * resistance * gain
            intercept, conductance = intercept * gain, conductance * gain
        sweep[j].capacity, sweep[j].base_heat = capacity, heat - capacity * old[j].temperature
        stored = past(stencil, old[j].heat, older[j].heat) - sweep[j].base_heat
        intercept += generated * mesh[j].source_share + stored * stencil.rate
        conductance += capacity * stencil.rate
        far_integral = integral
    return SurfaceLaw(intercept=intercept, conductance=conductance)


@kernel
def substitute(sweep: Records[Elimination], surface_temperature: float, rings: Records[Ring]) -> None:
    temperature = surface_temperature
    for j in range(len(sweep)):
        if j > 0:
            temperature = sweep[j].offset + sweep[j].gain * temperature
        rings[j].temperature = temperature
        rings[j].heat = sweep[j].base_heat + sweep[j].capacity * temperature


@kernel
def overheat(mesh: Records[RadialPoint], rings: Records[Ring], highest: float) -> float:
    """Return a solid's highest temperature over its limit, or the `highest` so far if that is more."""
    for j in range(len(mesh)):
        if rings[j].temperature > highest * mesh[j].temperature_limit:
            highest = rings[j].temperature / mesh[j].temperature_limit
    return highest
