"""The equivalent tube, which lets a model fitted to uniformly heated tubes serve any node of any channel.

A node is replaced by the uniform tube that has its pressure, flow, inlet state and exit quality under an effective
flux. In a steady uniform tube that is the tube cut at the node. The equations are those of docs/equivalent-tube.md.
"""

import math

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.shaped_power import MEMORY, Memory
from pysub.kernel import entry_point, kernel, subroutine

# W/m2. A node that gives the water less has no DNBR.
LEAST_FLUX = 1.0
_UNIFORM = 1 + 1e-5  # a flux that varies by less than this ratio is its own memory
_SHORTEST_TUBE = 0.01  # hydraulic diameters
_FULLY_SHAPED = 0.1  # the unevenness from which shaped power adds all of its scatter


def equivalent_tubes(channel: Conditions, memory: Memory = MEMORY, with_shaping: bool = True) -> Conditions:
    """Return each node's tube. The last axis of `channel` runs along the flow, on cells of any length.

    The tube's `heat_flux` is the effective flux. Its `shaping`, from 0 to 1, says how far from uniform the heating up
    to the node has been. Only intervals need that.
    """
    shape, count = channel.shape, channel.shape[-1]
    effective, shaping = channel.full("heat_flux"), np.zeros(shape if with_shaping else (0, count))
    flux = effective.reshape(-1, count)
    if not _all_uniform(flux):
        lengths, decays = channel.full("node_length").reshape(-1, count), np.empty(shape)
        decays[...] = memory.decays(channel)
        stretches = np.empty((3, count))
        _remember(flux, lengths, decays.reshape(-1, count), memory.exponent, stretches, shaping.reshape(-1, count))

    rise_per_length = effective / (0.25 * channel["diameter"] * channel["mass_flux"])
    above_saturation = channel["quality"] * channel["latent_heat"]
    length = (above_saturation + channel["inlet_subcooling"]) / rise_per_length
    # A node no warmer than the inlet gets a very short tube with a colder inlet: its local conditions.
    np.maximum(length, _SHORTEST_TUBE * channel["hydraulic_diameter"], out=length)
    subcooling = length * rise_per_length - above_saturation
    tubes = {"heat_flux": effective, "heated_length": length, "inlet_subcooling": subcooling}
    return channel.replace(**tubes, shaping=shaping) if with_shaping else channel.replace(**tubes)


def is_uniformly_heated(channel: Conditions) -> bool:
    return _all_uniform(channel.full("heat_flux").reshape(-1, channel.shape[-1]))


@kernel
def _is_uniform(flux: Array) -> bool:
    lowest = highest = flux[0]
    for here in flux:
        lowest, highest = min(lowest, here), max(highest, here)
    return lowest > LEAST_FLUX and highest < _UNIFORM * lowest


@entry_point
def _all_uniform(flux: Array) -> bool:
    row = 0
    while row < len(flux) and _is_uniform(flux[row]):
        row += 1
    return row == len(flux)


@entry_point
def _remember(flux: Array, lengths: Array, decays: Array, exponent: float, stretches: Array, shaping: Array) -> None:
    """Replace each row of `flux` by the effective flux, and fill that row of `shaping` if it has any."""
    for row in range(len(flux)):
        if not _is_uniform(flux[row]):
            if len(shaping):
                _measure_shaping(flux[row], lengths[row], shaping[row])
            _take_greatest_means(flux[row], lengths[row], decays[row], exponent, stretches)


@subroutine
def _take_greatest_means(flux: Array, lengths: Array, decays: Array, exponent: float, stretches: Array) -> None:
    """Replace each flux by the greatest, over all starting heights, of the faded power mean up to it (equation 1).

    The cells so far are kept as stretches whose means rise along the flow. A new cell absorbs the stretches before it
    for as long as they raise its mean, which leaves it the greatest. Each is absorbed once, so the cost is linear.
    """
    # A stretch's weight is as seen from its own top; its survival is the share of a memory that outlasts it.
    means, weights, survivals = stretches[0], stretches[1], stretches[2]
    count = 0
    for i in range(len(flux)):
        decay = max(decays[i], 1e-12)
        forgotten, here = -math.expm1(-decay), max(flux[i], 0.0)
        mean = here * here * here if exponent == 3 else here**exponent  # a general power costs as much as all the rest
        weight, survival = lengths[i] * forgotten / decay, 1 - forgotten
        alone = True
        while count > 0 and means[count - 1] > mean:
            count -= 1
            earlier = survival * weights[count]
            weight += earlier
            mean += earlier / weight * (means[count] - mean)
            survival *= survivals[count]
            alone = False
        means[count], weights[count], survivals[count] = mean, weight, survival
        count += 1
        flux[i] = max(flux[i] if alone else mean ** (1 / exponent), LEAST_FLUX)


@subroutine
def _measure_shaping(flux: Array, lengths: Array, shaping: Array) -> None:
    """Compare the heat so far with that of its peak flux over its span (equation 5).

    The span is that of the uniform flux whose heat has the same variance in height. The two heats are equal only for
    one unbroken uniform length, and a faint length counts only as much as it heats.
    """
    bottom = peak = heat = centre = moment = 0.0
    for i in range(len(flux)):
        if flux[i] > 0:
            added, offset = flux[i] * lengths[i], bottom + 0.5 * lengths[i] - centre
            share = added / (heat + added)
            moment += added * lengths[i] ** 2 / 12 + heat * share * offset**2
            centre += share * offset
            heat += added
            peak = max(peak, flux[i])
        if heat > 0:
            span = math.sqrt(12 * moment / heat)
            shaping[i] = min(max(1 - heat / (peak * span), 0.0) / _FULLY_SHAPED, 1.0)
        bottom += lengths[i]
