"""Where a solid's surface law meets the boiling curve: its temperature and flux, given the water beside it."""

import math
from typing import NamedTuple

from pysub.arrays import Array, Records
from pysub.closures.choices import CHEN, JENS_LOTTES
from pysub.closures.dry_wall import film_coefficient, minimum_film_temperature
from pysub.closures.wet_wall import chen, convection, nucleation
from pysub.kernel import kernel, subroutine
from pysub.solver.conduction import SurfaceLaw
from pysub.solver.problem import Duct, Node, Setup
from pysub.solver.state import Cell, Wall, Workspace
from pysub.solver.superheat import actual_quality, equilibrium_quality
from pysub.water.layout import CONDUCTIVITY, PRANDTL, VISCOSITY
from pysub.water.lookup import Saturated, liquid_at, read

_CONTACT_ITERATIONS = 4
_LAST_LIQUID = 2e-3  # the liquid fraction below which contact with a wall fades out
_LEAST_BOILING_FLUX = 1e3  # W/m2 at which Jens and Lottes' coefficient is taken


class WetCurve(NamedTuple):
    """A wet wall's flux is the greater of convection's, equation (17), and boiling's, (18):

    q = h (T_sat - T_liquid) + h_boiling (T - T_sat) + K (T - T_sat)^2
    """

    convective: float  # h
    boiling_convective: float  # h_boiling, which only Chen's correlation has
    nucleate: float  # K
    liquid_temperature: float
    saturation_temperature: float


class Transition(NamedTuple):
    """The part of equation (19) in which liquid touches a dry wall."""

    crisis_temperature: float
    leidenfrost: float
    contact: float  # the share of the critical flux for which there is liquid


@kernel
def liquid_convection(
    duct: Duct, table: Array, saturated: Saturated, enthalpy: float, mass_flux: float, diameter: float
) -> float:
    """Return the coefficient of equation (17) in W/m2/K, for liquid of some enthalpy."""
    place = liquid_at(saturated, enthalpy)
    return convection(
        mass_flux=mass_flux,
        diameter=diameter,
        viscosity=read(table, saturated, place, VISCOSITY),
        conductivity=read(table, saturated, place, CONDUCTIVITY),
        prandtl=read(table, saturated, place, PRANDTL),
        factor=duct.setup.convection_factor,
        laminar=duct.setup.laminar_nusselt,
    )


@subroutine
def set_convection(duct: Duct, work: Workspace, cells: Records[Cell]) -> None:
    """Give solved cells their coefficient, which all of their walls share."""
    for c in range(len(duct.nodes)):
        for i in range(duct.nodes.shape[1]):
            node, cell, water = duct.nodes[c, i], cells[c, i], work.saturated[i + 1]
            mass_flux = abs(cell.flow) / node.area
            cell.convection = liquid_convection(duct, work.water_table, water, cell.enthalpy, mass_flux, node.diameter)


@kernel
def wet_curve(setup: Setup, node: Node, water: Saturated, cell: Cell, wall: Wall) -> WetCurve:
    """Return the curve with its coefficients taken at the wall's last state."""
    convective = cell.convection
    nucleate = nucleation(setup.boiling, water.pressure)
    if setup.boiling == JENS_LOTTES:
        nucleate *= math.sqrt(max(wall.flux, _LEAST_BOILING_FLUX) / 1e6)
    elif setup.boiling == CHEN:
        quality = equilibrium_quality(water, cell.enthalpy)
        last_superheat = max(wall.temperature - water.saturation_temperature, 1.0)
        enhancement, nucleate = chen(water, quality, abs(cell.flow) / node.area, node.diameter, last_superheat)
        convective *= enhancement
    return WetCurve(
        convective=convective,
        boiling_convective=convective if setup.boiling == CHEN else 0.0,
        nucleate=nucleate,
        liquid_temperature=min(cell.temperature, water.saturation_temperature),
        saturation_temperature=water.saturation_temperature,
    )


