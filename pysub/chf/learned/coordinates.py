"""The five coordinates in which a tube is shown to a network, and the physical scaling beyond the data.

A network gives the logit of the *burnt fraction*, the CHF over the flux that would evaporate all the flow. Whatever
it returns, the CHF is then positive and short of complete evaporation.
"""

from dataclasses import dataclass

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import TUBE, Conditions
from pysub.chf.smoothing import held, level_off
from pysub.water.layout import CRITICAL_PRESSURE, MAX_PRESSURE
from pysub.water.tables import Saturation

# Rows of `coordinates`: the logs of D, L/D, p/(p_c - p), G and 1 - inlet quality.
DIAMETER, LENGTH, PRESSURE, FLOW, SUBCOOLING = range(5)
# Past the data's range a coordinate levels off over this distance, so the CHF has no kink there.
EDGE = 0.15
# Each feature's usual spread. Fixed scales let a data set have constant columns.
FEATURE_SCALES = np.array([0.3, 0.8, 1.7, 0.9, 0.45, 0.27, 1700, 0.2, 0.8], "f4")
REDUCED_PRESSURE, LINEAR_FLOW, LENGTH_PER_RISE = 5, 6, 8  # rows of `features`, whose first five are the coordinates

# If the local CHF over G h_fg is k times that at the edge of the data, the tube has the burnt fraction of one at the
# edge that is k times as long. These are d(log k)/d(coordinate) below and above the data: the CHF follows Biasi's
# D^-0.4 in wider tubes, gains nothing in narrower ones, follows Zuber's pool-boiling limit in pressure, and is
# constant in mass flux.
_SLOPES_BELOW = np.array([0, 1, 0.47, -1, 0], "f4")
_SLOPES_ABOVE = np.array([-0.4, 1, -0.34, -1, 0], "f4")
_IS_LOCAL = np.array([1, 0, 1, 0, 0], "f4")  # diameter and pressure, which alone scale the CHF at a given quality
_TUBE_ROWS = (*TUBE, "latent_heat")


class Tubes:
    """Uniformly heated tubes, whose conditions are the rows of a table in SI. What follows from them is found once."""

    def __init__(self, table: Array) -> None:
        self._table = table
        self.diameter, self.heated_length, self.pressure = table[0], table[1], table[2]
        self.mass_flux, self.inlet_subcooling, self.latent_heat = table[3], table[4], table[5]
        self._evaporation_flux: Array | None = None
        self._placement: Placement | None = None

    @classmethod
    def of(cls, conditions: Conditions, shape: tuple[int, ...] | None = None) -> "Tubes":
        table = np.empty((len(_TUBE_ROWS), *(conditions.shape if shape is None else shape)))
        for row, name in enumerate(_TUBE_ROWS):
            table[row] = conditions[name]
        return cls(table.reshape(len(table), -1))

    @classmethod
    def at(cls, coordinates: Array) -> "Tubes":
        diameter, length_ratio, odds, mass_flux, rise = np.exp(coordinates, dtype=float)
        pressure = CRITICAL_PRESSURE * odds / (1 + odds)
        latent_heat = Saturation(pressure).latent_heat
        subcooling = (rise - 1) * latent_heat
        return cls(np.array([diameter, diameter * length_ratio, pressure, mass_flux, subcooling, latent_heat]))

    def select(self, where: Array | slice) -> "Tubes":
        return Tubes(self._table[:, where])

    def take(self, places: Array) -> "Tubes":
        """Return some of the tubes, with what has been found for them."""
        taken = Tubes(self._table.take(places, axis=1))
        taken._evaporation_flux = None if self._evaporation_flux is None else self._evaporation_flux.take(places)
        taken._placement = self._placement and self._placement.take(places)
        return taken

    def replace(self, **changes: Array) -> "Tubes":
        return Tubes(np.array([changes.get(name, row) for name, row in zip(_TUBE_ROWS, self._table, strict=True)]))

    def conditions(self) -> Conditions:
        return Conditions(**dict(zip(TUBE, self._table, strict=False)))

    def evaporation_flux(self) -> Array:
        if self._evaporation_flux is None:
            rise = self.latent_heat + self.inlet_subcooling
            self._evaporation_flux = 0.25 * self.mass_flux * rise * self.diameter / self.heated_length
        return self._evaporation_flux

    def quality_at(self, heat_flux: Array) -> Array:
        rise = heat_flux / self.evaporation_flux() * (self.latent_heat + self.inlet_subcooling)
        return (rise - self.inlet_subcooling) / self.latent_heat

    def coordinates(self) -> Array:
        """Return shape (5, points). An impossible tube, such as one fed with dry steam, gives NaN."""
        pressure = np.minimum(self.pressure, MAX_PRESSURE)
        ratios = np.empty((5, len(pressure)), "f4")
        ratios[DIAMETER] = self.diameter
        ratios[LENGTH] = self.heated_length / self.diameter
        ratios[PRESSURE] = pressure / (CRITICAL_PRESSURE - pressure)
        ratios[FLOW] = self.mass_flux
        ratios[SUBCOOLING] = 1.0 + self.inlet_subcooling / self.latent_heat
        return np.log(ratios, out=ratios)

    def placed_in(self, box: "Box") -> "Placement":
        if self._placement is None or self._placement.box is not box:
            self._placement = Placement(self.coordinates(), box)
        return self._placement


