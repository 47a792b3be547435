"""The Bowring correlation for round tubes."""

import numpy as np

from pysub.arrays import Array
from pysub.chf.registration import chf_model


def _pressure_factors(r: Array) -> tuple[Array, Array, Array, Array]:
    """Return Bowring's F1 to F4."""
    log_r, below, low = np.log(r), 1 - r, r <= 1
    f1 = np.where(low, (np.exp(18.942 * log_r + 20.89 * below) + 0.917) / 1.917, np.exp(0.648 * below - 0.368 * log_r))
    f2 = f1 / np.where(
        low, (np.exp(1.316 * log_r + 2.444 * below) + 0.309) / 1.309, np.exp(0.245 * below - 0.448 * log_r)
    )
    f3 = np.where(low, (np.exp(17.023 * log_r + 16.658 * below) + 0.667) / 1.667, np.exp(0.219 * log_r))
    return f1, f2, f3, f3 * np.exp(1.649 * log_r)


def _coefficients(pressure: Array, mass_flux: Array, diameter: Array, latent_heat: Array) -> tuple[Array, Array]:
    """Return Bowring's A in W/m and C in m. The mass flux comes last in each product, as the rest is often a scalar."""
    r = 0.145e-6 * pressure
    f1, f2, f3, f4 = _pressure_factors(r)
    a = 2.317 / 4 * latent_heat * f1 * diameter * mass_flux / (1 + 0.0143 * f2 * np.sqrt(diameter) * mass_flux)
    flow_factor = np.exp((2 - 0.5 * r) * np.log(mass_flux * (1 / 1356)))  # (G / 1356)^n
    return a, 0.077 * f3 * diameter * mass_flux / (1 + 0.347 * f4 * flow_factor)


def bowring_local(pressure: Array, mass_flux: Array, diameter: Array, latent_heat: Array, quality: Array) -> Array:
    """Return q = (A - D G h_fg x / 4) / C in W/m2, which is negative past the critical quality."""
    a, c = _coefficients(pressure, mass_flux, diameter, latent_heat)
    return (a - 0.25 * diameter * mass_flux * latent_heat * quality) / c


@chf_model(
    "bowring",
    basis="inlet",
    other_form=bowring_local,
    valid={
        "pressure": (0.2e6, 19e6),
        "mass_flux": (136, 18600),
        "diameter": (2e-3, 45e-3),
        "heated_length": (0.15, 3.7),
    },
    broadcasts=True,
    citation=(
        'Bowring, "A simple but accurate round tube, uniform heat flux, dryout correlation over the pressure range '
        '0.7 to 17 MN/m2", report AEEW-R789, UK Atomic Energy Authority (1972)'
    ),
)
def bowring(
    pressure: Array,
    mass_flux: Array,
    diameter: Array,
    latent_heat: Array,
    heated_length: Array,
    inlet_subcooling: Array,
) -> Array:
    """Return q = (A + D G dh / 4) / (C + L) in W/m2."""
    a, c = _coefficients(pressure, mass_flux, diameter, latent_heat)
    return (a + 0.25 * diameter * mass_flux * inlet_subcooling) / (c + heated_length)