@kernel
def wet_flux(curve: WetCurve, temperature: float) -> float:
    superheat = temperature - curve.saturation_temperature
    beyond_saturation = curve.convective * superheat
    if superheat > 0:
        beyond_saturation = max(beyond_saturation, (curve.boiling_convective + curve.nucleate * superheat) * superheat)
    return curve.convective * (curve.saturation_temperature - curve.liquid_temperature) + beyond_saturation


@kernel
def meet_wet_curve(curve: WetCurve, law: SurfaceLaw) -> tuple[float, float]:
    """Return the temperature at which a solid gives `wet_flux`, and by how much that follows the liquid's."""
    linear = law.conductance + curve.convective
    excess_flux = law.intercept - linear * curve.saturation_temperature + curve.convective * curve.liquid_temperature
    superheat, response = excess_flux / linear, curve.convective / linear
    if excess_flux > 0:
        linear = law.conductance + curve.boiling_convective
        slope = math.sqrt(linear**2 + 4 * curve.nucleate * excess_flux)
        if 2 * excess_flux < superheat * (linear + slope):
            superheat, response = 2 * excess_flux / (linear + slope), curve.convective / slope
    return curve.saturation_temperature + superheat, response


@kernel
def transition_of(curve: WetCurve, water: Saturated, cell: Cell, critical_flux: float) -> Transition:
    crisis_temperature = water.saturation_temperature + math.sqrt(critical_flux / curve.nucleate)
    minimum = minimum_film_temperature(water, equilibrium_quality(water, cell.enthalpy))
    return Transition(
        crisis_temperature=crisis_temperature,
        leidenfrost=max(minimum, crisis_temperature + 1),
        contact=min((1 - cell.void) / _LAST_LIQUID, 1.0),
    )


@kernel
def contact_flux(transition: Transition, peak_flux: float, film_flux: float, temperature: float) -> float:
    """Return what liquid adds to a dry wall's film boiling, equation (19): w (q_crit - q_film)."""
    cooled = (transition.leidenfrost - temperature) / (transition.leidenfrost - transition.crisis_temperature)
    return min(max(cooled, 0.0), 1.0) ** 2 * max(peak_flux - max(film_flux, 0.0), 0.0)


@subroutine
def film_coefficient_at(
    table: Array, setup: Setup, node: Node, water: Saturated, cell: Cell, temperature: float
) -> float:
    return film_coefficient(
        choice=setup.film_boiling,
        states=table,
        water=water,
        mass_flux=abs(cell.flow) / node.area,
        diameter=node.diameter,
        quality=actual_quality(water, cell),
        void=cell.void,
        wall_temperature=temperature,
        vapour_temperature=cell.vapour_temperature,
    )


@subroutine
def meet_boiling_curve(
    table: Array, setup: Setup, node: Node, water: Saturated, cell: Cell, law: SurfaceLaw, wall: Wall
) -> float:
    """Update a wall from its last state, and return by how much its temperature would follow the water's."""
    curve = wet_curve(setup, node, water, cell, wall)
    temperature, response = meet_wet_curve(curve, law)
    response *= cell.void < 1
    if wall.dry > 0:
        if_wet = law.intercept - law.conductance * temperature
        transition = transition_of(curve, water, cell, wall.critical_flux)
        may_rewet = transition.contact == 1 and not wall.in_crisis and wall.critical_flux > 0
        if may_rewet and wall.temperature <= transition.crisis_temperature and if_wet < wall.critical_flux:
            wall.dry = 0.0
        else:
            film, sink = film_coefficient_at(table, setup, node, water, cell, wall.temperature), cell.vapour_temperature
            peak_flux = min(wall.critical_flux, if_wet) * transition.contact  # never more than a wet wall would give
            peak_flux *= wall.temperature < transition.leidenfrost
            # Contact falls as the wall heats, so it cannot join the linear solve: iterate from the old temperature.
            temperature = wall.temperature
            for _ in range(_CONTACT_ITERATIONS):
                by_contact = contact_flux(transition, peak_flux, film * (temperature - sink), temperature)
                temperature = (law.intercept - by_contact + film * sink) / (law.conductance + film)
            response = film / (law.conductance + film) if cell.enthalpy > water.liquid_enthalpy else 0.0
    wall.temperature, wall.flux = temperature, law.intercept - law.conductance * temperature
    return response
