"""Fits the Gaussian mixture that says whether a tube interpolates."""

import numpy as np

from pysub.arrays import Array
from pysub.chf.learned.density import Density, quadratic_terms

_MOST_COMPONENTS = 48
_ROWS_PER_COMPONENT = 25
_ITERATIONS = 30
_INTERPOLATED_SHARE = 0.99  # of the training rows
# No component is narrower than this in each coordinate: a test series has a single bore and length, yet speaks for
# its neighbours. It also keeps a component from shrinking onto one measurement.
_RESOLUTION = np.array([0.12, 0.2, 0.2, 0.15, 0.04])


def fit_density(coordinates: Array, rng: np.random.Generator) -> Density:
    """Run expectation-maximisation from centres that are spread out as in k-means++."""
    points = coordinates.astype(float)
    terms = quadratic_terms(points)
    count = int(np.clip(points.shape[1] // _ROWS_PER_COMPONENT, 1, _MOST_COMPONENTS))
    costs = _distances_to_seeds(points / _RESOLUTION[:, None], count, rng)
    for _ in range(_ITERATIONS):
        shares = np.exp(-0.5 * np.minimum(costs - costs.min(axis=0), 100))
        coefficients = _components((shares / shares.sum(axis=0)) @ terms.T)
        costs = coefficients @ terms
    novelty = Density(coefficients, 0.0).novelty(points)
    return Density(coefficients, max(float(np.quantile(novelty, _INTERPOLATED_SHARE, method="higher")), 3.0))


def _distances_to_seeds(points: Array, count: int, rng: np.random.Generator) -> Array:
    nearest, squares = np.ones(points.shape[1]), []
    for _ in range(count):
        seed = rng.choice(len(nearest), p=nearest / nearest.sum())
        squares.append(np.square(points - points[:, [seed]]).sum(axis=0) + 1e-9)
        nearest = np.min(squares, axis=0)
    return np.array(squares)


def _components(sums: Array) -> Array:
    """Turn each component's weighted sums of the quadratic terms into the coefficients of its -2 log density."""
    first, second = np.triu_indices(6)
    moments = np.empty((len(sums), 6, 6))
    moments[:, first, second] = moments[:, second, first] = sums / sums[:, :1]
    means = moments[:, 1:, :1]
    covariances = moments[:, 1:, 1:] - means @ means.mT + np.diag(_RESOLUTION**2)
    centring = np.concatenate([-means, np.broadcast_to(np.eye(5), covariances.shape)], axis=2)
    forms = centring.mT @ np.linalg.inv(covariances) @ centring
    peaks = np.linalg.slogdet(covariances)[1] - 2 * np.log(sums[:, 0])
    forms[:, 0, 0] += peaks - peaks.min()
    return forms[:, first, second] * np.where(first == second, 1, 2)
