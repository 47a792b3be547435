"""One implicit step of one cell's balances of mass, vapour and energy.

With H = volume times the stencil's rate, W the flow through the top face and S what `Supply` lists:

    (1) mass      H rho + W + W_side                  = S_mass
    (2) vapour    H void rho_v + W_v + W_side X_s     = S_vapour + generation - condensation
    (3) energy    H E + W_v h_v + W_l h_l + W_side h_s= S_energy + heat

(1) gives W. For a given liquid subcooling (2) gives the void, and (3) then says whether that subcooling was right.
"""

import math
from typing import NamedTuple

from pysub.arrays import Array
from pysub.closures.void import Slip, interface, interface_slope, slip, slip_at
from pysub.kernel import kernel, subroutine
from pysub.roots import MAX_ITERATIONS, refine, start_search
from pysub.solver.state import Cell
from pysub.water.layout import DENSITY, TEMPERATURE
from pysub.water.lookup import Saturated, liquid_at, read, steam

_TOLERANCE = 2e-9  # of the flow
_ROUNDING = 1e-14  # of the supply, which holds the cell's whole mass over a short step
_LEAST_MASS_FLUX = 1.0  # kg/m2/s: the tolerance shrinks no further as the flow stops
_ENTHALPY_RESOLUTION, _SHARE_RESOLUTION = 1e-7, 1e-15  # J/kg; -
_LEAST_FRACTION = 0.02  # of a phase, when its speed is estimated


class Supply(NamedTuple):
    """What a cell has to share out in a step, in kg/s and W: its inflows, and what it held times the stencil's rate."""

    mass: float
    vapour: float
    energy: float
    holdup: float  # m3/s: H
    side_outflow: float  # kg/s that leaves sideways, at the cell's side quality


class WallHeat(NamedTuple):
    heat: float  # W, at the water's old temperature
    conductance: float  # W/K by which it falls as the water warms
    old_temperature: float
    onset_subcooling: float  # J/kg, below which the wall makes vapour
    onset_blur: float  # J/kg either side of that, over which the generation begins
    condensation: float  # kg/s, for each J/kg of subcooling and unit of `interface`
    in_equilibrium: bool  # whether vapour exists only beside saturated liquid


class Outlet(NamedTuple):
    """A cell's top face."""

    area: float
    distribution: float  # C0
    drift_velocity: float  # V, along the flow
    reference_flux: float  # kg/m2/s; see `flow_quality`
    plane_flux: float  # the mean of all channels at this height
    above: Cell
    is_last: bool


class Phases(NamedTuple):
    void: float
    liquid_density: float
    vapour_density: float
    liquid_enthalpy: float
    vapour_enthalpy: float


class Outflow(NamedTuple):
    flow: float
    vapour: float
    energy: float
    quality: float
    side_quality: float
    vapour_slope: float  # an estimate of d(vapour)/d(share)
    downflow_speed: float  # m/s at which a phase drains from the cell above


class Solved(NamedTuple):
    residual: float  # of the energy over the flow's latent heat; 0 if the cell was solved
    downflow_speed: float


@kernel
def flow_quality(slipping: Slip, mass_flux: float, reference_flux: float) -> float:
    """Return X = G_v / G, equation (10). A slower flow is taken to rise at the reference flux, so X survives a stop."""
    direction = min(max(1 + mass_flux / reference_flux, -1.0), 1.0)
    quality = slipping.share + slipping.drift * direction / max(abs(mass_flux), reference_flux)
    return min(max(quality, 0.0), 1.0)


@kernel
def _density(phases: Phases) -> float:
    return phases.liquid_density + phases.void * (phases.vapour_density - phases.liquid_density)


@kernel
def _flow_enthalpy(phases: Phases, quality: float) -> float:
    return phases.liquid_enthalpy + quality * (phases.vapour_enthalpy - phases.liquid_enthalpy)


