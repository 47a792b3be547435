"""Time-step control."""

import math
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array, Records
from pysub.kernel import kernel, subroutine
from pysub.solver.problem import Boundary, Duct
from pysub.solver.state import COURANT_LIMIT, INLET, NO_FAILURE, Clock, States, Stencil, Step, Water, set_boundary

SHORTEST_STEP = 1e-9  # s; a step that fails even then is a solver failure
FIRST_STEP = 1e-3  # s
# Steps of this many seconds times the tolerance are kept whatever their error, as a jump has one at any step.
_SHORTEST_CONTROLLED_STEP = 0.1
_COLLAPSE_STEP = 1e-6  # s; shorter steps are kept whatever their Courant number
_MAX_GROWTH = 2.0
_MAX_COURANT = 0.9
# The most that one step may change a boundary condition or the enthalpy rise. It keeps the DNBR's history resolved
# even where the solution is a straight line, which has no truncation error.
_MAX_CHANGE = 0.03
_SAFETY = 0.8  # of the step that the error estimate allows
_LONGEST_EXTRAPOLATION = 2.2  # a step's ratio to the one before, up to which second order is stable
_OVERSHOOT = 1e-3  # of a solid's temperature limit, at which a run ends
_SLACK = 1e-6  # of a step, by which it may stretch to reach a limit
# The least enthalpy rise in J/kg and flux in W/m2 against which errors are measured, and each error's weight.
_LEAST_RISE, _LEAST_FLUX = 3e4, 1e4
_VOID_WEIGHT, _TEMPERATURE_WEIGHT, _FLUX_WEIGHT = 0.2, 0.5, 0.1
_FEED_WEIGHT, _LEAST_FEED_FLUX = 0.5, 50.0  # -; kg/m2/s
# The fastest waves last about twice the boiling length's transit time. The bounds are in steps for the whole transit.
_STEPS_PER_BOILING_TRANSIT, _FEWEST_STEPS, _MOST_STEPS = 11, 20, 60
_BOILING_VOID = 0.2


class Rest(NamedTuple):
    """A state is at rest if it is later than a time, and less than so unsteady."""

    after: float
    unsteadiness: float


NO_REST = Rest(after=math.inf, unsteadiness=0.0)


class Control(NamedTuple):
    stop: float  # s
    steps: int  # the most to take
    fixed_step: float  # s, or 0 to adapt the step
    tolerance: float
    stops_when_overheated: bool
    rest: Rest = NO_REST  # at which the steps end early


@subroutine
def plan_step(boundaries: Records[Boundary], control: Control, before: Clock, now: Clock) -> Stencil:
    """Set the time, step and boundary conditions of `now`, and return the stencil that reaches it from `before`."""
    low, high = 0, len(boundaries) - 1  # the last row lies at or beyond the end of the run
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if boundaries[middle].time <= before.time else (low, middle)
    first, second = boundaries[low], boundaries[high]
    span, step, limit = second.time - first.time, before.next_step, min(control.stop, second.time)
    if control.fixed_step > 0:
        multiple = (math.floor(before.time / control.fixed_step + _SLACK) + 1) * control.fixed_step
        limit = multiple if multiple < limit - _SLACK * control.fixed_step else limit
    else:
        change = max(
            _relative_change(first.flow, second.flow, before.peak_flow),
            _relative_change(first.power, second.power, boundaries[0].power),
            _relative_change(first.pressure, second.pressure, boundaries[0].pressure),
            _relative_change(first.pressure_drop, second.pressure_drop, abs(boundaries[0].pressure_drop)),
            abs(second.pump_speed - first.pump_speed),
        )
        step = min(step, _MAX_CHANGE * span / max(change, 1e-9))
    remaining = limit - before.time
    # Two equal steps are better than a full one and a sliver.
    now.time = limit if step * (1 + _SLACK) >= remaining else before.time + min(step, 0.5 * remaining)
    now.step = now.time - before.time
    set_boundary(now, first, second, (now.time - first.time) / span)

    # Equation (11): second order, unless the past is rough or too short to extrapolate from.
    ratio = now.step / before.step if before.is_smooth and now.step < _LONGEST_EXTRAPOLATION * before.step else 0.0
    return Stencil(rate=(1 + 2 * ratio) / ((1 + ratio) * now.step), memory=ratio**2 / (1 + 2 * ratio))


def fixed_times(start: float, stop: float, step: float) -> Array:
    """Return the times that `plan_step` reaches by fixed steps, where the boundaries have no row between."""
    first = math.floor(start / step + _SLACK) + 1
    times = np.arange(first, max(math.ceil(stop / step - _SLACK), first) + 1.0) * step
    times[-1] = stop
    return times


@kernel
def _relative_change(first: float, second: float, usual: float) -> float:
    return abs(second - first) / max(abs(first), abs(second), usual, 1e-300)


@kernel
def _bend(ratio: float, older: float, old: float, new: float) -> float:
    """Return a step's first-order truncation error: its departure from the line through the two values before."""
    return abs(new - old - ratio * (old - older)) * (ratio / (1 + ratio) if ratio > 0 else 0.5)


