"""Void fraction: drift-flux parameters and subcooled boiling."""

import math

from pysub.arrays import Record
from pysub.closures.choices import BESTION, GRAVITY, ZUBER_FINDLAY
from pysub.kernel import kernel

# s. How quickly the onset quality follows the wall flux, and so how quickly vapour condenses in subcooled liquid.
ONSET_RELAXATION_TIME = 0.1


@kernel
def drift_parameters(choice: int, local: Record, diameter: float) -> tuple[float, float]:
    """Return the distribution parameter C0 [-] and the drift velocity V [m/s] at low quality.

    Bestion, Nucl. Eng. Des. 124 (1990), with Ishii's C0; Zuber and Findlay, J. Heat Transfer 87 (1965), churn flow.
    """
    buoyancy = GRAVITY * (local.liquid_density - local.vapour_density)
    if choice == BESTION:
        distribution = 1.2 - 0.2 * math.sqrt(local.vapour_density / local.liquid_density)
        return distribution, 0.188 * math.sqrt(buoyancy * diameter / local.vapour_density)
    if choice == ZUBER_FINDLAY:
        return 1.13, 1.41 * math.sqrt(math.sqrt(local.surface_tension * buoyancy) / local.liquid_density)
    return 1.0, 0.0


@kernel
def void_fraction(
    flow_quality: float, mass_flux: float, liquid_density: float, vapour_density: float, c0: float, drift: float
) -> float:
    """Return alpha = j_g / (C0 j + V)."""
    vapour = flow_quality * liquid_density
    mixture = vapour + (1 - flow_quality) * vapour_density
    return vapour / (c0 * mixture + liquid_density * (vapour_density * drift / mass_flux))


@kernel
def annular_quality(mass_flux: float, diameter: float, liquid_density: float, vapour_density: float) -> float:
    """Return the quality at which annular flow begins. Wallis, One-Dimensional Two-Phase Flow (1969)."""
    densities = liquid_density * (liquid_density - vapour_density)
    buoyant = 0.4 * math.sqrt(GRAVITY * diameter * densities) / mass_flux
    return (0.6 + buoyant) / (0.6 + math.sqrt(liquid_density / vapour_density))


@kernel
def onset_quality(local: Record, heat_flux: float, mass_flux: float, diameter: float) -> float:
    """Return the quality at which net vapour generation starts. Saha and Zuber, 5th Int. Heat Transfer Conf. (1974)."""
    conduction = 0.0022 * diameter * local.liquid_heat_capacity / local.liquid_conductivity
    return -max(heat_flux, 0.0) / local.latent_heat * min(conduction, 154 / mass_flux)


@kernel
def liquid_quality(quality: float, onset: float) -> float:
    """Return the equilibrium quality of the liquid alone. Levy, Int. J. Heat Mass Transfer 10 (1967).

    >>> liquid_quality.py_func(-0.2, -0.1), round(liquid_quality.py_func(0.0, -0.1), 4)
    (-0.2, -0.0368)
    """
    if quality <= onset:
        return quality
    if quality > -16 * onset:  # the exponential is below 1e-7
        return 0.0
    return onset * math.exp(quality / onset - 1) if onset < 0 else 0.0