@kernel
def downflow_speed(donor: Cell, vapour_flux: float, liquid_flux: float) -> float:
    """Return the speed in m/s of whichever phase drains the faster from a cell through its bottom."""
    vapour_speed = -vapour_flux / (donor.vapour_density * max(donor.void, _LEAST_FRACTION))
    liquid_speed = -liquid_flux / (donor.liquid_density * max(1 - donor.void, _LEAST_FRACTION))
    return max(vapour_speed, liquid_speed, 0.0)


@subroutine
def _counterflow(phases: Phases, outlet: Outlet, flow: float, from_below: float) -> tuple[float, float, float]:
    """Return the vapour flow, the energy flow and the downflow's speed at a face where a phase may move down.

    The vapour flow is Godunov's, and each phase carries the enthalpy of the cell that it leaves.
    """
    above = outlet.above
    slipping = slip(above.void, above.liquid_density, above.vapour_density, outlet.distribution, outlet.drift_velocity)
    from_above = slipping.share * flow + slipping.drift * outlet.area
    vapour = min(from_below, from_above) if above.void > phases.void else max(from_below, from_above)
    if outlet.is_last:  # no credit for water standing above the channel: nothing falls in against the flow
        vapour = min(max(vapour, min(flow, 0.0)), max(flow, 0.0))
    liquid = flow - vapour
    energy = vapour * (phases.vapour_enthalpy if vapour > 0 else above.vapour_enthalpy)
    energy += liquid * (phases.liquid_enthalpy if liquid > 0 else above.liquid_enthalpy)
    return vapour, energy, downflow_speed(above, vapour / outlet.area, liquid / outlet.area)


@kernel
def _outflow(phases: Phases, slipping: Slip, supply: Supply, outlet: Outlet) -> Outflow:
    """Return what crosses the top face: the mixture by (1), and its vapour by the drift-flux law (5)."""
    flow = supply.mass - supply.side_outflow - supply.holdup * _density(phases)
    vapour = slipping.share * flow + slipping.drift * outlet.area
    energy, speed = vapour * phases.vapour_enthalpy + (flow - vapour) * phases.liquid_enthalpy, 0.0
    if vapour < 0 or vapour >= flow:
        vapour, energy, speed = _counterflow(phases, outlet, flow, vapour)
    displaced = supply.holdup * (phases.liquid_density - phases.vapour_density)
    return Outflow(
        flow=flow,
        vapour=vapour,
        energy=energy,
        quality=flow_quality(slipping, flow / outlet.area, outlet.reference_flux),
        side_quality=flow_quality(slipping, outlet.plane_flux, outlet.reference_flux),
        vapour_slope=max(flow + max(slipping.drift_slope * outlet.area, -0.5 * abs(flow)), 0.0)
        + supply.side_outflow
        + slipping.share * displaced * slipping.void_slope,
        downflow_speed=speed,
    )


@kernel
def _wall_generation(water: Saturated, heating: WallHeat, subcooling: float) -> float:
    """Return the vapour made at the wall in kg/s, equation (8): none at the onset, and all the heat's at saturation."""
    unspent, blur = heating.onset_subcooling - subcooling, heating.onset_blur
    if not unspent > -blur:
        return 0.0
    if unspent < blur:  # a corner here would make the decay ratio jump as the onset crosses a node
        unspent = (unspent + blur) ** 2 / (4 * blur)
    return max(heating.heat, 0.0) * unspent / (heating.onset_subcooling * (water.latent_heat + subcooling))


@kernel
def _energy_slope(
    water: Saturated, supply: Supply, heating: WallHeat, subcooling: float, vapour: float, condensing: float
) -> float:
    """Estimate by how many W the energy residual falls for each J/kg of subcooling."""
    slope = max(supply.mass - vapour, 0.0) + heating.conductance / water.liquid_heat_capacity
    slope += condensing * water.latent_heat
    if subcooling < heating.onset_subcooling:
        slope += max(heating.heat, 0.0) / heating.onset_subcooling
    return slope


