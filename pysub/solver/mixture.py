"""The two-phase mixture that a cell holds, as a function of its enthalpy."""

from typing import NamedTuple

from pysub.arrays import Array, Record
from pysub.closures.void import drift_parameters, liquid_quality, void_fraction
from pysub.closures.wet_wall import nucleation
from pysub.kernel import kernel, subroutine
from pysub.water.layout import DENSITY, TEMPERATURE
from pysub.water.lookup import liquid_at, read, saturate, steam


class Mixture(NamedTuple):
    density: float
    energy: float
    void: float
    temperature: float
    inertia: float
    flow_quality: float
    liquid_density: float
    liquid_enthalpy: float
    vapour_density: float
    vapour_enthalpy: float
    # At a mixture mass flux G the vapour's is vapour_share * G + vapour_drift.
    vapour_share: float
    vapour_drift: float


@subroutine
def set_pressure(saturation: Array, setup: Record, node: Record, pressure: float, local: Record) -> None:
    """Fill in everything in `local` that depends on pressure alone."""
    saturate(saturation, pressure, local)
    local.distribution, local.drift = drift_parameters(int(setup.void), local, node.diameter)
    local.nucleation = nucleation(int(setup.boiling), local.pressure)


@kernel
def equilibrium_quality(local: Record, enthalpy: float) -> float:
    return (enthalpy - local.liquid_enthalpy) / local.latent_heat


@kernel
def mixture(states: Array, local: Record, enthalpy: float, onset: float) -> Mixture:
    """Return the mixture whose flow, at the reference mass flux, has this enthalpy."""
    h_f, rho_g = local.liquid_enthalpy, local.vapour_density
    h_g = h_f + local.latent_heat
    x = equilibrium_quality(local, enthalpy)
    if x >= 1:
        rho, temperature = steam(states, local, enthalpy)
        energy = rho * enthalpy - local.pressure
        return Mixture(rho, energy, 1.0, temperature, rho, 1.0, local.liquid_density, h_f, rho, enthalpy, 1.0, 0.0)

    x_liquid = liquid_quality(x, onset)
    h_l, rho_l, temperature = h_f + x_liquid * local.latent_heat, local.liquid_density, local.saturation_temperature
    if x_liquid < 0:
        place = liquid_at(local, h_l)
        rho_l, temperature = read(states, local, place, DENSITY), read(states, local, place, TEMPERATURE)
    if x <= x_liquid:
        energy = rho_l * enthalpy - local.pressure
        return Mixture(rho_l, energy, 0.0, temperature, rho_l, 0.0, rho_l, enthalpy, rho_g, h_g, 0.0, 0.0)

    quality = (x - x_liquid) / (1 - x_liquid)
    # Slip fades with the liquid, so that the void reaches 1 with the quality.
    c0, drift = 1 + (local.distribution - 1) * (1 - quality), local.drift * (1 - quality)
    void = void_fraction(quality, local.reference_flux, rho_l, rho_g, c0, drift)
    vapour, liquid = void * rho_g, (1 - void) * rho_l
    carried = vapour / (rho_l - (rho_l - rho_g) * void * c0)
    # An estimate that guides the root search: heat warms the liquid and makes void in proportion to its subcooling.
    warming = x_liquid / onset if x_liquid < 0 else 0.0
    voiding = void * (1 - c0 * void) / (quality * (1 - quality)) * (rho_l * quality + rho_g * (1 - quality))
    inertia = warming * liquid + (1 - warming) * max(voiding, rho_g)
    energy = vapour * h_g + liquid * h_l - local.pressure
    density, share, rise = vapour + liquid, carried * c0, carried * drift * rho_l
    return Mixture(density, energy, void, temperature, inertia, quality, rho_l, h_l, rho_g, h_g, share, rise)


@kernel
def store(fluid: Mixture, enthalpy: float, onset: float, cell: Record) -> None:
    cell.enthalpy, cell.onset = enthalpy, onset
    cell.density, cell.energy, cell.void = fluid.density, fluid.energy, fluid.void
    cell.temperature, cell.inertia = fluid.temperature, fluid.inertia