@dataclass(frozen=True)
class Box:
    """The training data's range in each coordinate, as columns of shape (5, 1)."""

    low: Array
    high: Array

    @classmethod
    def around(cls, coordinates: Array) -> "Box":
        return cls(coordinates.min(axis=1, keepdims=True), coordinates.max(axis=1, keepdims=True))

    def hold(self, coordinates: Array) -> Array:
        return level_off(coordinates, self.low, self.high, EDGE)

    def distance(self, coordinates: Array) -> Array:
        """Return how far outside each point lies; 1 is a factor of e in one coordinate."""
        return np.sqrt(np.square(coordinates - held(coordinates, self.low, self.high)).sum(axis=0))


class Placement:
    """Where some tubes lie against a box. Usually all are inside it, and nothing needs to be held or scaled."""

    def __init__(self, coordinates: Array, box: Box, is_inside: bool = False) -> None:
        self.coordinates, self.box = coordinates, box
        self.is_inside = is_inside or (
            np.count_nonzero((coordinates >= box.low) & (coordinates <= box.high)) == coordinates.size
        )
        self.held = coordinates if self.is_inside else box.hold(coordinates)
        self.novelty: tuple[object, Array] | None = None  # a density, and what it has said of `held`
        self.curve_outputs: Array | None = None  # what the local curve's network has said of them
        self._features: Array | None = None

    def take(self, places: Array) -> "Placement":
        taken = Placement(self.coordinates.take(places, axis=1), self.box, self.is_inside)
        taken._features = None if self._features is None else self._features.take(places, axis=1)
        taken.curve_outputs = None if self.curve_outputs is None else self.curve_outputs.take(places, axis=1)
        return taken

    def features(self) -> Array:
        """Return the features of the held coordinates."""
        if self._features is None:
            self._features = features(self.held)
        return self._features

    def distance(self) -> Array:
        return np.zeros(self.coordinates.shape[1]) if self.is_inside else self.box.distance(self.coordinates)

    def similar_tube(self) -> tuple[Array, Array]:
        """Return the features of a physically similar tube in the box, and what to add to its logit.

        Past the longest tube the critical quality is held. Below the shortest the logit falls with log L, which
        takes the CHF to a finite limit.
        """
        if self.is_inside:
            return self.features(), np.zeros(self.coordinates.shape[1], "f4")
        similar, excess = self.held.copy(), self.coordinates - self.held
        length = similar[LENGTH] + _SLOPES_BELOW @ excess + (_SLOPES_ABOVE - _SLOPES_BELOW) @ np.maximum(excess, 0)
        similar[LENGTH] = level_off(length, self.box.low[LENGTH], self.box.high[LENGTH], EDGE)
        return features(similar), np.minimum(length - similar[LENGTH], 0)

    def local_scaling(self) -> Array | float:
        """Return what to add to the logarithm of the local CHF over the latent heat."""
        if self.is_inside:
            return 0.0
        below, above = np.minimum(self.coordinates - self.held, 0), np.maximum(self.coordinates - self.held, 0)
        return (_IS_LOCAL * _SLOPES_BELOW) @ below + (_IS_LOCAL * _SLOPES_ABOVE) @ above


def features(coordinates: Array) -> Array:
    """Return a network's nine inputs: the coordinates, p/p_c, G, about the subcooling / 2 MJ/kg, and L/D per rise."""
    values = np.empty((len(FEATURE_SCALES), coordinates.shape[1]), "f4")
    values[:5] = coordinates
    plain = np.exp(coordinates[PRESSURE:])
    odds, values[LINEAR_FLOW], rise = plain[0], plain[1], plain[2]
    to_critical = 1.0 / (1.0 + odds)
    values[REDUCED_PRESSURE] = 1.0 - to_critical
    values[7] = (rise - 1.0) * np.exp(0.375 * np.log(to_critical))  # a power, which is not vectorised
    values[LENGTH_PER_RISE] = coordinates[LENGTH] - coordinates[SUBCOOLING]
    return values
