"""Samplers for diffusion models, and the distribution of a conditional one.

The forward process is x = cos(a) data + sin(a) noise, with the angle a running from 0 to pi/2, so it ends in pure
noise. A denoiser returns the expected velocity dx/da. Arrays are shaped (variables, points).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import cos, pi, sin

import numpy as np

from pysub.arrays import Array
from pysub.chf.distribution import normal_scores
from pysub.chf.learned.calibration import interpolate

Denoiser = Callable[[Array, float], Array]
# Evaluates a named network on features.
Networks = Callable[[str, Array], Array]

ANCESTRAL_STEPS = 200
CONDITIONAL_STEPS = 16
# The noise values that are carried to CHF quantiles, and the weights that integrate over them.
KNOTS = np.linspace(-3, 3, 13)
KNOT_WEIGHTS = np.exp(-0.5 * KNOTS**2) / np.exp(-0.5 * KNOTS**2).sum()


def denoiser_of(networks: Networks, context: Array, variables: int = 1) -> Denoiser:
    """Bind the "denoiser" network, whose inputs are the context, the noisy variables, cos(a) and sin(a)."""
    inputs = np.empty((len(context) + variables + 2, context.shape[1]), "f4")
    inputs[: len(context)] = context

    def denoiser(state: Array, angle: float) -> Array:
        inputs[len(context) : -2], inputs[-2], inputs[-1] = state, cos(angle), sin(angle)
        return networks("denoiser", inputs)

    return denoiser


def sample_deterministic(denoiser: Denoiser, noise: Array, steps: int) -> Array:
    """Follow DDIM's differential equation from noise to data, by second-order Adams-Bashforth steps."""
    state, step, previous = noise, 0.5 * pi / steps, None
    for left in range(steps, 0, -1):
        velocity = denoiser(state, left * step)
        state = state - step * (velocity if previous is None else 1.5 * velocity - 0.5 * previous)
        previous = velocity
    return state


def sample_ancestral(denoiser: Denoiser, noise: Array, rng: np.random.Generator, steps: int = ANCESTRAL_STEPS) -> Array:
    """Run the reverse Markov chain of Ho, Jain and Abbeel (2020): the slow reference."""
    state = noise
    for angle, following in pairwise(np.linspace(0.5 * pi, 0, steps + 1).tolist()):
        data = cos(angle) * state - sin(angle) * denoiser(state, angle)
        kept = cos(angle) / cos(following)
        variance = 1 - kept**2
        state = (cos(following) * variance * data + kept * sin(following) ** 2 * state) / sin(angle) ** 2
        if following > 0:
            state = state + variance**0.5 * rng.standard_normal(state.shape, dtype="f4")
    return state


@dataclass(frozen=True)
class Scatter:
    """A conditional diffusion model of log CHF about a regression network's value.

    The diffused variable is that difference over a "scale" network's value, so it is near unit size everywhere.
    """

    networks: Networks
    # Fitted on held-out rows, whose errors are not quite those of the rows that trained the denoiser.
    spread: float = 1.0

    def __call__(self, context: Array, noise: Array, rng: np.random.Generator | None = None) -> Array:
        """Carry noise, shaped (draws, points or 1), to differences in log CHF; ancestrally if given `rng`."""
        shape = (len(noise), context.shape[1])
        start = np.broadcast_to(noise, shape).reshape(1, -1).astype("f4")
        denoiser = denoiser_of(self.networks, np.tile(context, len(noise)))
        end = (
            sample_ancestral(denoiser, start, rng) if rng else sample_deterministic(denoiser, start, CONDITIONAL_STEPS)
        )
        return self.spread * np.exp(self.networks("scale", context)) * end.reshape(shape)

    def median(self, context: Array) -> Array:
        return self(context, np.zeros((1, 1)))[0]

    def at_knots(self, context: Array) -> Array:
        """In one dimension the deterministic sampler is increasing, so it takes noise quantiles to CHF quantiles."""
        return np.sort(self(context, KNOTS[:, None]), axis=0)

    def about_median(self, context: Array, levels: Array) -> Array:
        at_knots = self.at_knots(context)
        return interpolate(normal_scores(levels), KNOTS, at_knots - at_knots[len(KNOTS) // 2])
