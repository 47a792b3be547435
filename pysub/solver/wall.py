"""Radial conduction in a wall or rod at one height, and the boiling curve at its surface.

A step has two halves. `conduct` and `couple_wall` reduce the wall to a heat source that is linear in the fluid's
temperature; `finish_wall` recovers the wall's temperatures once the fluid's is known.
"""

import math
from typing import NamedTuple

from pysub.arrays import Array, Record, Records
from pysub.closures import solids
from pysub.closures.choices import CHEN, JENS_LOTTES
from pysub.closures.dry_wall import film_coefficient, minimum_film_temperature
from pysub.closures.wet_wall import chen, convection
from pysub.kernel import kernel, subroutine
from pysub.solver.cell import past
from pysub.solver.mixture import equilibrium_quality
from pysub.solver.records import Stencil
from pysub.solver.superheat import actual_quality
from pysub.water.layout import CONDUCTIVITY, PRANDTL, VISCOSITY
from pysub.water.lookup import liquid_at, read

_CONTACT_ITERATIONS = 4


class Surface(NamedTuple):
    """A wall seen from the water: it gives the flux `offer - conductance * T_surface`."""

    offer: float
    conductance: float


@kernel
def solid_state(table: Array, ring: Record, temperature: float) -> tuple[float, float, float]:
    """Return a ring's conductivity, its heat capacity, and its stored heat, the last two per unit of surface."""
    position = (temperature - solids.FIRST_TEMPERATURE) / solids.TEMPERATURE_STEP
    row = int(min(position, solids.TEMPERATURES - 2)) if position > 0 else 0
    material, beyond = int(ring.material), position - row
    lower, upper = table[material, row, solids.CONDUCTIVITY], table[material, row + 1, solids.CONDUCTIVITY]
    capacity = table[material, row, solids.HEAT_CAPACITY]
    heat = table[material, row, solids.STORED_HEAT] + capacity * beyond * solids.TEMPERATURE_STEP
    return lower + min(beyond, 1.0) * (upper - lower), capacity * ring.volume, heat * ring.volume


@kernel
def conduct(
    table: Array, mesh: Records, stencil: Stencil, generated: float, older: Records, old: Records, new: Records
) -> Surface:
    """Sweep the conduction equations from the far side to the surface of a wall that generates `generated` W/m2."""
    offer = conductance = inner_conductivity = 0.0
    for j in range(len(mesh) - 1, -1, -1):
        conductivity, capacity, heat = solid_state(table, mesh[j], old[j].temperature)
        if j < len(mesh) - 1:
            resistance = 2 * mesh[j + 1].reach / (conductivity + inner_conductivity) + mesh[j + 1].contact
            gain = 1 / (1 + conductance * resistance)
            new[j + 1].gain, new[j + 1].temperature = gain, offer * resistance * gain
            offer, conductance = offer * gain, conductance * gain
        new[j].capacity, new[j].heat = capacity, heat - capacity * old[j].temperature
        offer += (
            generated * mesh[j].source_share + (past(stencil, old[j].heat, older[j].heat) - new[j].heat) * stencil.rate
        )
        conductance += capacity * stencil.rate
        inner_conductivity = conductivity
    return Surface(offer, conductance)


