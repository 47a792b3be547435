"""The least power at which a tube's demand for pressure stops rising with its flow.

A ladder of powers brackets it, and a secant search closes in. Each trial costs two steady solves.
"""

from typing import NamedTuple

import numpy as np

from pysub.analysis.demand import Demand, net_vapour_power, power_for_quality
from pysub.array_roots import Searches
from pysub.arrays import Array
from pysub.solver.problem import Problem

# The flows whose drops give a slope. They are a cell's worth apart, so that the mesh does not show in it.
_EITHER_SIDE = np.array([0.985, 1.015])
_FLOW_STEP = _EITHER_SIDE[1] - _EITHER_SIDE[0]
# The rungs: multiples of the power that starts net vapour generation, and of that which saturates the exit.
_PAST_ONSET, _SATURATION_MULTIPLES = 1.1, np.array([1.02, 1.15, 1.45, 2.0, 2.8])
# Buoyancy can unsettle a downflow before any vapour does, and at any exit quality.
_BEFORE_ONSET, _DOWNFLOW_QUALITIES = 0.95, np.array([0.005, 0.02, 0.06, 0.15, 0.35, 0.7, 1.0])
_LIQUID_FALL = -1.8  # turbulent friction goes as this power of the flow
_NEARLY_FLAT = 0.15  # a fall that may end a search
_LEAP = 3.0  # a fall after which flashing may sustain itself at a lower power, so the next trial starts afresh
_TOLERANCE, _MAX_TRIALS = 2e-3, 30
# The pressures at which properties are taken may lag by this share for each unit of the fall, within these bounds.
_LAG_PER_FALL, _LAGS = 0.1, (1e-3, 3e-2)
_PRESSURE_TOLERANCE = 1e-4  # what is left is alike either side, and drops out of a slope


class _Brackets(NamedTuple):
    """The highest power tried at which each demand rises, or 0, and the lowest at which it falls, or infinity."""

    low: Array
    high: Array
    low_falls: Array
    high_falls: Array


class _Slopes:
    """Each tube twice, with its flow a little lower and a little higher."""

    def __init__(self, tubes: Problem) -> None:
        self._pairs = Demand(tubes.select(np.repeat(np.arange(len(tubes)), 2)))
        self._pairs.boundaries["flow"] *= np.tile(_EITHER_SIDE, len(tubes))
        self._pressures, self._drops = tubes.boundaries["pressure"], np.zeros((len(tubes), 2))
        self._if_failed = np.inf if tubes.is_downflow else -np.inf  # a downflow with no steady state has collapsed

    def at(self, which: Array, powers: Array) -> Array:
        """Return the fall of some tubes' demands, which passes zero at the excursion.

        One pass, at the pressures that the last trial left, will do unless they were too far out for such a fall.
        Both flows get the same treatment, or the difference would show in the slope.
        """
        before = self._drops[which]
        falls = self._solve(which, powers, np.inf)
        lags = np.abs(self._drops[which] - before).max(axis=1) / self._pressures[which]
        if (is_unsure := ~(lags < np.clip(_LAG_PER_FALL * np.abs(falls), *_LAGS))).any():
            falls[is_unsure] = self._solve(which[is_unsure], powers[is_unsure], _PRESSURE_TOLERANCE)
        if len(leapt := which[falls > _LEAP]):
            self._pairs.forget(_both(leapt))
            self._drops[leapt] = 0.0
        return falls

    def _solve(self, which: Array, powers: Array, pressure_tolerance: float) -> Array:
        """The fall is taken over the friction and losses, so that it is of order 1 however much the water weighs.

        It is also compressed, since in cold water it leaps a hundredfold, which would stall a secant.
        """
        clock, both = self._pairs.states.clock, _both(which)
        clock["pressure_tolerance"] = pressure_tolerance
        self._drops[which] = drops = self._pairs.drops(both, power=np.repeat(powers, 2)).reshape(-1, 2)
        gradient = (drops[:, 0] - drops[:, 1]) / _FLOW_STEP
        resistance = clock["friction_drop"][both[1::2]] + clock["loss_drop"][both[1::2]]
        with np.errstate(all="ignore"):
            return np.where(np.isnan(gradient), self._if_failed, np.arcsinh(gradient / resistance))


def _both(which: Array) -> Array:
    return (2 * which[:, None] + np.arange(2)).ravel()


def excursion_powers(tubes: Problem) -> Array:
    """Return the least power at which each tube's drop stops rising with its flow; NaN if none short of dry steam."""
    slopes, onsets = _Slopes(tubes), net_vapour_power(tubes)
    brackets = _climb(tubes, slopes, onsets)
    return _close_in(slopes, brackets, np.zeros(len(tubes)) if tubes.is_downflow else onsets)


def _climb(tubes: Problem, slopes: _Slopes, onsets: Array) -> _Brackets:
    """Try each tube's rungs from the lowest up until its demand falls."""
    saturating, drying = power_for_quality(tubes, np.array([[0.0], [1.0]]))
    rungs = [_PAST_ONSET * onsets, *np.outer(_SATURATION_MULTIPLES, saturating)]
    if tubes.is_downflow:
        rungs += [_BEFORE_ONSET * onsets, *power_for_quality(tubes, _DOWNFLOW_QUALITIES[:, None])]
    count = len(tubes)
    found = _Brackets(np.zeros(count), np.full(count, np.inf), np.zeros(count), np.zeros(count))
    for powers in np.sort(np.minimum(rungs, drying), axis=0):
        if len(which := np.flatnonzero(np.isinf(found.high) & (powers > found.low))):
            falls = slopes.at(which, powers[which])
            rising, falling = which[falls < 0], which[falls >= 0]
            found.low[rising], found.low_falls[rising] = powers[rising], falls[falls < 0]
            found.high[falling], found.high_falls[falling] = powers[falling], falls[falls >= 0]
    return found


def _close_in(slopes: _Slopes, brackets: _Brackets, liquid_powers: Array) -> Array:
    """Where no rung rose, the first secant is drawn from liquid's fall at `liquid_powers`."""
    roots, which = np.full(len(brackets.high), np.nan), np.flatnonzero(np.isfinite(brackets.high))
    low, high, low_falls, falls = (values[which] for values in brackets)
    searches = Searches(  # in shares of `high`
        guess=np.ones(len(which)),
        low=low / high,
        high=np.ones(len(which)),
        previous=np.where(low > 0, low, liquid_powers[which]) / high,
        previous_residual=np.where(low > 0, low_falls, np.arcsinh(_LIQUID_FALL)),
    )
    for _ in range(_MAX_TRIALS):
        last = searches.guess
        searches.refine(falls)
        roots[which] = searches.guess * brackets.high[which]
        # A short step alone proves nothing: the secant may have been drawn across the leap at the onset.
        has_arrived = (np.abs(searches.guess - last) <= _TOLERANCE * last) & (np.abs(falls) < _NEARLY_FLAT)
        goes_on = ~has_arrived & (searches.high - searches.low > _TOLERANCE * last)
        if not goes_on.any():
            break
        which, searches = which[goes_on], searches.select(goes_on)
        falls = slopes.at(which, roots[which])
    return roots