@subroutine
def step_error(control: Control, frames: States, old: int) -> float:
    """Return the error of the step on from frame `old`, over what is allowed."""
    if control.fixed_step > 0:
        return 0.0
    before, now, cells, walls = frames.clock[old], frames.clock[old + 1], frames.cells, frames.walls
    ratio = now.step / before.step if before.step > 0 else 0.0
    _, channels, count = cells.shape
    rise, enthalpy_squares, void_squares, largest_change = _LEAST_RISE, 0.0, 0.0, 0.0
    for c in range(channels):
        for i in range(count):
            first, second, third = cells[old - 1, c, i], cells[old, c, i], cells[old + 1, c, i]
            rise = max(rise, abs(second.enthalpy - before.inlet_enthalpy))
            enthalpy_squares += _bend(ratio, first.enthalpy, second.enthalpy, third.enthalpy) ** 2
            void_squares += _bend(ratio, first.void, second.void, third.void) ** 2
            largest_change = max(largest_change, abs(third.enthalpy - second.enthalpy))
    water_error = math.sqrt((enthalpy_squares / rise**2 + void_squares * _VOID_WEIGHT**2) / (channels * count))

    peak_flux, temperature_error, flux_error = _LEAST_FLUX, 0.0, 0.0
    for s in range(walls.shape[1]):
        for i in range(count):
            earlier, last, wall = walls[old - 1, s, i], walls[old, s, i], walls[old + 1, s, i]
            peak_flux = max(peak_flux, abs(last.flux))
            if wall.quenched == 1 and earlier.quenched < 1:  # it jumped from hot to wet as a quench front left it
                continue
            bend = _bend(ratio, earlier.temperature, last.temperature, wall.temperature)
            temperature_error = max(temperature_error, bend / last.temperature)
            # A wet wall's temperature hides its flux, on which the DNBR depends.
            if last.dry == 0 and wall.dry == 0 and wall.quenched == 0:
                flux_error = max(flux_error, _bend(ratio, earlier.flux, last.flux, wall.flux))
    error = max(water_error, _TEMPERATURE_WEIGHT * temperature_error, _FLUX_WEIGHT * flux_error / peak_flux)
    return max(error / control.tolerance, (largest_change / (2 * _MAX_CHANGE * rise)) ** 2)


@subroutine
def feed_error(duct: Duct, control: Control, step: Step) -> float:
    """Return a step's error in the inlet flows that it solved for, over what is allowed."""
    before, error = step.old.clock, 0.0
    ratio = step.new.clock.step / before.step if before.step > 0 else 0.0
    for c in range(len(duct.nodes) * (control.fixed_step == 0)):
        older, old, new = step.older.ends[c, INLET].flow, step.old.ends[c, INLET].flow, step.new.ends[c, INLET].flow
        scale = max(abs(old), abs(step.old.cells[c, -1].flow), _LEAST_FEED_FLUX * duct.nodes[c, 0].area)
        error = max(error, _FEED_WEIGHT * _bend(ratio, older, old, new) / (scale * control.tolerance))
    return error


@subroutine
def longest_wave_step(duct: Duct, water: Water) -> float:
    """Return the step that resolves a density wave in each boiling channel.

    A longer one would damp a wave that is still too small to show in the error, and so hide an instability.
    """
    longest = math.inf
    for c in range(len(duct.nodes)):
        mass = boiling_mass = void = 0.0
        for i in range(duct.nodes.shape[1]):
            node, cell = duct.nodes[c, i], water.cells[c, i]
            held = cell.density * node.area * node.length
            mass, void = mass + held, max(void, cell.void)
            boiling_mass += held * min(cell.void / _BOILING_VOID, 1.0)
        if void > 0:
            fed = min(max(boiling_mass / _STEPS_PER_BOILING_TRANSIT, mass / _MOST_STEPS), mass / _FEWEST_STEPS)
            longest = min(longest, fed / abs(water.ends[c, INLET].flow))
    return max(longest, FIRST_STEP)


@subroutine
def accept_step(control: Control, error: float, courant: float, before: Clock, now: Clock) -> bool:
    """Decide whether to keep a step, and set the size of the next one or of the retry."""
    # When cold water enters a cell of low-pressure steam, the collapse draws as much in however short the step.
    if now.failure == COURANT_LIMIT and now.step <= _COLLAPSE_STEP:
        now.failure = NO_FAILURE
    if now.failure != NO_FAILURE:
        before.next_step = now.step * (max(_SAFETY / courant, 0.1) if now.failure == COURANT_LIMIT else 0.25)
        before.is_smooth = False
        return False
    factor, shortest = (
        min(_SAFETY / math.sqrt(error + 1e-12), _MAX_GROWTH),
        _SHORTEST_CONTROLLED_STEP * control.tolerance,
    )
    if error > 1 and now.step > 1.01 * shortest:
        before.next_step = max(now.step * max(factor, 0.1), shortest)
        return False
    if control.stops_when_overheated and now.overheat > 1 + _OVERSHOOT and now.step > _COLLAPSE_STEP:
        to_limit = (1 + 0.5 * _OVERSHOOT - before.overheat) / (now.overheat - before.overheat)
        before.next_step = now.step * max(to_limit, 0.1)
        return False
    proposal = max(now.step * factor, shortest)
    if control.fixed_step > 0:
        proposal = min(_MAX_GROWTH * before.next_step, control.fixed_step)
    now.next_step = min(proposal, max(now.step * _MAX_COURANT / (courant + 1e-12), 0.5 * _COLLAPSE_STEP))
    now.is_smooth = courant == 0
    return True
