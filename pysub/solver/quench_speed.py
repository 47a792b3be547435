"""The speed at which conduction lets a quench front travel along a wall, equations (37) to (40).

Seen from the front, the solid's temperature is steady. The boiling curve is replaced by two straight lines, for which
that two-dimensional problem has an exact solution, whatever the layers of the solid. Temperatures are measured down
from the dry wall's, by the integral of the conductivity, and fluxes up from the dry wall's.
"""

import math
from typing import NamedTuple

from pysub.arrays import Array, Records
from pysub.kernel import kernel, subroutine
from pysub.roots import MAX_ITERATIONS, refine, start_search
from pysub.solver.boiling_curve import (
    contact_flux,
    film_coefficient_at,
    meet_wet_curve,
    transition_of,
    wet_curve,
    wet_flux,
)
from pysub.solver.conduction import SurfaceLaw, conduction_at, storage_at
from pysub.solver.problem import Node, RadialPoint, Setup
from pysub.solver.state import Cell, Ring, Wall, Workspace
from pysub.water.lookup import Saturated

_SAMPLES = 12  # on each of the boiling curve's three parts
_LEAST_DRY_SLOPE, _MOST_DRY_SLOPE = 1e-6, 0.9  # of the wet line's
_SLICES = 8  # of a layer, each twice as thick as the one before
_HIGHEST_WAVENUMBER, _LOWEST_WAVENUMBER, _LOG_SPACING = 1e6, 1e-7, 1.1  # 1/m; 1/m; -
_TOLERANCE = 1e-3
_FASTEST = 100.0  # m/s
_SLIGHT_RISE = 0.5  # K
_PRECOOLING_WEIGHT = 2.0  # fitted to two-dimensional solutions in which the dry wall cools fast


class Site(NamedTuple):
    """The cell that a front is crossing, with its wall and the solid behind that."""

    setup: Setup
    node: Node
    water: Saturated
    cell: Cell
    wall: Wall
    mesh: Records[RadialPoint]
    rings: Records[Ring]


class Ahead(NamedTuple):
    """The dry wall in front of a quench front."""

    temperature: float
    slope: float  # K/m, in the direction of travel
    warming: float  # K/s
    critical_flux: float


class TwoLines(NamedTuple):
    """The extra flux is -dry_slope drop up to `front_drop`, and wet_slope (wet_drop - drop) beyond it."""

    dry_slope: float
    wet_slope: float
    front_drop: float
    wet_drop: float


class Layer(NamedTuple):
    depth: float
    thickness: float
    conductivity: float
    heat_capacity: float  # J/m3/K


class Solid(NamedTuple):
    outer: Layer
    inner: Layer  # a pellet or a plate's meat. A plain wall's has no thickness
    contact_resistance: float
    curvature: float  # the area at a depth is the surface's times 1 + curvature depth


@subroutine
def quench_speed(work: Workspace, site: Site, ahead: Ahead) -> float:
    """Return the speed in m/s of a front into a dry wall. It is 0 where the front cannot advance.

    A front draws heat from some way ahead, so it answers to the wall's temperature there.
    """
    rise = speed = 0.0
    for _ in range(2):
        felt = Ahead(ahead.temperature + rise, 0.0, ahead.warming, ahead.critical_flux)
        speed, precooled_length = _into_even_wall(work, site, felt)
        rise = ahead.slope * precooled_length
        rise = max(rise, -0.5 * (ahead.temperature - site.water.saturation_temperature))
        if abs(rise) < _SLIGHT_RISE:
            break
    return speed