@kernel
def couple_wall(
    states: Array,
    setup: Record,
    node: Record,
    local: Record,
    cell: Record,
    surface: Surface,
    area: float,
    old: Record,
    new: Record,
) -> None:
    """Add the heat from `area` m2 of wall to the sources in `local`. `cell` is the fluid's old state."""
    mass_flux, x = abs(cell.flow) / node.area, equilibrium_quality(local, cell.enthalpy)
    place = liquid_at(local, cell.enthalpy)
    viscosity, conductivity = read(states, local, place, VISCOSITY), read(states, local, place, CONDUCTIVITY)
    convective = convection(mass_flux, node.diameter, viscosity, conductivity, read(states, local, place, PRANDTL))
    nucleate = local.nucleation
    if setup.boiling == JENS_LOTTES:
        nucleate *= math.sqrt(max(old.flux, 1e3) / 1e6)
    elif setup.boiling == CHEN:
        enhancement, nucleate = chen(
            local, x, mass_flux, node.diameter, max(old.temperature - local.saturation_temperature, 1.0)
        )
        convective *= enhancement

    # The wetted wall is the cooler of two: one that convection alone cools, and one that boils, a quadratic.
    linear = surface.conductance + convective
    surplus = surface.offer - linear * local.saturation_temperature + convective * cell.temperature
    superheat, new.response = surplus / linear, convective / linear
    if surplus > 0:
        linear = linear if setup.boiling == CHEN else surface.conductance
        slope = math.sqrt(linear**2 + 4 * nucleate * surplus)
        if 2 * surplus < superheat * (linear + slope):
            superheat, new.response = 2 * surplus / (linear + slope), convective / slope
    new.temperature = local.saturation_temperature + superheat
    new.flux = surface.offer - surface.conductance * new.temperature
    new.conductance, new.dry, new.critical_flux, new.can_wet = surface.conductance, old.dry, old.critical_flux, 0.0
    # A little hysteresis, or a node at a quality of exactly 1 would flicker for ever.
    new.in_steam = 1.0 if x >= 1 - 1e-4 * old.in_steam else 0.0
    if old.dry > 0 or new.in_steam:
        _dry_surface(states, setup, node, local, cell, surface, nucleate, old, new)

    local.heat += area * new.flux
    local.heat_conductance += area * surface.conductance * new.response
    local.dry_heat += area * new.dry * new.flux
    local.dry_conductance += area * new.dry * surface.conductance * new.response


@subroutine
def _dry_surface(
    states: Array,
    setup: Record,
    node: Record,
    local: Record,
    cell: Record,
    surface: Surface,
    nucleate: float,
    old: Record,
    new: Record,
) -> None:
    """Replace the wetted solution in `new` by film and transition boiling, unless the wall is cool enough to rewet."""
    x = equilibrium_quality(local, cell.enthalpy)
    crisis_temperature = local.saturation_temperature + math.sqrt(old.critical_flux / nucleate)
    if x < 1 and old.critical_flux > 0 and old.temperature <= crisis_temperature and new.flux < old.critical_flux:
        new.dry = 0.0
        return
    mass_flux, quality, sink = abs(cell.flow) / node.area, actual_quality(local, cell), cell.vapour_temperature
    film = film_coefficient(
        int(setup.film_boiling), states, local, mass_flux, node.diameter, quality, cell.void, old.temperature, sink
    )
    leidenfrost = max(minimum_film_temperature(local, x), crisis_temperature + 1)
    new.can_wet = 1.0 if x < 1 and old.temperature < leidenfrost else 0.0
    peak = min(old.critical_flux, new.flux) * new.can_wet  # never more than a fully wetted wall would give
    # Liquid contact falls as the wall heats, so it cannot join the linear solve: iterate from the old temperature.
    new.temperature = old.temperature
    for _ in range(_CONTACT_ITERATIONS):
        wetted = min(max((leidenfrost - new.temperature) / (leidenfrost - crisis_temperature), 0.0), 1.0) ** 2
        contact_flux = wetted * max(peak - film * max(new.temperature - sink, 0.0), 0.0)
        new.temperature = (surface.offer - contact_flux + film * sink) / (surface.conductance + film)
    new.flux = surface.offer - surface.conductance * new.temperature
    new.response = film / (surface.conductance + film) if x > 0 else 0.0


@kernel
def finish_wall(fluid_warming: float, wall: Record, rings: Records) -> None:
    """Complete a wall's step, given how much the fluid's temperature rose in it."""
    warming = wall.response * fluid_warming
    wall.temperature += warming
    wall.flux -= wall.conductance * warming
    temperature = wall.temperature
    for j in range(len(rings)):
        if j > 0:
            temperature = rings[j].temperature + rings[j].gain * temperature
        rings[j].temperature = temperature
        rings[j].heat += rings[j].capacity * temperature


@kernel
def wall_unsteadiness(old: Records, new: Records) -> float:
    """Return how far a step moved a wall's surface or its far side, in units of 1,000 K."""
    last = len(old) - 1
    return 1e-3 * max(abs(new[0].temperature - old[0].temperature), abs(new[last].temperature - old[last].temperature))


@kernel
def start_wall(table: Array, mesh: Records, temperature: float, wall: Record, rings: Records) -> None:
    """Put a wall at one temperature, wet and giving no heat."""
    wall.temperature = temperature
    wall.flux = wall.dry = wall.critical_flux = wall.can_wet = wall.in_steam = 0.0
    for j in range(len(rings)):
        rings[j].temperature, rings[j].heat = temperature, solid_state(table, mesh[j], temperature)[2]
