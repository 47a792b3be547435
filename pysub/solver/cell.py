"""One implicit step of one cell's mass and energy balances."""

import math
from typing import NamedTuple

from pysub.arrays import Array, Record
from pysub.closures.choices import SAHA_ZUBER
from pysub.closures.void import ONSET_RELAXATION_TIME, onset_quality
from pysub.kernel import kernel, subroutine
from pysub.solver.mixture import Mixture, equilibrium_quality, mixture, store
from pysub.solver.records import Stencil
from pysub.solver.roots import MAX_ITERATIONS, refine, start_search

# The energy residual that is accepted, over the power that evaporates the reference flow.
_RESIDUAL_TOLERANCE = 3e-8
_ENTHALPY_RESOLUTION = 1e-6  # J/kg


class Inflow(NamedTuple):
    """What enters a cell from below."""

    flow: float
    energy_flow: float
    onset: float
    entry_enthalpy: float


@kernel
def inlet_flow(flow: float, enthalpy: float) -> Inflow:
    return Inflow(flow, flow * enthalpy, math.nan, enthalpy)


@kernel
def outflow(cell: Record) -> Inflow:
    return Inflow(cell.flow, cell.energy_flow, cell.onset, cell.entry_enthalpy)


@kernel
def past(stencil: Stencil, old: float, older: float) -> float:
    """Return the value from which a backward-difference step measures its change."""
    return old + stencil.memory * (old - older)


@kernel
def relaxed_onset(
    setup: Record, node: Record, local: Record, rate: float, old: float, upstream: float, inlet_enthalpy: float
) -> float:
    """Carry the onset quality along with the flow while it relaxes to Saha and Zuber's; NaN `upstream` is the inlet."""
    if setup.subcooled_void != SAHA_ZUBER:
        return 0.0
    target = onset_quality(local, local.wall_flux, local.reference_flux, node.diameter)
    # No vapour is made upstream of the inlet, however high the flux.
    target = min(max(target, equilibrium_quality(local, inlet_enthalpy)), 0.0)
    sweep = local.reference_flux / (local.liquid_density * node.length)
    carried = target if math.isnan(upstream) else upstream
    return (rate * old + sweep * carried + target / ONSET_RELAXATION_TIME) / (rate + sweep + 1 / ONSET_RELAXATION_TIME)


@subroutine
def _counterflow(
    states: Array, lower: Mixture, above: tuple[Record, Record, bool], mass_flux: float
) -> tuple[float, float]:
    """Return the energy flux through a face where a phase moves down, and how fast it drains the cell above, in m/s.

    The vapour flux is Godunov's, and each phase carries the enthalpy of the cell that it leaves.
    """
    upper, at_outlet = mixture(states, above[0], above[1].enthalpy, above[1].onset), above[2]
    from_lower = lower.vapour_share * mass_flux + lower.vapour_drift
    from_upper = upper.vapour_share * mass_flux + upper.vapour_drift
    vapour = min(from_lower, from_upper) if upper.void > lower.void else max(from_lower, from_upper)
    if at_outlet:  # no credit for water standing above the channel: nothing falls in against the flow
        vapour = min(max(vapour, min(mass_flux, 0.0)), max(mass_flux, 0.0))
    liquid = mass_flux - vapour
    energy_flux = vapour * (lower.vapour_enthalpy if vapour > 0 else upper.vapour_enthalpy)
    energy_flux += liquid * (lower.liquid_enthalpy if liquid > 0 else upper.liquid_enthalpy)
    vapour_speed = -vapour / (upper.vapour_density * max(upper.void, 0.02))
    liquid_speed = -liquid / (upper.liquid_density * max(1 - upper.void, 0.02))
    return energy_flux, max(vapour_speed, liquid_speed, 0.0)


@kernel
def update_cell(
    states: Array,
    node: Record,
    local: Record,
    stencil: Stencil,
    looseness: float,
    inflow: Inflow,
    onset: float,
    older: Record,
    old: Record,
    new: Record,
    above: tuple[Record, Record, bool],
) -> float:
    """Solve for the cell's enthalpy and outflow, and return the speed of any downflow in m/s, or NaN on failure.

    `above` is the next cell's `local` and old state, and whether this is the outlet. The search stops once the
    residual has fallen by `looseness`; what is left joins the outflow, so mass and energy are conserved regardless.
    """
    holdup = node.area * node.length * stencil.rate
    supply = inflow.flow + local.lateral_flow + holdup * past(stencil, old.density, older.density)
    energy_supply = (
        inflow.energy_flow + local.lateral_energy + local.heat + holdup * past(stencil, old.energy, older.energy)
    )
    evaporating = local.reference_flux * node.area * local.latent_heat

    flow = supply - holdup * old.density
    imbalance = holdup * old.energy + (flow + local.lateral_exchange) * old.enthalpy - energy_supply
    change = -imbalance / (holdup * old.inertia + max(flow, 0.0) + local.lateral_exchange)
    reach = 0.5 * local.latent_heat + 0.25 * old.enthalpy
    search = start_search(old.enthalpy + min(max(change, -reach), reach), -math.inf, math.inf)
    tolerance = _RESIDUAL_TOLERANCE * evaporating + looseness * min(abs(imbalance), evaporating)
    while search.iteration < MAX_ITERATIONS:
        enthalpy = search.guess
        fluid = mixture(states, local, enthalpy, onset)
        flow = supply - holdup * fluid.density
        wall_heat_lost = local.heat_conductance * (fluid.temperature - old.temperature)
        energy_flow = energy_supply - holdup * fluid.energy - wall_heat_lost - local.lateral_exchange * enthalpy

        vapour = fluid.vapour_share * flow + fluid.vapour_drift * node.area
        carried, downflow = vapour * fluid.vapour_enthalpy + (flow - vapour) * fluid.liquid_enthalpy, 0.0
        if vapour < 0 or vapour > flow:
            energy_flux, downflow = _counterflow(states, fluid, above, flow / node.area)
            carried = energy_flux * node.area

        residual = carried - energy_flow
        if abs(residual) <= tolerance or abs(enthalpy - search.previous) < _ENTHALPY_RESOLUTION:
            store(fluid, enthalpy, onset, new)
            new.flow, new.energy_flow = flow, energy_flow
            new.flow_rise = (flow - past(stencil, old.flow, older.flow)) * stencil.rate
            fresh = max(inflow.flow, 0.0) / (max(inflow.flow, 0.0) + holdup * old.density)
            new.entry_enthalpy = old.entry_enthalpy + fresh * (inflow.entry_enthalpy - old.entry_enthalpy)
            return downflow
        slope = holdup * fluid.inertia + max(flow, 0.0) + local.lateral_exchange
        search = refine(search, residual, slope, reach)
    return math.nan
