"""The conditional diffusion model on outlet quality.

It generates data and is no CHF model of the registry: it is given the tube's length as well as its outlet quality.
"""

from dataclasses import dataclass

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.learned.coordinates import FLOW, PRESSURE, Box, Tubes
from pysub.chf.learned.density import Density
from pysub.chf.learned.diffusion import Networks, Scatter
from pysub.chf.learned.onnx_file import OnnxFile

OUTLET = ("diameter", "heated_length", "pressure", "mass_flux", "quality")
# The rise in quality along the tube is kept above this by a softplus of this sharpness.
LEAST_RISE, SHARPNESS = 0.002, 40.0


def outlet_coordinates(outlets: Conditions) -> Array:
    """Return a tube's coordinates with the outlet quality in place of the subcooling."""
    coordinates = Tubes.of(outlets.replace(inlet_subcooling=0.0)).coordinates()
    coordinates[-1] = outlets.full("quality")
    return coordinates


def outlet_features(coordinates: Array) -> Array:
    odds, mass_flux = np.exp(coordinates[[PRESSURE, FLOW]])
    return np.vstack([coordinates, coordinates[0] + coordinates[1], odds / (1 + odds), mass_flux / 1000])


def heat_balance_terms(coordinates: Array) -> Array:
    """Return the flux for a unit rise in quality, and that rise as start + slope x the network's output.

    The network thus gives the inlet subcooling, which is steady along a test series where the CHF is steep.
    """
    saturated = Tubes.at(np.vstack([coordinates[:-1], np.zeros(coordinates.shape[1])])).conditions()
    slope = 0.3 * saturated["liquid_enthalpy"] / saturated["latent_heat"]
    return np.array([saturated["evaporation_flux"], coordinates[-1] + slope, slope])


def coldest_inlet_flux(outlets: Conditions) -> Array:
    """Return the most flux that can end at this quality: that with the inlet at freezing."""
    return outlets.replace(inlet_subcooling=outlets["liquid_enthalpy"]).flux_for(outlets["quality"])


@dataclass(frozen=True)
class QualityModel:
    networks: Networks
    box: Box
    density: Density
    scatter: Scatter

    @classmethod
    def read(cls, file: OnnxFile) -> "QualityModel":
        with file.reading("quality"):
            stored = file.description
            box = Box(*np.array(stored["box"], "f4"))
            return cls(file.run, box, Density.read(stored["density"]), Scatter(file.run, stored["spread"]))

    def centre(self, outlets: Conditions) -> tuple[Array, Array]:
        """Return the regression networks' CHF in W/m2, and the diffusion model's context."""
        held = self.box.hold(outlet_coordinates(outlets))
        features, (flux_per_rise, start, slope) = outlet_features(held), heat_balance_terms(held)
        rise = start + slope * self.networks("centre", features)[0]
        chf = flux_per_rise * (np.logaddexp(0, SHARPNESS * rise) / SHARPNESS + LEAST_RISE)
        return chf, np.vstack([features, np.log(chf)])

    def draw(self, outlets: Conditions, noise: Array, rng: np.random.Generator | None = None) -> Array:
        """Carry noise, shaped (draws, points or 1), to CHF in W/m2."""
        chf, context = self.centre(outlets)
        return np.minimum(chf * np.exp(self.scatter(context, noise, rng)), coldest_inlet_flux(outlets))

    def interpolates(self, outlets: Conditions) -> Array:
        return self.density.covers(outlet_coordinates(outlets), self.box)
