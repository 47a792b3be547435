"""How a boiling tube rings at a fixed pressure drop, found from the solver's own answer to a small pulse of flow.

The drop's response h_n to a one-step pulse has the transform Z(z) = sum of h_n z^-n. At a fixed drop the flow rings at
the zeros of Z. Ho and Kalman's realisation gives Z as a few states, whose zeros are eigenvalues, and the time stencil
(11) maps each to the rate s = (3 - 4/z + 1/z^2) / (2 dt), so the step leaves almost no error of its own.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pysub.analysis.demand import Demand, power_for_quality
from pysub.analysis.transient import NO_CRISIS, first_frames
from pysub.array_roots import Searches
from pysub.arrays import Array
from pysub.solver.flow_survey import plenum_drops
from pysub.solver.heat import Heating
from pysub.solver.pressure import is_choked
from pysub.solver.problem import Boundary, Problem
from pysub.solver.solid_survey import with_rings
from pysub.solver.stepping import Control

_STEPS_PER_TRANSIT, _HANKEL_SIZE = 28, 40
_PULSE = 3e-3  # of the flow
_NOISE = 3e-6  # of the largest singular value
_FAINT_MODE = 0.015  # of the flow's first answer to a pulse of pressure
_LEAST_DECAY_RATIO = 1e-4  # below which nothing is said to ring
_FASTEST_TURN = 0.75  # radians a step, beyond which a mode belongs to the stencil
_POWER_STEP, _TOLERANCE, _MAX_TRIALS = 1.2, 2e-3, 60
_FIRST_BOILING = 0.6  # of the power that saturates the exit
_LAST_QUALITY = 0.995


class Ringing(NamedTuple):
    decay_ratio: float  # of each peak to the one before; 0 if nothing rings, and NaN if that is unknown
    frequency: float  # Hz, or NaN
    runs_away: bool  # whether a disturbance also grows without turning: flow excursion


_UNKNOWN = Ringing(math.nan, math.nan, False)


class Waves:
    """One tube at its flow and pressure, with its walls wet."""

    def __init__(self, tube: Problem) -> None:
        setup = tube.ducts.setup.copy()
        setup["probes_waves"] = True
        self.tube = replace(tube, ducts=tube.ducts._replace(setup=setup))
        self._demand = Demand(self.tube)

    def ringing(self, **conditions: float) -> Ringing:
        """Return the least stable oscillation, with some steady conditions changed from those of the last call."""
        (steady_drop,) = self._demand.drops(None, **conditions)
        tube, solver, states = self.tube, self._demand.solver, self._demand.states
        if math.isnan(steady_drop) or is_choked(states.planes)[0]:
            return _UNKNOWN
        solver.settle_solids(states, np.zeros(1, int))
        nodes, flow = tube.ducts.nodes[0, 0], states.clock["flow"][0]
        transit = float(states.cells["density"][0, 0] @ (nodes["area"] * nodes["length"])) / flow
        step, count = transit / _STEPS_PER_TRANSIT, 2 * _HANKEL_SIZE + 1

        rows = Boundary.zeros(4)
        for name in ("flow", "inlet_enthalpy", "pressure", "power"):
            rows[name] = states.clock[name][0]
        rows["time"], rows["flow"][1] = step * np.array([0, 1, 2, count]), flow * (1 + _PULSE)
        rows["pressure_drop"] = steady_drop
        frames = first_frames(with_rings(tube.ducts.radial_meshes, states), step)
        frames.clock["step"], frames.clock["is_smooth"] = step, True  # the first step then has the others' stencil
        frames, shape = frames.with_room_for(count + 2), tube.flux_per_watt[0]
        control = Control(stop=step * count, steps=count, fixed_step=step, tolerance=1.0, stops_when_overheated=False)
        taken = solver.advance(frames, Heating(shape, shape, conduction_time=math.inf), rows, NO_CRISIS, control)
        if taken < count or not math.isclose(frames.clock["time"][-1], step * count):
            return _UNKNOWN  # water falls against the flow somewhere, which needs shorter steps
        return _least_stable(plenum_drops(tube, frames.rows(2, count + 2)) - steady_drop, step)

    def threshold(self, at_own_power: Ringing) -> tuple[float, Ringing]:
        """Return the power nearest the tube's own at which the decay ratio is 1, or NaN, and the last ringing found."""
        highest = float(power_for_quality(self.tube, _LAST_QUALITY)[0])
        boiling = _FIRST_BOILING * float(power_for_quality(self.tube, 0.0)[0])
        power, ringing = float(self.tube.boundaries["power"][0]), at_own_power
        search = Searches.start(np.log([power]))
        for _ in range(_MAX_TRIALS):
            if math.isnan(ringing.decay_ratio):
                break
            growth = math.log(max(ringing.decay_ratio, _LEAST_DECAY_RATIO))
            # The decay ratio rises about as the square of the power.
            search.refine(np.array([0.5 * growth]), least_slope=0.1, longest_step=math.log(_POWER_STEP))
            if abs(growth) < _TOLERANCE or search.high[0] - search.low[0] < _TOLERANCE:
                return (power if power <= highest else math.nan), ringing
            if growth < 0 and power >= highest:
                break
            power = min(math.exp(search.guess[0]), highest)
            power = max(power, boiling) if math.isinf(search.high[0]) else power
            search.guess, ringing = np.log([power]), self.ringing(power=power)
        return math.nan, ringing


def _least_stable(response: Array, step: float) -> Ringing:
    places = np.add.outer(np.arange(_HANKEL_SIZE), np.arange(_HANKEL_SIZE))
    values, vectors = np.linalg.eigh(response[1:][places])
    kept = np.abs(values) > _NOISE * np.abs(values).max()
    values, vectors = values[kept], vectors[:, kept]
    # h_n = output . transition^(n - 1) . entry
    transition = vectors.T @ response[2:][places] @ vectors / values
    output, entry = vectors[0], vectors.T @ response[1 : _HANKEL_SIZE + 1]
    zeros, modes = np.linalg.eig(transition - np.outer(entry, output) / response[0])
    strengths = np.abs((output @ modes) * np.linalg.solve(modes, entry))

    is_slow = (np.abs(np.angle(zeros)) < _FASTEST_TURN) & (np.abs(zeros) > 0.5)
    zeros = zeros[is_slow & (strengths > _FAINT_MODE * abs(response[0]))].astype(complex)
    rates = (3 - 4 / zeros + 1 / zeros**2) / (2 * step)
    runs_away = bool(((rates.imag == 0) & (rates.real > 0)).any())
    rates = rates[(rates.imag > 0) & (2 * math.pi * rates.real > math.log(_LEAST_DECAY_RATIO) * rates.imag)]
    if not len(rates):
        return Ringing(0.0, math.nan, runs_away)
    rate = rates[rates.real.argmax()]
    return Ringing(math.exp(min(2 * math.pi * rate.real / rate.imag, 50.0)), rate.imag / (2 * math.pi), runs_away)