@kernel
def _first_guess(
    water: Saturated, supply: Supply, heating: WallHeat, condensation: float, guess: Cell, mass: float
) -> tuple[float, float]:
    """Return the liquid's excess enthalpy if nothing flows down, and how far in W `guess` is from balance.

    Then (1) to (3) combine into V h_fg - (S_mass - V) subcooling = surplus, with V the right side of (2).
    """
    surplus = supply.energy + supply.holdup * water.pressure + heating.heat - supply.mass * water.liquid_enthalpy
    inherited = 0.0 if heating.in_equilibrium else supply.vapour
    at_saturation = surplus - heating.conductance * (water.saturation_temperature - heating.old_temperature)
    flashing = at_saturation - (inherited + _wall_generation(water, heating, 0.0)) * water.latent_heat
    if guess.void == 1:
        flashing -= heating.conductance * (guess.temperature - water.saturation_temperature)
    if flashing >= 0:
        return flashing / mass, 0.0
    subcooling = max(water.liquid_enthalpy - guess.liquid_enthalpy, 0.0)
    condensing = condensation * interface(guess.void)
    vapour = max(inherited + _wall_generation(water, heating, subcooling) - condensing * subcooling, 0.0)
    imbalance = vapour * water.latent_heat - (supply.mass - vapour) * subcooling - surplus
    slope = _energy_slope(water, supply, heating, subcooling, vapour, condensing)
    subcooling += imbalance / max(slope, _ROUNDING * mass)
    return -min(max(subcooling, 0.0), water.liquid_span), abs(imbalance)


