"""Measures of how well synthetic data and predicted distributions match measurements.

A table is shaped (variables, rows).
"""

from typing import Any

import numpy as np

from pysub.arrays import Array
from pysub.chf.distribution import normal_scores
from pysub.chf.learned.calibration import interpolate
from pysub.chf.learned.diffusion import KNOTS

_PROBES = 2000
LEVELS = (np.arange(100) + 0.5) / 100


def ranks(table: Array) -> Array:
    """Return each value's rank in its variable; equal values share their mean rank."""
    ordered = np.sort(table, axis=1)
    return (
        np.array(
            [
                np.searchsorted(each, row, "left") + np.searchsorted(each, row, "right")
                for each, row in zip(ordered, table, strict=True)
            ]
        )
        / 2
    )


def correlations(table: Array) -> dict[str, Array]:
    return {"pearson": np.corrcoef(table), "spearman": np.corrcoef(ranks(table))}


def joint_ks_distance(real: Array, other: Array, rng: np.random.Generator) -> float:
    """Return the largest gap between two joint empirical distribution functions, over 4,000 probe points.

    Half the probes are rows of either table. The others combine random quantiles of the real variables, at levels
    u^(1/6) so that the function's whole range is probed; at rows alone it is nearly always close to 0.
    """
    corners = np.array([np.quantile(row, rng.random(_PROBES) ** (1 / len(real))) for row in real])
    rows = (table[:, rng.integers(table.shape[1], size=_PROBES // 2)] for table in (real, other))
    probes = np.hstack([corners, *rows])
    return float(np.abs(_joint_ecdf(real, probes) - _joint_ecdf(other, probes)).max())


def _joint_ecdf(table: Array, probes: Array) -> Array:
    table, probes = table.astype("f4"), probes.astype("f4")
    shares: list[float] = []
    for block in np.array_split(probes, max(probes.shape[1] // 32, 1), axis=1):
        below = table[0] <= block[0, :, None]
        for values, limits in zip(table[1:], block[1:], strict=True):
            below &= values <= limits[:, None]
        shares.extend(np.count_nonzero(row) / len(row) for row in below)
    return np.array(shares)


def marginal_ks_distances(real: Array, other: Array) -> list[float]:
    def gap(first: Array, second: Array) -> float:
        both = np.r_[first, second]
        return float(
            np.abs(
                np.searchsorted(first, both, "right") / len(first)
                - np.searchsorted(second, both, "right") / len(second)
            ).max()
        )

    return [gap(*pair) for pair in zip(np.sort(real, axis=1), np.sort(other, axis=1), strict=True)]


def nearest_distances(training: Array, *tables: Array) -> list[Array]:
    """Return each row's distance to the nearest training row, in the training variables' standard deviations."""
    from scipy.spatial import KDTree

    scale = training.std(axis=1)
    tree = KDTree(training.T / scale)
    return [tree.query(table.T / scale)[0] for table in tables]


def quantiles_at(levels: Array, at_knots: Array) -> Array:
    return np.exp(interpolate(normal_scores(levels), KNOTS, np.log(at_knots)))


def coverage(at_knots: Array, measured: Array, nominal: Array) -> Array:
    """Return the percentage of measurements inside each central interval of the given probabilities."""
    lower, upper = (quantiles_at(0.5 + side * nominal, at_knots) for side in (-0.5, 0.5))
    return 100 * ((lower <= measured) & (measured <= upper)).mean(axis=1)


def crps(quantiles: Array, measured: Array) -> Array:
    """Return the continuous ranked probability score from quantiles at `LEVELS`: twice the mean pinball loss."""
    misses = measured - quantiles
    return 2 * (misses * (LEVELS[:, None] - (misses < 0))).mean(axis=0)


def describe(values: Array) -> dict[str, Any]:
    quartiles = dict(
        zip(("min", "25%", "50%", "75%", "max"), np.quantile(values, np.linspace(0, 1, 5)).tolist(), strict=True)
    )
    return {"mean": float(values.mean()), "std": float(values.std())} | quartiles
