"""The distribution of DNBR, from a model's quantiles. All nodes of a channel share one error, and so one quantile."""

import math
from bisect import bisect_left
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from pysub.arrays import Array, Values
from pysub.chf.conditions import Conditions
from pysub.chf.model import ChfModel
from pysub.chf.shaped_power import SCATTER

_NORMAL, _MOST_EXTREME_LEVEL = NormalDist(), 1e-9


def held_levels(levels: Array) -> Array:
    return levels.clip(_MOST_EXTREME_LEVEL, 1 - _MOST_EXTREME_LEVEL)


def normal_scores(levels: Array) -> Array:
    return _normal_scores(tuple(levels.tolist()))


@lru_cache(maxsize=32)
def _normal_scores(levels: tuple[float, ...]) -> Array:
    scores = np.array([_NORMAL.inv_cdf(level) for level in held_levels(np.array(levels))])
    scores.flags.writeable = False
    return scores


def with_median(levels: Array) -> Array:
    return np.array([*levels.tolist(), 0.5])


LEVELS = np.array([0.001, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99, 0.999])
LEVEL_NAMES = [f"{level:g}" for level in LEVELS]
INTERVAL_95 = np.array([0.025, 0.975])
MEDIAN, LOWER_95 = 6, 3  # positions in LEVELS
SCORES = normal_scores(LEVELS)
_SCORE_LIST = SCORES.tolist()

# The standard deviation of the critical quality behind a two-phase inlet. On such rows of the NRC database, methods
# that were not fitted to them miss it by 0.03 to 0.08. Those rows come from few rigs, so this is the greatest.
_CRITICAL_QUALITY_SCATTER = 0.08
TWO_PHASE_INLET = 0.01  # the inlet quality from which all of that applies


def _moment_weights() -> tuple[Array, Array]:
    """Return the linear interpolation from LEVELS to a fine grid of normal scores, and its probabilities."""
    scores = np.linspace(-4, 4, 401)
    density = np.exp(-0.5 * scores**2)
    return np.array([np.interp(scores, SCORES, unit) for unit in np.eye(len(LEVELS))]), density / density.sum()


_BASIS, _DENSITY = _moment_weights()
_MEAN_WEIGHTS, _SQUARE_WEIGHTS = _BASIS @ _DENSITY, (_BASIS * _DENSITY) @ _BASIS.T


def offers_intervals(model: ChfModel, method: str) -> bool:
    """Quantiles describe a uniform tube's CHF by heat balance, and nothing else."""
    return model.quantiles is not None and method != "direct" and model.basis != "profile"


def chf_quantiles(model: ChfModel, tubes: Conditions, levels: Array) -> Array:
    """Return the CHF in W/m2 at each of `levels` (the first axis).

    The model's own distribution is widened by two independent errors: that of shaped power, for an equivalent tube,
    and that of a two-phase inlet.
    """
    assert model.quantiles is not None
    shaping, inlet = tubes.given.get("shaping"), tubes["inlet_quality"]
    is_shaped, is_two_phase = shaping is not None and np.count_nonzero(shaping), np.count_nonzero(inlet > 0.0)
    if not (is_shaped or is_two_phase):
        return model.evaluate(model.quantiles, tubes, levels)
    both = model.evaluate(model.quantiles, tubes, with_median(levels))
    own, median = both[:-1], both[-1]
    scores = normal_scores(levels).reshape(-1, *[1] * median.ndim)
    offsets = np.log(own / median)
    if is_shaped:
        offsets = np.hypot(offsets, scores * (SCATTER * tubes["shaping"]))
    if is_two_phase:
        # The power is in proportion to the rise in quality, of which such an inlet leaves little. Only the lower side
        # widens, or the doubt would raise the mean. The floor serves very short tubes, whose CHF is set by the flux.
        rise = np.maximum(tubes.quality_at(median) - inlet, _CRITICAL_QUALITY_SCATTER)
        scatter = (inlet / TWO_PHASE_INLET).clip(0, 1) * _CRITICAL_QUALITY_SCATTER
        offsets = np.hypot(offsets, np.log1p(np.maximum(-scores, 0) * scatter / rise))
    # Widening stops at the flux that evaporates all the flow.
    return np.minimum(median * np.exp(np.sign(scores) * offsets), np.maximum(own, tubes["evaporation_flux"]))


def dnbr_quantiles(model: ChfModel, nodes: Conditions) -> Array:
    """Return the DNBR at each of LEVELS (the first axis)."""
    return chf_quantiles(model, nodes, LEVELS) / nodes["heat_flux"]


def mean_and_std(quantiles: Array) -> tuple[Array, Array]:
    columns = quantiles.reshape(len(LEVELS), -1)
    mean = _MEAN_WEIGHTS.dot(columns)
    deviations = columns - mean
    variance = np.add.reduce(deviations * _SQUARE_WEIGHTS.dot(deviations))
    return mean.reshape(quantiles.shape[1:]), np.sqrt(variance).reshape(quantiles.shape[1:])


def at_score(quantiles: Array, score: Array) -> Array:
    """Return each column's DNBR at its own normal score. The logarithm continues straight beyond the outer levels."""
    logs, columns = np.log(quantiles), np.arange(quantiles.shape[1])
    upper = SCORES[1:-1].searchsorted(score) + 1
    return np.exp(_on_line(SCORES[upper - 1], SCORES[upper], logs[upper - 1, columns], logs[upper, columns], score))


def crisis_probability(quantiles: list[float]) -> float | None:
    """Return the probability of a DNBR below 1. It is that of the score at which `at_score` gives 1."""
    upper = bisect_left(quantiles, 1.0, 1, len(quantiles) - 1)
    if not (quantiles[upper - 1] > 0 and quantiles[upper] > 0):  # a plugin's may be anything
        return None
    low, high = math.log(quantiles[upper - 1]), math.log(quantiles[upper])
    return _NORMAL.cdf(_on_line(low, max(high, low + 1e-12), _SCORE_LIST[upper - 1], _SCORE_LIST[upper], 0.0))


def _on_line(x0: Values, x1: Values, y0: Values, y1: Values, at: Values) -> Values:
    return y0 + (at - x0) * (y1 - y0) / (x1 - x0)