@subroutine
def solve_cell(
    table: Array,
    water: Saturated,
    supply: Supply,
    heating: WallHeat,
    outlet: Outlet,
    reduction: float,
    guess: Cell,
    cell: Cell,
) -> Solved:
    """Fill in `cell`. Each search ends once its residual has fallen to `reduction` of the first, or to the tolerance.

    The outer unknown is the liquid's excess enthalpy: minus its subcooling or, if positive, what flashes to vapour.
    The energy that is left over joins the outflow, so mass and energy are conserved whatever the tolerance.
    """
    scale = max(abs(guess.flow), supply.side_outflow, _LEAST_MASS_FLUX * outlet.area)
    # The supply is negative where a collapse below draws more through this cell than it holds.
    mass = max(abs(supply.mass), supply.side_outflow, _TOLERANCE * scale)
    condensation = 0.0 if heating.in_equilibrium else heating.condensation
    inherited = 0.0 if heating.in_equilibrium else supply.vapour
    excess, imbalance = _first_guess(water, supply, heating, condensation, guess, mass)
    tolerance = _TOLERANCE * scale + _ROUNDING * mass + reduction * min(imbalance / water.latent_heat, scale)

    share, energy_residual = guess.vapour_share, math.nan
    thermal = start_search(excess, -math.inf, math.inf)
    while thermal.iteration < MAX_ITERATIONS:
        subcooling = max(-thermal.guess, 0.0)
        liquid_enthalpy, vapour_enthalpy = water.liquid_enthalpy - subcooling, water.liquid_enthalpy + water.latent_heat
        liquid_density, temperature = water.liquid_density, water.saturation_temperature
        if subcooling > 0:
            place = liquid_at(water, liquid_enthalpy)
            liquid_density, temperature = read(table, water, place, DENSITY), read(table, water, place, TEMPERATURE)
        generation = _wall_generation(water, heating, subcooling) + max(thermal.guess, 0.0) * mass / water.latent_heat
        available = inherited + generation

        # The vapour balance (2), which is nearly linear in the vapour's share of the flow. The bracket is a hair wider
        # than 0 to 1, so that the search may try its ends.
        share = 1.0 if available >= supply.mass else 0.0 if available <= 0 else share
        voiding = start_search(share, -_SHARE_RESOLUTION, 1 + _SHARE_RESOLUTION)
        while True:
            share = min(max(voiding.guess, 0.0), 1.0)
            slipping = slip_at(share, liquid_density, water.vapour_density, outlet.distribution, outlet.drift_velocity)
            void = slipping.void
            phases = Phases(void, liquid_density, water.vapour_density, liquid_enthalpy, vapour_enthalpy)
            out = _outflow(phases, slipping, supply, outlet)
            condensed = condensation * subcooling * interface(void)
            leaving = max(out.vapour, 0.0) if heating.in_equilibrium else out.vapour
            kept = supply.holdup * void * water.vapour_density
            residual = kept + leaving + supply.side_outflow * out.side_quality + condensed - available
            at_bound = void == 0 if residual > 0 else void == 1
            if at_bound or abs(residual) <= 0.5 * tolerance or voiding.high - voiding.low < 4 * _SHARE_RESOLUTION:
                break
            if voiding.iteration == 0:
                tolerance += reduction * min(abs(residual), scale) * (thermal.iteration == 0)
            elif voiding.iteration == MAX_ITERATIONS:
                break
            per_void = supply.holdup * water.vapour_density + condensation * subcooling * interface_slope(void)
            slope = out.vapour_slope + per_void * slipping.void_slope
            voiding = refine(voiding, residual, max(slope, tolerance), 1.0)

        if void == 1:  # what finds no liquid to evaporate superheats the vapour
            vapour_enthalpy += max(-residual, 0.0) * water.latent_heat / mass
            vapour_density, temperature = steam(table, water, vapour_enthalpy)
            phases = Phases(1.0, water.liquid_density, vapour_density, water.liquid_enthalpy, vapour_enthalpy)
            out = _outflow(phases, slipping, supply, outlet)

        # The energy balance (3).
        side_enthalpy = _flow_enthalpy(phases, out.side_quality)
        energy = void * phases.vapour_density * vapour_enthalpy - water.pressure
        energy += (1 - void) * liquid_density * liquid_enthalpy
        heat = heating.heat - heating.conductance * (temperature - heating.old_temperature)
        energy_flow = supply.energy + heat - supply.holdup * energy - supply.side_outflow * side_enthalpy
        energy_residual = out.energy - energy_flow
        unresolved = abs(thermal.guess - thermal.previous) < _ENTHALPY_RESOLUTION and thermal.high < math.inf
        if abs(energy_residual) <= tolerance * water.latent_heat or (unresolved and thermal.low > -math.inf):
            cell.void, cell.density, cell.energy, cell.temperature = void, _density(phases), energy, temperature
            cell.vapour_share = share
            cell.liquid_density, cell.vapour_density = phases.liquid_density, phases.vapour_density
            cell.liquid_enthalpy, cell.vapour_enthalpy = phases.liquid_enthalpy, phases.vapour_enthalpy
            cell.flow, cell.vapour_flow, cell.energy_flow = out.flow, out.vapour, energy_flow
            cell.flow_quality, cell.enthalpy = out.quality, _flow_enthalpy(phases, out.quality)
            cell.side_quality, cell.side_enthalpy = out.side_quality, side_enthalpy
            cell.slip_energy_flow = out.energy - out.flow * side_enthalpy
            cell.evaporation = (
                supply.holdup * void * phases.vapour_density + out.vapour + supply.side_outflow * out.side_quality
            ) - supply.vapour
            return Solved(residual=0.0, downflow_speed=out.downflow_speed)
        slope = mass + heating.conductance / water.liquid_heat_capacity * (void == 1)
        if thermal.guess < 0 or (thermal.guess == 0 and energy_residual > 0):
            condensing = condensation * interface(void)
            slope = max(
                _energy_slope(water, supply, heating, subcooling, available - condensed, condensing), 0.01 * mass
            )
        thermal = refine(thermal, energy_residual, slope, 0.5 * water.latent_heat + 0.25 * abs(thermal.guess))
    return Solved(residual=energy_residual / (scale * water.latent_heat), downflow_speed=0.0)
