"""Vapour: how it slips past the liquid, and how a wall makes it and subcooled liquid condenses it."""

import math
from typing import NamedTuple

from pysub.closures.choices import BESTION, GRAVITY, NO_SLIP, ZUBER_FINDLAY
from pysub.kernel import kernel, subroutine
from pysub.water.lookup import Saturated

# 1/(s K) at 7 MPa and 1,000 kg/m2/s, beside an unheated wall. Fitted to the `void` suite.
_CONDENSATION_RATE = 0.235
INVERSE_STANTON = 154.0  # in fast flow, the subcooling at net vapour generation over q / G
_DRIFT_CUT = 0.45  # of V, for the last liquid
_ALMOST_ONE = 1 - 2**-53  # so that rounding leaves room for any liquid that flows
_MIST = 0.02  # the liquid fraction below which condensation speeds up no further


class Slip(NamedTuple):
    """At a mixture mass flux G, the vapour's is `share` G + `drift`."""

    void: float
    share: float
    drift: float  # kg/m2/s
    void_slope: float  # d(void)/d(share)
    drift_slope: float


@kernel
def drift_parameters(choice: int, water: Saturated, diameter: float) -> tuple[float, float]:
    """Return the distribution parameter C0 [-] and the drift velocity V [m/s] at low quality, in vertical flow.

    Ishii, ANL-77-47 (1977), churn flow; Bestion, Nucl. Eng. Des. 124 (1990), with Ishii's C0; Zuber and Findlay,
    J. Heat Transfer 87 (1965), churn flow.
    """
    if choice == NO_SLIP:
        return 1.0, 0.0
    distribution = 1.2 - 0.2 * water.root_density_ratio
    if choice == BESTION:
        buoyancy = GRAVITY * (water.liquid_density - water.vapour_density)
        return distribution, 0.188 * math.sqrt(buoyancy * diameter / water.vapour_density)
    bubble_rise = 1.41 * GRAVITY**0.25 * water.capillary_speed
    return 1.13 if choice == ZUBER_FINDLAY else distribution, bubble_rise


@kernel
def slip_at(share: float, liquid_density: float, vapour_density: float, distribution: float, velocity: float) -> Slip:
    """Return the drift-flux law j_g = void (C0 j + V), equation (5), given the vapour's share 1 - y of a fast flow.

    C0 - 1 and V fade with y, so that the void reaches 1 with the quality. V is cut further, or in slow flow the void
    would jump there. The void follows from equation (6):

        void (1 + (C0 - 1) y) (1 - y + y rho_g / rho_l) = 1 - y.

    >>> slip_at.py_func(0.0625, 750.0, 50.0, 1.0, 0.0).void
    0.5
    """
    liquid, excess = 1 - share, distribution - 1
    faded, mixed = 1 + excess * liquid, share * liquid_density + liquid * vapour_density
    inverse, cut = 1 / (faded * mixed), _DRIFT_CUT * share**3
    drifting = liquid_density * velocity * mixed * inverse
    drift = share * liquid * (1 - cut) * drifting
    return Slip(
        void=min(share * liquid_density * inverse, _ALMOST_ONE) if liquid > 0 else 1.0,
        share=share,
        drift=drift,
        void_slope=liquid_density * inverse**2 * (vapour_density * faded + share * excess * mixed),
        drift_slope=((liquid - share) * (1 - cut) - 3 * cut * liquid) * drifting + drift * excess * mixed * inverse,
    )


@subroutine
def slip(void: float, liquid_density: float, vapour_density: float, distribution: float, velocity: float) -> Slip:
    """Return `slip_at` for a given void, by the root of the quadratic (6)."""
    excess, lightness = distribution - 1, 1 - vapour_density / liquid_density
    linear = 1 + void * (excess - lightness)
    root = math.sqrt(linear**2 - 4 * void * (1 - void) * excess * lightness)
    return slip_at(1 - 2 * (1 - void) / (linear + root), liquid_density, vapour_density, distribution, velocity)


@kernel
def annular_quality(mass_flux: float, diameter: float, liquid_density: float, vapour_density: float) -> float:
    """Return the quality at which annular flow begins. Wallis, One-Dimensional Two-Phase Flow (1969)."""
    densities = liquid_density * (liquid_density - vapour_density)
    buoyant = 0.4 * math.sqrt(GRAVITY * diameter * densities) / mass_flux
    return (0.6 + buoyant) / (0.6 + math.sqrt(liquid_density / vapour_density))


@kernel
def onset_quality(water: Saturated, heat_flux: float, mass_flux: float, diameter: float) -> float:
    """Return the quality at which net vapour generation starts, equation (7).

    Saha and Zuber, 5th Int. Heat Transfer Conf. (1974).
    """
    conduction = 0.0022 * diameter * water.liquid_heat_capacity / water.liquid_conductivity
    return (
        -max(heat_flux, 0.0)
        / water.latent_heat
        * (INVERSE_STANTON / mass_flux if conduction * mass_flux > INVERSE_STANTON else conduction)
    )


@kernel
def condensation_rate(pressure: float, mass_flux: float, heat_flux: float) -> float:
    """Return H of equation (9): the share of the vapour that condenses each second, for each kelvin of subcooling.

    The fall with pressure is after Ünal, Int. J. Heat Mass Transfer 19 (1976), as recalled. The two fluxes are held
    to the range of the measurements.

    >>> round(condensation_rate.py_func(7e6, 2000.0, 1e6), 2)
    0.94
    """
    rarity = 7e6 / max(pressure, 1e6)
    stirring = min(max(mass_flux, 400.0), 4000.0) / 1000 * (1 + min(heat_flux, 2e6) / 1e6)
    return _CONDENSATION_RATE * rarity * math.sqrt(rarity) * stirring


@kernel
def condensation_coefficient(water: Saturated, rate: float) -> float:
    """Return the vapour condensed in kg/m3/s, for each J/kg of subcooling and unit of `interface`: equation (9).

    The form is Lahey and Moody's (1977).
    """
    return rate / (water.liquid_heat_capacity * water.expansion)


@kernel
def interface(void: float) -> float:
    """Return how condensation grows with the void. The last liquid is a mist, which stays near saturation."""
    return void / (1 + _MIST - void)


@kernel
def interface_slope(void: float) -> float:
    return (1 + _MIST) / (1 + _MIST - void) ** 2
