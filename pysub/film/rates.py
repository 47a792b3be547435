"""The rates at which a liquid film and the droplets in the core exchange mass, in kg/s for each m2 of wall."""

import math
from typing import NamedTuple

from pysub.arrays import Record
from pysub.closures.choices import GRAVITY
from pysub.closures.void import annular_quality
from pysub.kernel import kernel, subroutine
from pysub.roots import MAX_ITERATIONS, refine, start_search

_LAMINAR_REYNOLDS = 320.0  # of a film, below which Okawa's has no waves to shed droplets
_HIGHEST_ONSET = 0.9
_FILM_TOLERANCE = 1e-8  # of the flow


class Rates(NamedTuple):
    """The constants of equations (27), (28), (45), (46) and (49)."""

    is_hewitt_govan: bool  # whether shear entrains by their formula, and not by Okawa's
    deposition: float
    concentration_exponent: float
    size_exponent: float
    density_exponent: float
    dilute_deposition: float  # the most that the deposition's number can be
    turbulent_deposition: float
    turbulent_exponent: float
    entrainment: float
    dense_gain: float  # the most that dense vapour adds to the entrainment
    dense_ratio: float  # of the liquid's density to the vapour's, at which it adds half of that
    dense_exponent: float
    boiling_weber: float  # at which bubbles throw out as much as evaporates
    boiling_exponent: float
    rupture_length: float  # in hydraulic diameters: a film breaks if it would evaporate within this
    onset: float  # the quality at which annular flow starts, over Wallis's


class Core(Record):
    """One cell of one channel, with what its rates need that does not depend on the films."""

    length: float
    area: float
    diameter: float  # hydraulic
    mass_flux: float
    quality: float
    rise: float  # of the quality, for each multiple of the power
    wake: float  # the factor by which grids raise the deposition
    liquid_density: float
    vapour_density: float
    liquid_viscosity: float
    vapour_viscosity: float
    surface_tension: float
    # Set by `prepare`.
    onset: float
    capillary_length: float
    deposition_scale: float
    turbulent_scale: float
    entrainment_scale: float
    waveless_flux: float  # of a film, over the cross-section of a tube that it lines


@kernel
def prepare(rates: Rates, core: Core) -> None:
    liquid, vapour, diameter = core.liquid_density, core.vapour_density, core.diameter
    core.onset = min(rates.onset * annular_quality(core.mass_flux, diameter, liquid, vapour), _HIGHEST_ONSET)
    core.capillary_length = math.sqrt(core.surface_tension / (GRAVITY * (liquid - vapour)))
    size_factor = (diameter / core.capillary_length) ** rates.size_exponent
    density_factor = (liquid / vapour) ** rates.density_exponent
    core.deposition_scale = (
        core.wake * size_factor * density_factor * math.sqrt(vapour * core.surface_tension / diameter)
    )
    weber = core.mass_flux**2 * diameter / (liquid * core.surface_tension)
    core.turbulent_scale = core.wake * rates.turbulent_deposition * weber**rates.turbulent_exponent
    thinness = (liquid / (rates.dense_ratio * vapour)) ** rates.dense_exponent
    core.entrainment_scale = rates.entrainment * (1 + rates.dense_gain / (1 + thinness))
    if rates.is_hewitt_govan:
        viscosities = core.vapour_viscosity / core.liquid_viscosity
        waveless_reynolds = math.exp(5.8504 + 0.4249 * viscosities * math.sqrt(liquid / vapour))
    else:
        waveless_reynolds = _LAMINAR_REYNOLDS
        core.entrainment_scale *= liquid * liquid / vapour
    core.waveless_flux = waveless_reynolds * core.liquid_viscosity / diameter


@kernel
def deposition(rates: Rates, core: Core, quality: float, droplet_flux: float) -> float:
    """Equation (27)."""
    volume_flux = droplet_flux / core.liquid_density + quality * core.mass_flux / core.vapour_density
    concentration = droplet_flux / (volume_flux * core.vapour_density)
    crowded = rates.deposition * concentration ** (1 - rates.concentration_exponent)
    diffusing = core.deposition_scale * min(crowded, rates.dilute_deposition * concentration)
    return diffusing + core.turbulent_scale * droplet_flux


@kernel
def thickness(core: Core, quality: float, film_flux: float) -> float:
    """Return the thickness in m at which a film's shear on the wall equals the core's on the film, equation (47).

    `film_flux` is the mass flux of a tube that this film lines, whose bore is the hydraulic diameter.
    """
    if not film_flux > 0:
        return 0.0
    wall_friction = max(16 * core.liquid_viscosity / (film_flux * core.diameter), 0.005)
    speeds = film_flux / (quality * core.mass_flux)
    smooth = 0.25 * speeds * math.sqrt(wall_friction / 0.005 * core.vapour_density / core.liquid_density)
    # Newton's method on t^2 (1 + 300 t) = smooth^2, for the thickness t over the diameter.
    relative = smooth / math.sqrt(1 + 300 * smooth / math.sqrt(math.sqrt(1 + 300 * smooth)))
    for _ in range(3):
        relative -= (relative**2 * (1 + 300 * relative) - smooth**2) / (relative * (2 + 900 * relative))
    return relative * core.diameter


@kernel
def shear_entrainment(rates: Rates, core: Core, quality: float, film_flux: float) -> float:
    """Equation (28) or (45). `film_flux` is as in `thickness`."""
    excess, vapour_flux = film_flux - core.waveless_flux, quality * core.mass_flux
    if not excess > 0:
        return 0.0
    if rates.is_hewitt_govan:
        weber = excess**2 * core.diameter * core.liquid_density / (core.surface_tension * core.vapour_density**2)
        return core.entrainment_scale * vapour_flux * weber**0.316
    depth = thickness(core, quality, film_flux)
    shear = 0.005 * (1 + 300 * depth / core.diameter) * vapour_flux**2 / core.vapour_density
    return core.entrainment_scale * shear * depth / core.surface_tension * excess / film_flux


@kernel
def boiling_entrainment(rates: Rates, core: Core, evaporation: float) -> float:
    """Return what bubbles throw out of a film that evaporates at a rate, equation (46)."""
    weber = evaporation**2 * core.capillary_length / (core.surface_tension * core.liquid_density)
    return evaporation * (weber / rates.boiling_weber) ** rates.boiling_exponent


@subroutine
def developed_film(rates: Rates, core: Core, quality: float) -> float:
    """Return the mass flux in the films at which an unheated wall, far from any grid, gains what it loses."""
    liquid = core.mass_flux * (1 - quality)
    search = start_search(0.5 * liquid, 0.0, liquid)
    tolerance = _FILM_TOLERANCE * core.mass_flux
    while search.iteration < MAX_ITERATIONS and not abs(search.guess - search.previous) < tolerance:
        lost = shear_entrainment(rates, core, quality, search.guess)
        gained = deposition(rates, core, quality, liquid - search.guess) / core.wake
        search = refine(search, lost - gained, (lost + gained) / liquid, liquid)
    return search.guess
