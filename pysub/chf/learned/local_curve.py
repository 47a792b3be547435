"""The direct form of a learned model: a smooth curve of CHF against the local quality, which needs no search.

Solving an inlet model for a given quality would magnify its ripples without limit, wherever the critical quality hardly
depends on the inlet. A second, small network therefore gives the curve, as a level and a sum of downward steps.
"""

from dataclasses import dataclass

import numpy as np

from pysub.arrays import Array
from pysub.chf.learned.coordinates import DIAMETER, FLOW, LENGTH, PRESSURE, REDUCED_PRESSURE, Box, Placement, Tubes
from pysub.chf.learned.diffusion import Networks
from pysub.chf.smoothing import smooth_ramp

FEATURES = [DIAMETER, LENGTH, PRESSURE, FLOW, REDUCED_PRESSURE]  # none of which depends on the inlet
_STEP_QUALITIES = np.array([-1.2, -0.7, -0.4, -0.25, -0.12, *np.linspace(0, 1, 11), 1.2], "f4")[:, None]
_STEP_WIDTHS = 0.9 * np.gradient(_STEP_QUALITIES, axis=0)
STEP_COUNT = len(_STEP_QUALITIES)
_LEVEL_QUALITY = 0.2  # at which the network's first output is the curve's value


def _risen(quality: Array | float) -> Array:
    return 0.5 * np.tanh((np.asarray(quality, "f4") - _STEP_QUALITIES) / _STEP_WIDTHS)


_RISEN_AT_LEVEL = _risen(_LEVEL_QUALITY)


def steps_taken(quality: Array) -> Array:
    """Return the share of each step that lies between `_LEVEL_QUALITY` and a quality, shaped (steps, points)."""
    return _risen(quality) - _RISEN_AT_LEVEL


def curve_features(tubes: Tubes, box: Box) -> tuple[Array, Array]:
    """Return the network's inputs, and what to add to its level for the logarithm of the CHF in W/m2.

    The network gives the CHF over the latent heat, which is what the scaling beyond the data is stated in.
    """
    place = tubes.placed_in(box)
    return curve_inputs(place), _offset(tubes, place)


def curve_inputs(place: Placement) -> Array:
    return place.features().take(FEATURES, axis=0)


def _offset(tubes: Tubes, place: Placement) -> Array:
    return place.local_scaling() + np.log(tubes.latent_heat)


@dataclass(frozen=True)
class LocalCurve:
    """The logarithm of the CHF in W/m2 against quality, for each of some tubes. It falls as the quality rises."""

    level: Array
    drops: Array  # (steps, points), all positive

    @classmethod
    def of(cls, tubes: Tubes, box: Box, networks: Networks) -> "LocalCurve":
        place = tubes.placed_in(box)
        outputs = networks("local", curve_inputs(place)) if place.curve_outputs is None else place.curve_outputs
        return cls(outputs[0] + _offset(tubes, place), smooth_ramp(outputs[1:], 1.0))

    def __call__(self, quality: Array) -> Array:
        """The last axis of `quality` is that of the tubes."""
        return self.level - np.add.reduce(self.drops * steps_taken(quality[..., None, :]), axis=-2)

    def over_critical(self, critical_quality: Array, critical_flux: Array, quality: Array, is_bent: bool) -> Array:
        """Return the CHF over `critical_flux`, at some quality. The critical point is that of the heat balance.

        With s the curve's change from the critical quality, and m its miss of the critical point, the logarithm of
        this is s + m (1 - exp(-(s/m)^2)). So the curve is bent through that point, still falls, and is itself again
        a little way off. Unbent, it is s + m.
        """
        both = self(np.array([critical_quality, quality]))
        change, miss = both[1] - both[0], both[0] - np.log(critical_flux)
        kept = -np.expm1(-change * change / (miss * miss + 1e-12)) if is_bent else 1.0
        return np.exp(change + kept * miss)
