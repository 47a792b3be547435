"""The constants of the rule for shaped axial power. The `nonuniform` suite prints each one's refit."""

from typing import NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions

_REFERENCE_MASS_FLUX = 2000.0  # kg/m2/s
# In log pressure. This is the spacing of the measured pressures: a narrower band would be a guess about those between.
_BAND_WIDTH = 0.4
_GRID_WAKE = 10.0  # hydraulic diameters, as in the look-up table's spacer factor


class Memory(NamedTuple):
    """How a node remembers the flux upstream of it: equations 1 and 2 of docs/equivalent-tube.md."""

    exponent: float  # of the power mean; the higher, the more a peak counts
    length_ratio: float  # the shortest memory, in hydraulic diameters, at the reference mass flux
    pressure: float  # Pa, at which the memory is shortest

    def decays(self, channel: Conditions) -> Array:
        """Return the integral over each cell of C, the rate at which the memory fades."""
        band = np.exp(-np.square(np.log(channel["pressure"] / self.pressure) / _BAND_WIDTH))
        diameters = channel["node_length"] / channel["hydraulic_diameter"]
        bare = band / (_REFERENCE_MASS_FLUX * self.length_ratio) * diameters * channel["mass_flux"]
        if not np.count_nonzero(channel["spacer_loss"]):
            return bare
        # A grid stirs the layer at the wall: over its wake the memory fades by exp(-K).
        top = channel["spacer_distance"] / channel["hydraulic_diameter"]
        bottom = np.maximum(top - diameters, 0)
        return bare + channel["spacer_loss"] * (np.exp(-bottom / _GRID_WAKE) - np.exp(-top / _GRID_WAKE))


MEMORY = Memory(exponent=3.0, length_ratio=20.0, pressure=6e6)
# The standard deviation that shaped power adds to the logarithm of the DNBR.
SCATTER = 0.05
