"""A Gaussian mixture over the training tubes, which says how unfamiliar a tube is without keeping any of them."""

from dataclasses import dataclass

import numpy as np

from pysub.arrays import Array
from pysub.chf.learned.coordinates import Placement

_RANGE_TOLERANCE = 0.01  # in the coordinates: a tube within 1% of the data's range is in it
_FIRST, _SECOND = np.triu_indices(6)


def quadratic_terms(coordinates: Array) -> Array:
    """Return the 21 products of two of (1, coordinates), in which a Gaussian's log density is linear."""
    extended = np.empty((1 + len(coordinates), coordinates.shape[1]))
    extended[0], extended[1:] = 1.0, coordinates
    return extended.take(_FIRST, axis=0) * extended.take(_SECOND, axis=0)


@dataclass(frozen=True)
class Density:
    # (components, 21): -2 log of each component's weighted density, counted from the highest peak.
    coefficients: Array
    limit: float  # the novelty up to which a tube counts as interpolated

    @classmethod
    def read(cls, stored: dict) -> "Density":
        return cls(np.array(stored["coefficients"]), float(stored["limit"]))

    def covers(self, place: Placement) -> Array:
        """Return whether each point lies within the data's ranges and near enough to a cluster of them."""
        return (place.distance() <= _RANGE_TOLERANCE) & (self.novelty_at(place) <= self.limit)

    def novelty_at(self, place: Placement) -> Array:
        """Return the novelty of the held coordinates, which both the range and the intervals need."""
        if place.novelty is None or place.novelty[0] is not self:
            place.novelty = self, self.novelty(place.held)
        return place.novelty[1]

    def novelty(self, coordinates: Array) -> Array:
        """Return about how many standard deviations a point lies from the likeliest cluster of training tubes."""
        return np.sqrt(np.maximum(np.minimum.reduce(self.coefficients.dot(quadratic_terms(coordinates))), 0.0))
