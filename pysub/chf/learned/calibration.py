"""Prediction intervals, from the errors that a recipe made on test series left out of its training."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pysub.arrays import Array
from pysub.chf.distribution import held_levels, normal_scores

# No data says how wrong the physical scaling is, so this is a judgement: the typical error in log CHF that each
# factor of e beyond the data's range adds. It puts about 20% on the 95% interval of a 50 mm tube.
_ERROR_PER_DISTANCE = 0.06
_LARGEST_SCALE = 0.3


def error_predictors(held: Array, novelty: Array, fraction: Array) -> Array:
    """Return the rows in which the log of the typical error is linear."""
    rows = np.empty((3 + len(held), len(novelty)))
    rows[0], rows[1], rows[2], rows[3:] = 1.0, np.log(np.maximum(novelty, 2.0)), np.log(1.1 - fraction), held
    return rows


def log_odds(levels: Array) -> Array:
    return np.log(levels / (1 - levels))


def interpolate(at: Array, knots: Array, values: Array) -> Array:
    """Interpolate linearly along the first axis of `values`, and carry the end slopes on beyond the knots."""
    right = knots[1:-1].searchsorted(at) + 1
    weight = ((at - knots[right - 1]) / (knots[right] - knots[right - 1])).reshape(-1, *[1] * (values.ndim - 1))
    return values[right - 1] + weight * (values[right] - values[right - 1])


def widen(quantiles: Array, median: Array, levels: Array, scatter: Array) -> Array:
    """Add an independent log-normal error to quantiles shaped (levels, points), in quadrature."""
    scores = normal_scores(levels)[:, None]
    return median * np.exp(np.sign(scores) * np.hypot(np.log(quantiles / median), scores * scatter))


@dataclass(frozen=True, eq=False)
class Calibration:
    coefficients: Array  # of `error_predictors`
    levels: Array
    multiples: Array  # at each level, the quantile of log(measured / predicted) over the typical error

    def scale(self, predictors: Array, distance: Array) -> Array:
        """Return the typical error in log CHF, given how far each point lies outside the data's range."""
        scale = np.hypot(np.exp(self.coefficients.dot(predictors)), _ERROR_PER_DISTANCE * distance)
        return np.minimum(scale, _LARGEST_SCALE)

    def offsets(self, levels: Array, scale: Array, own: Array | None = None) -> Array:
        """Return quantiles of log(measured / predicted), shaped (levels, points).

        A diffusion model's `own` quantiles, of the scatter within a test series, are widened in quadrature.
        """
        offsets = _multiples_at(self, tuple(levels.tolist())) * scale
        return offsets if own is None else np.sign(levels - 0.5)[:, None] * np.hypot(offsets, own)


@lru_cache(maxsize=32)
def _multiples_at(calibration: Calibration, levels: tuple[float, ...]) -> Array:
    odds = log_odds(held_levels(np.array(levels)))
    return (np.sign(odds) * np.abs(interpolate(odds, log_odds(calibration.levels), calibration.multiples)))[:, None]
