"""Turns tubes into a network's features, and into the logit that its output corrects."""

from dataclasses import dataclass

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.formulas import get_formula
from pysub.chf.heat_balance import tube_chf
from pysub.chf.learned.coordinates import DIAMETER, EDGE, FLOW, LENGTH, PRESSURE, Box, Tubes
from pysub.chf.model import ChfModel
from pysub.chf.smoothing import level_off, smooth_step

# A hybrid starts from this correlation wherever its own base has no answer.
STAND_IN = "bowring"
# Mass fluxes over which a base takes over from the stand-in. Biasi jumps at 300 kg/m2/s, and has poles below.
_PHASED_IN = {"biasi": (300.0, 600.0)}
_SHORTEST_FOR_A_BASE = 3.2  # log L/D
_FADING_DISTANCE = 0.7  # a factor of two


@dataclass(frozen=True)
class Encoder:
    box: Box
    base: ChfModel | None = None
    fades: bool = False  # whether a hybrid's correction dies away beyond the data, instead of being held

    def weight(self, tubes: Tubes) -> Array:
        """Return the share of the network's output that applies if it `fades`. Length and subcooling play no part in
        it, so fading cannot reverse their trends."""
        place = tubes.placed_in(self.box)
        excess = (place.coordinates - place.held)[[DIAMETER, PRESSURE, FLOW]]
        return np.exp(-np.square(excess / _FADING_DISTANCE).sum(axis=0))

    def __call__(self, tubes: Tubes) -> tuple[Array, Array]:
        """Return features and starting logits. Beyond the data a hybrid follows its base."""
        place = tubes.placed_in(self.box)
        if not self.base:
            return place.similar_tube()
        # A very short tube is scaled from a longer one, as without a base, or the corrected CHF could rise with length.
        length, shortest = place.coordinates[LENGTH], min(float(self.box.low[LENGTH, 0]), _SHORTEST_FOR_A_BASE)
        shortfall = length - level_off(length, shortest, np.inf, EDGE)
        lengthened = tubes.replace(heated_length=tubes.heated_length * np.exp(-shortfall))
        return place.features(), base_logit(self.base, lengthened) + shortfall


def base_logit(base: ChfModel, tubes: Tubes) -> Array:
    """Return the logit of a model's burnt fraction, made finite for every tube."""
    if not base.interpolates:
        # Correlations fall through zero at a two-phase inlet, where measured burnt fractions hardly change.
        inlet_quality = level_off(-tubes.inlet_subcooling / tubes.latent_heat, -np.inf, 0.0, edge=0.1)
        tubes = tubes.replace(inlet_subcooling=-inlet_quality * tubes.latent_heat)
    conditions = tubes.conditions()
    chf = tube_chf(base, conditions)
    if base.name != STAND_IN:
        chf = _with_stand_in(chf, _PHASED_IN.get(base.name), conditions)
    squared = np.square(np.fmax(chf, 0) / tubes.evaporation_flux())
    # This floor lies several times below any measurement.
    floor = np.square(tubes.heated_length / (40 * tubes.heated_length + 6000 * tubes.diameter))
    fraction = level_off(np.sqrt(np.sqrt(squared * squared + floor * floor)), 0.0, 0.9, edge=0.09)
    return np.log(fraction / (1 - fraction))


def _with_stand_in(chf: Array, phased_in: tuple[float, float] | None, conditions: Conditions) -> Array:
    weight = np.isfinite(chf).astype(float)
    if phased_in:
        weight *= smooth_step(conditions["mass_flux"], *phased_in)
    blended = weight < 1
    if blended.any():
        stand_in = np.fmax(tube_chf(get_formula(STAND_IN), conditions.select(blended)), 0)
        chf[blended] = stand_in + weight[blended] * (np.fmax(chf[blended], 0) - stand_in)
    return chf
