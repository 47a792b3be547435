"""Turns tubes into a network's features, and into the logit that its output corrects."""

from dataclasses import dataclass

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.heat_balance import tube_chf
from pysub.chf.learned.coordinates import Box, Tubes, features, level_off
from pysub.chf.model import ChfModel
from pysub.chf.registry import get_model

# A hybrid starts from this correlation wherever its own base has no answer.
STAND_IN = "bowring"
# Mass fluxes over which a base takes over from the stand-in. Biasi jumps at 300 kg/m2/s, and has poles below.
_PHASED_IN = {"biasi": (300.0, 600.0)}


@dataclass(frozen=True)
class Encoder:
    box: Box
    base: ChfModel | None = None

    def __call__(self, tubes: Tubes) -> tuple[Array, Array]:
        """Return features and starting logits. Beyond the data a hybrid follows its base, with the correction held."""
        if self.base:
            return features(self.box.hold(tubes.coordinates())), base_logit(self.base, tubes)
        held, logit = self.box.similar_tube(tubes.coordinates())
        return features(held), logit


def base_logit(base: ChfModel, tubes: Tubes) -> Array:
    """Return the logit of a model's burnt fraction, made finite for every tube."""
    conditions = tubes.conditions()
    chf = tube_chf(base, conditions)
    if base.name != STAND_IN:
        chf = _with_stand_in(chf, _PHASED_IN.get(base.name), conditions)
    squared = np.square(np.fmax(chf, 0) / tubes.evaporation_flux())
    # Correlations fall through zero at a two-phase inlet. This floor lies several times below any measurement.
    floor = np.square(tubes.heated_length / (40 * tubes.heated_length + 6000 * tubes.diameter))
    fraction = level_off(np.sqrt(np.sqrt(squared * squared + floor * floor)), 0.0, 0.9, edge=0.09)
    return np.log(fraction / (1 - fraction))


def _with_stand_in(chf: Array, phased_in: tuple[float, float] | None, conditions: Conditions) -> Array:
    weight = np.isfinite(chf).astype(float)
    if phased_in:
        ramp = np.clip((conditions["mass_flux"] - phased_in[0]) / (phased_in[1] - phased_in[0]), 0, 1)
        weight *= ramp * ramp * (3 - 2 * ramp)
    blended = weight < 1
    if blended.any():
        stand_in = np.fmax(tube_chf(get_model(STAND_IN), conditions.select(blended)), 0)
        chf[blended] = stand_in + weight[blended] * (np.fmax(chf[blended], 0) - stand_in)
    return chf
