"""Limits and switches without kinks, which would show in a DNBR's trends and stall a search."""

import numpy as np

from pysub.arrays import Array


def held(values: Array, low: Array | float, high: Array | float) -> Array:
    """Return what `np.clip` does, in a third of its time on a few values."""
    return np.minimum(np.maximum(values, low), high)


def level_off(values: Array, low: Array | float, high: Array | float, edge: float) -> Array:
    """Return values unchanged between two limits, and bent smoothly to stay within `edge` of them."""
    within = held(values, low, high)
    return within + edge * np.tanh((values - within) * (1 / edge))


def smooth_step(values: Array, start: float, end: float) -> Array:
    """Return 0 up to `start` and 1 from `end`, joined by a cubic."""
    progress = held((values - start) / (end - start), 0.0, 1.0)
    return progress * progress * (3.0 - 2.0 * progress)


def smooth_ramp(values: Array, width: float) -> Array:
    """Return max(0, values), with the corner rounded over a width."""
    return np.maximum(values, 0.0) + width * np.log1p(np.exp(abs(values) * (-1 / width)))
