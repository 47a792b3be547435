"""The networks on outlet quality: a regression, which is a CHF model, and a conditional diffusion model about it."""

from dataclasses import dataclass, field

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.heat_balance import coldest_inlet_flux, first_root, tube_chf
from pysub.chf.learned.coordinates import FLOW, PRESSURE, Box, Placement, Tubes
from pysub.chf.learned.density import Density
from pysub.chf.learned.diffusion import Networks, Scatter
from pysub.chf.learned.onnx_file import OnnxFile
from pysub.chf.model import ChfModel, Ranges

OUTLET = ("diameter", "heated_length", "pressure", "mass_flux", "quality")
# The rise in quality along the tube is kept above this by a softplus of this sharpness.
LEAST_RISE, SHARPNESS = 0.002, 40.0
_SHORTENINGS = np.array([0, 0.2, 0.5, 1, 2, 4, 8])  # trials, in log L
_POINTS_A_SCAN = 128  # these networks are large, so a needless trial costs more than another call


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


@dataclass(frozen=True)
class QualityModel:
    networks: Networks
    box: Box
    density: Density
    scatter: Scatter
    file: OnnxFile | None = field(default=None, repr=False)

    @classmethod
    def read(cls, file: OnnxFile) -> "QualityModel":
        with file.reading("quality"):
            stored = file.description
            box = Box(*np.array(stored["box"], "f4"))
            return cls(file.run, box, Density.read(stored["density"]), Scatter(file.run, stored["spread"]), file)

    def as_chf_model(self) -> ChfModel:
        assert self.file
        record = self.file.description["record"]
        return ChfModel(
            self.file.name,
            self.function,
            "local",
            valid=self._ranges(),
            citation=f"Fitted to {record['data']}",
            checksum=self.file.checksum,
            other_form=self._by_heat_balance,
            interpolates=self._covers,
            record=record,
        )

    def _ranges(self) -> Ranges:
        corners = np.hstack([self.box.low, self.box.high]).astype(float)
        tubes = Tubes.at(corners).conditions().replace(quality=corners[-1])
        names = ("diameter", "length_ratio", "pressure", "mass_flux", "quality")
        return {name: (float(tubes[name][0]), float(tubes[name][1])) for name in names}

    def function(self, conditions: Conditions) -> Array:
        """Return the CHF in W/m2. The network knows nothing of a tube that would need an inlet below freezing to reach
        the crisis at so low a quality, so such a tube is shortened until it would not."""
        outlets = Conditions(**conditions.flat(OUTLET))
        chf = self._regression(outlets)
        if (is_too_long := chf > coldest_inlet_flux(outlets)).any():

            def shortened(tubes: Conditions, by: Array) -> Conditions:
                return tubes.replace(heated_length=tubes["heated_length"] * np.exp(-by))

            def surplus(tubes: Conditions, by: Array) -> Array:
                shorter = shortened(tubes, by)
                return np.log(self._regression(shorter).reshape(shorter.shape) / coldest_inlet_flux(shorter))

            long = outlets.select(is_too_long)
            chf[is_too_long] = coldest_inlet_flux(shortened(long, first_root(surplus, long, _SHORTENINGS)))
        return chf

    def _by_heat_balance(self, conditions: Conditions) -> Array:
        """A real inlet is above freezing, so the root needs no shortened tube."""
        assert self.file
        bare = ChfModel(self.file.name, self._regression, "local", checksum=self.file.name)
        return tube_chf(bare, conditions, _POINTS_A_SCAN).ravel()

    def _regression(self, conditions: Conditions) -> Array:
        return self.centre(Conditions(**conditions.flat(OUTLET)))[0]

    def _covers(self, conditions: Conditions) -> Array:
        return self.interpolates(Conditions(**conditions.flat(OUTLET)))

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
        return self.density.covers(Placement(outlet_coordinates(outlets), self.box))
