"""How near a new steady state is to one that is known, and what work that spares."""

import math
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.chf.margin import Margin
from pysub.chf.ranking import undecided

_SMALL = 0.02  # the greatest departure that spares anything
_FLOW_ERROR = 0.1  # the mass flux that a bundle may leave unresolved, over its mean, for each unit of departure
_ENTHALPY_SCALE = 1e6  # J/kg, a change of which at the inlet counts as much as one of the whole power
_STEEPEST_MARGIN = 5.0  # on the departure; a DNBR by heat balance has a slope of about 1


class OperatingPoint(NamedTuple):
    """The conditions of a steady duct whose flow is given."""

    flow: float
    inlet_enthalpy: float
    pressure: float
    power: float
    flux_per_watt: Array

    @classmethod
    def of(cls, row: np.void, flux_per_watt: Array) -> "OperatingPoint":
        return cls(
            float(row["flow"]), float(row["inlet_enthalpy"]), float(row["pressure"]), float(row["power"]), flux_per_watt
        )

    def departure(self, other: "OperatingPoint") -> float:
        """Return the sum of the relative changes, or infinity unless it is small. A flux's is against the highest."""
        if not self.power > 0:
            return math.inf
        ratio, shape = other.power / self.power, self.flux_per_watt
        change = (
            abs(ratio - 1)
            if other.flux_per_watt is shape
            else np.abs(ratio * other.flux_per_watt - shape).max() / shape.max()
        )
        change += abs(other.flow / self.flow - 1) + abs(other.pressure / self.pressure - 1)
        change += abs(other.inlet_enthalpy - self.inlet_enthalpy) / _ENTHALPY_SCALE
        return float(change) if change <= _SMALL else math.inf

    def flow_tolerance(self, other: "OperatingPoint") -> float:
        """Return `Clock.flow_tolerance` for the way to another point. It shrinks as a coupled iteration converges."""
        departure = self.departure(other)
        return _FLOW_ERROR * departure if departure < math.inf else 0.0


class Judged(NamedTuple):
    """An operating point with its least DNBR, over that at which a wall dries."""

    point: OperatingPoint
    least: float

    @classmethod
    def of(cls, point: OperatingPoint, margin: Margin, drying_dnbr: float) -> "Judged":
        least = np.fmin.reduce(margin.dnbr, axis=None, initial=np.inf) / drying_dnbr
        return cls(point, 0.0 if undecided(margin).any() else float(least))

    def vouches_for(self, point: OperatingPoint) -> bool:
        """Return whether another point is so near that its walls are wet too."""
        return self.least > 1 + _STEEPEST_MARGIN * self.point.departure(point)
