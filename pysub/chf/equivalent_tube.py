"""The equivalent tube, which lets a model fitted to uniformly heated tubes serve any node of any channel.

A node is replaced by the uniform tube that has its pressure, flow, inlet state and exit quality under an effective
flux: the upstream flux under a fading memory, or the local flux if that is higher. In a steady uniform tube that is
the tube cut at the node.
"""

import math

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.kernel import entry_point

# W/m2. A node that gives the water less has no DNBR.
LEAST_FLUX = 1.0
_UNIFORM = 1 + 1e-5  # a flux that varies by less than this ratio is its own memory
_TONG = (185.6, 4.31, 0.478)


def equivalent_tubes(channel: Conditions, allowance: float = 0.0) -> Conditions:
    """Return each node's tube, with `heat_flux` the effective flux. The last axis of `channel` runs along the flow.

    Under shaped power the tube's power is raised by the model's `allowance`.
    """
    flux, lengths, quality, mass_flux = (
        channel.full(name).reshape(-1, channel.shape[-1])
        for name in ("heat_flux", "node_length", "quality", "mass_flux")
    )
    _remember(flux, lengths, quality, mass_flux)
    effective = flux.reshape(channel.shape)
    rise_per_length = 4 * effective / (channel["mass_flux"] * channel["diameter"])
    above_saturation = channel["quality"] * channel["latent_heat"]
    # A node no warmer than the inlet gets a very short tube with a colder inlet: its local conditions.
    length = np.maximum(
        (above_saturation + channel["inlet_subcooling"]) / rise_per_length, 0.1 * channel["node_length"]
    )
    subcooling = length * rise_per_length - above_saturation
    tubes = channel.replace(heat_flux=effective, heated_length=length, inlet_subcooling=subcooling)
    if allowance and channel["shaping"].any():
        raised = effective * (1 + allowance * channel["shaping"])
        return tubes.replace(heat_flux=raised, quality=tubes.quality_at(raised))
    return tubes


@entry_point
def _remember(flux: Array, lengths: Array, quality: Array, mass_flux: Array) -> None:
    """Replace `flux` by its upstream mean under Tong's exponential memory, from the start of heating, if higher.

    Tong, Currin, Larsen and Smith (1966): the memory fades at C = 185.6 (1 - x)^4.31 / G^0.478 per metre.
    """
    for row in range(flux.shape[0]):
        lowest = highest = flux[row, 0]
        for here in flux[row]:
            lowest, highest = min(lowest, here), max(highest, here)
        if lowest > LEAST_FLUX and highest < _UNIFORM * lowest:
            continue
        mean = weight = 0.0
        for i in range(flux.shape[1]):
            here = max(flux[row, i], 0.0)
            if weight > 0 or here > LEAST_FLUX:
                liquid = min(max(1 - quality[row, i], 0.01), 2.0)
                fading = _TONG[0] * math.exp(_TONG[1] * math.log(liquid) - _TONG[2] * math.log(mass_flux[row, i]))
                fresh = -math.expm1(-fading * lengths[row, i])
                weight += fresh * (1 - weight)
                mean += fresh / weight * (here - mean)
            flux[row, i] = max(mean, here, LEAST_FLUX)