@subroutine
def _into_even_wall(work: Workspace, site: Site, ahead: Ahead) -> tuple[float, float]:
    """Return the speed into a wall of one temperature, and the length in m over which the front cools it beforehand."""
    setup, node, water, cell, wall, mesh, rings = site
    temperature, _, warming, critical_flux = ahead
    table, solids, material = work.water_table, work.solid_table, mesh[0].material
    curve, sink = wet_curve(setup, node, water, cell, wall), cell.vapour_temperature
    transition = transition_of(curve, water, cell, critical_flux)
    peak_flux = critical_flux * transition.contact
    dry_flux = film_coefficient_at(table, setup, node, water, cell, temperature) * (temperature - sink)
    dry_flux += contact_flux(transition, peak_flux, dry_flux, temperature)
    storing = 0.0
    for j in range(len(mesh)):
        storing += warming * storage_at(solids, mesh[j], rings[j].temperature)[0]
    storing = max(storing, -dry_flux)
    if not (dry_flux + storing < peak_flux and temperature > transition.crisis_temperature):
        return 0.0, 0.0
    wet_temperature, _ = meet_wet_curve(curve, SurfaceLaw(intercept=dry_flux + storing, conductance=0.0))
    leidenfrost = min(transition.leidenfrost, temperature)
    bounds = (temperature, leidenfrost, transition.crisis_temperature, wet_temperature)

    middle = 0.5 * (wet_temperature + leidenfrost)
    dry_integral = conduction_at(solids, material, temperature)[1]
    conductivity = (dry_integral - conduction_at(solids, material, middle)[1]) / (temperature - middle)
    wet_drop = (dry_integral - conduction_at(solids, material, wet_temperature)[1]) / conductivity
    dry_slope = area = moment = precooling = 0.0
    for part in range(3):  # film boiling, which sets the dry line; then transition and the wet wall
        width, drop = (bounds[part] - bounds[part + 1]) / _SAMPLES, 0.0
        for sample in range(_SAMPLES * (width > 0)):
            surface = bounds[part] - (sample + 0.5) * width
            if part < 2:
                flux = film_coefficient_at(table, setup, node, water, cell, surface) * (surface - sink)
                flux += contact_flux(transition, peak_flux, flux, surface)
            else:
                flux = min(wet_flux(curve, surface), peak_flux)
            local_conductivity, integral = conduction_at(solids, material, surface)
            drop, weight = (dry_integral - integral) / conductivity, width * local_conductivity / conductivity
            nearness = min(drop / (temperature - middle), 1.0)
            above_dry_line = flux - dry_flux - storing * nearness * (1 - math.log(nearness)) + dry_slope * drop
            area, moment = area + weight * above_dry_line, moment + weight * above_dry_line * (wet_drop - drop)
        if part == 0 and width > 0:
            drop = (dry_integral - conduction_at(solids, material, leidenfrost)[1]) / conductivity
            dry_slope, precooling, area, moment = max(-2 * area / drop**2, 0.0), max(area, 0.0), 0.0, 0.0
    if not (area > 0 and moment > 0):
        return 0.0, 0.0

    stored = storage_at(solids, mesh[0], temperature)[1] - storage_at(solids, mesh[0], middle)[1]
    solid = _solid_of(solids, mesh, rings, conductivity, stored / (mesh[0].volume * (temperature - middle)))
    lines, outer = _two_lines(dry_slope, wet_drop, area, moment), solid.outer
    speed = travelling_speed(solid, lines) * (1 + _PRECOOLING_WEIGHT * precooling / area)
    carried = 0.5 * speed * outer.heat_capacity / outer.conductivity
    decay = carried + math.sqrt(carried**2 + lines.dry_slope / (outer.conductivity * outer.thickness))
    return speed, (speed > 0) / decay


@kernel
def _two_lines(dry_slope: float, wet_drop: float, area: float, moment: float) -> TwoLines:
    """Return the wet line that has the boiling curve's area above the dry line, and its moment: equation (38)."""
    offset = dry_slope * wet_drop
    width = min(6 * moment / (2 * area + math.sqrt(max(4 * area**2 - 6 * offset * moment, 0.0))), 0.95 * wet_drop)
    wet_slope = max(dry_slope + 2 * (area - offset * width) / width**2, dry_slope / _MOST_DRY_SLOPE)
    return TwoLines(max(dry_slope, _LEAST_DRY_SLOPE * wet_slope), wet_slope, wet_drop - width, wet_drop)


