"""Vapour superheat beyond dryout, where droplets evaporate at a finite rate.

The superheat sets the temperature that a dry wall sees. It does not feed back on the mixture's density.
"""

from pysub.arrays import Array, Record
from pysub.closures.choices import SAHA
from pysub.closures.dry_wall import dispersed_share, droplet_heating
from pysub.kernel import kernel, subroutine
from pysub.solver.mixture import equilibrium_quality
from pysub.solver.roots import MAX_ITERATIONS, refine, start_search
from pysub.water.layout import CONDUCTIVITY
from pysub.water.lookup import read, steam, vapour_at

_TOLERANCE = 0.05  # J/kg


@kernel
def actual_quality(local: Record, cell: Record) -> float:
    """Return the share of the flow that is really vapour."""
    return min(max(equilibrium_quality(local, cell.enthalpy - cell.superheat), 0.0), 1.0)


@kernel
def update_superheat(
    states: Array, setup: Record, node: Record, local: Record, rate: float, upstream: float, old: Record, new: Record
) -> None:
    """Advance the superheat, given the `upstream` cell's, once the cell's enthalpy is known."""
    x = equilibrium_quality(local, new.enthalpy)
    new.superheat = max(x - 1, 0.0) * local.latent_heat
    new.vapour_temperature = max(new.temperature, local.saturation_temperature)
    if (local.dry_heat != 0 or upstream > 0 or old.superheat > 0) and x > 0 and setup.film_boiling == SAHA:
        _balance(states, node, local, rate, upstream, old, new)


@subroutine
def _balance(
    states: Array, node: Record, local: Record, rate: float, upstream: float, old: Record, new: Record
) -> None:
    """Solve storage + outflow + heat to the droplets = inflow + heat from the dry wall."""
    volume, flow = node.area * node.length, max(new.flow, 0.0)
    holdup = volume * new.density * rate
    share = dispersed_share(new.void)
    # `dry_heat` assumed that the vapour would follow the equilibrium temperature.
    assumed = old.vapour_temperature + new.temperature - old.temperature
    heat = local.dry_heat - local.dry_conductance * (new.temperature - old.temperature)
    supply = holdup * old.superheat + flow * upstream + share * heat
    latent = equilibrium_quality(local, new.enthalpy) * local.latent_heat
    least, most = new.superheat, max(new.superheat, 0.8 * latent)
    search = start_search(min(max(old.superheat, least), most), least - _TOLERANCE, most)
    while search.iteration < MAX_ITERATIONS:
        new.superheat = max(search.guess, least)
        quality = actual_quality(local, new)
        enthalpy = local.liquid_enthalpy + latent / quality
        density, new.vapour_temperature = steam(states, local, enthalpy)
        vapour = (density, new.vapour_temperature, read(states, local, vapour_at(local, enthalpy), CONDUCTIVITY))
        evaporation = volume * droplet_heating(local, flow / node.area, node.diameter, quality, vapour)
        refused = share * local.dry_conductance * (new.vapour_temperature - assumed)
        residual = (holdup + flow) * new.superheat + evaporation + refused - supply
        at_bound = new.superheat <= least if residual > 0 else new.superheat >= most
        if at_bound or abs(residual) < _TOLERANCE * (holdup + flow) or search.high - search.low < _TOLERANCE:
            break
        search = refine(search, residual, holdup + flow + evaporation / max(new.superheat, 1.0), latent)
    if new.superheat < _TOLERANCE:
        new.superheat = 0.0