@kernel
def _solid_of(
    solids: Array, mesh: Records[RadialPoint], rings: Records[Ring], conductivity: float, heat_capacity: float
) -> Solid:
    """Return the layers behind a surface, given the outer one's properties. The inner one's are those at its rim."""
    last, volume = 0, mesh[0].volume
    while last + 1 < len(mesh) and mesh[last + 1].path > 0:
        last += 1
        volume += mesh[last].volume
    thickness, rim = mesh[last].depth, min(last + 1, len(mesh) - 1)
    inner = Layer(
        depth=mesh[rim].depth,
        thickness=mesh[len(mesh) - 1].depth - mesh[rim].depth,
        conductivity=conduction_at(solids, mesh[rim].material, rings[rim].temperature)[0],
        heat_capacity=storage_at(solids, mesh[rim], rings[rim].temperature)[0] / mesh[rim].volume,
    )
    return Solid(
        outer=Layer(depth=0.0, thickness=thickness, conductivity=conductivity, heat_capacity=heat_capacity),
        inner=inner,
        contact_resistance=mesh[rim].contact_resistance,
        curvature=2 * (volume / thickness - 1) / thickness,
    )


@kernel
def travelling_speed(solid: Solid, lines: TwoLines) -> float:
    """Solve equation (39) for the speed in m/s."""
    slopes, outer = lines.dry_slope / lines.wet_slope, solid.outer
    wanted = math.log((1 - (1 - slopes) * lines.front_drop / lines.wet_drop) / math.sqrt(slopes))
    if not wanted > 0:  # the dry wall would spread instead
        return 0.0
    thin_wall = math.sqrt(lines.wet_slope * outer.conductivity / outer.thickness) / outer.heat_capacity
    thin_wall *= (lines.wet_drop - lines.front_drop) / math.sqrt(lines.wet_drop * lines.front_drop)
    search = start_search(math.log(min(thin_wall, 0.5 * _FASTEST)), -math.inf, math.log(_FASTEST))
    while search.iteration < MAX_ITERATIONS and not abs(search.guess - search.previous) < _TOLERANCE:
        residual = math.log(_phase_integral(solid, lines, math.exp(search.guess)) / wanted)
        search = refine(search, residual, min(1 / wanted, 1.0), 2.0)
    return math.exp(search.guess)


@subroutine
def _phase_integral(solid: Solid, lines: TwoLines, speed: float) -> float:
    """Return the left side of equation (39), by the trapezoidal rule in the logarithm of the wavenumber."""
    total, wavenumber = 0.0, _HIGHEST_WAVENUMBER
    while wavenumber > _LOWEST_WAVENUMBER:
        admittance = 0j
        if solid.inner.thickness > 0:
            admittance = _through(solid.inner, solid.curvature, wavenumber, speed, admittance)
            admittance = _behind(admittance, solid.contact_resistance)
        admittance = _through(solid.outer, solid.curvature, wavenumber, speed, admittance)
        ratio = (admittance + lines.dry_slope) * (admittance + lines.wet_slope).conjugate()
        phase = math.atan2(ratio.imag, ratio.real)
        total += phase
        if admittance.real < lines.dry_slope and phase < 0.1 * _TOLERANCE * total:
            break
        wavenumber *= math.exp(-_LOG_SPACING)
    return total * _LOG_SPACING / math.pi


@subroutine
def _through(layer: Layer, curvature: float, wavenumber: float, speed: float, admittance: complex) -> complex:
    """Carry a wave's flux for each kelvin from the back of a layer to its front: equation (40)."""
    uptake = complex(layer.conductivity * wavenumber**2, layer.heat_capacity * speed * wavenumber)
    far, width = layer.depth + layer.thickness, layer.thickness * 2 ** (_SLICES - 1) / (2**_SLICES - 1)
    for _ in range(_SLICES):
        area = 1 + curvature * (far - 0.5 * width)
        half_slice = uptake * (0.5 * area * width)
        admittance = _behind(admittance + half_slice, width / (area * layer.conductivity)) + half_slice
        far, width = far - width, 0.5 * width
    return admittance


@kernel
def _behind(admittance: complex, resistance: float) -> complex:
    return admittance / (1 + admittance * resistance)
