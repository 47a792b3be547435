"""Time-step control, shared by single channels and bundles."""

import math
from typing import NamedTuple

from pysub.arrays import Record, Records
from pysub.kernel import kernel, subroutine
from pysub.solver.records import Stencil

SHORTEST_STEP = 1e-9  # s; a step that fails even then is a solver failure
FIRST_STEP = 1e-3  # s
_SHORTEST_CONTROLLED_STEP = 1e-5  # s; shorter steps are kept whatever their error
_COLLAPSE_STEP = 1e-6  # s; shorter steps are kept whatever their Courant number
_MAX_GROWTH = 2.0
_MAX_COURANT = 0.9
# The most that one step may change a boundary condition or the enthalpy rise. It keeps the DNBR's history resolved
# even where the solution is a straight line, which has no truncation error.
_MAX_CHANGE = 0.03


class Control(NamedTuple):
    stop: float  # s
    fixed_step: float  # s, or 0 to adapt the step
    tolerance: float


@subroutine
def plan_step(boundaries: Records, control: Control, before: Record, now: Record) -> Stencil:
    """Set the time, step and boundary conditions of `now`, and return the stencil that reaches it from `before`."""
    low, high = 0, len(boundaries) - 1  # the last row lies beyond the end of the run
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if boundaries[middle].time <= before.time else (low, middle)
    first, second = boundaries[low], boundaries[high]
    span, step, limit = second.time - first.time, before.next_step, min(control.stop, second.time)
    if control.fixed_step > 0:
        multiple = (math.floor(before.time / control.fixed_step + 1e-6) + 1) * control.fixed_step
        limit = multiple if multiple < limit - 1e-6 * control.fixed_step else limit
    else:
        change = max(
            _relative_change(first.flow, second.flow, boundaries[0].flow),
            _relative_change(first.power, second.power, boundaries[0].power),
            _relative_change(first.pressure, second.pressure, boundaries[0].pressure),
        )
        step = min(step, _MAX_CHANGE * span / max(change, 1e-9))
    remaining = limit - before.time
    # Two equal steps are better than a full one and a sliver.
    now.time = limit if step * (1 + 1e-6) >= remaining else before.time + min(step, 0.5 * remaining)
    now.step = now.time - before.time
    weight = (now.time - first.time) / span
    now.flow = first.flow + weight * (second.flow - first.flow)
    now.inlet_enthalpy = first.inlet_enthalpy + weight * (second.inlet_enthalpy - first.inlet_enthalpy)
    now.pressure = first.pressure + weight * (second.pressure - first.pressure)
    now.power = first.power + weight * (second.power - first.power)

    # Second-order backward differences, unless the past is rough or too short to extrapolate from.
    ratio = now.step / before.step if before.smooth and now.step < 2.2 * before.step else 0.0
    return Stencil((1 + 2 * ratio) / ((1 + ratio) * now.step), ratio**2 / (1 + 2 * ratio))


@kernel
def _relative_change(first: float, second: float, initial: float) -> float:
    return abs(second - first) / max(first, second, initial, 1e-300)


@kernel
def _bend(ratio: float, older: float, old: float, new: float) -> float:
    """Return a step's first-order truncation error: its departure from the line through the two values before."""
    return abs(new - old - ratio * (old - older)) * (ratio / (1 + ratio) if ratio > 0 else 0.5)


@subroutine
def step_error(control: Control, clock: Records, all_cells: Records, all_walls: Records, frame: int) -> float:
    """Return the error, over what is allowed, of the step on from `frame`. Cells and walls run (frame, node)."""
    if control.fixed_step > 0:
        return 0.0
    before, now = clock[frame], clock[frame + 1]
    cells, walls = all_cells[frame - 1 : frame + 2], all_walls[frame - 1 : frame + 2]
    ratio = now.step / before.step if before.step > 0 else 0.0
    rise, peak_flux = 3e4, 1e4  # floors for the scales, in J/kg and W/m2
    for cell in cells[1]:
        rise = max(rise, abs(cell.enthalpy - before.inlet_enthalpy))
    for wall in walls[1]:
        peak_flux = max(peak_flux, abs(wall.flux))
    squares = change = worst_wall = 0.0
    for i in range(len(cells[0])):
        older, old, new = cells[0, i], cells[1, i], cells[2, i]
        squares += (_bend(ratio, older.enthalpy, old.enthalpy, new.enthalpy) / rise) ** 2
        squares += (0.2 * _bend(ratio, older.void, old.void, new.void)) ** 2
        change = max(change, abs(new.enthalpy - old.enthalpy) / rise)
    for i in range(len(walls[0])):
        older, old, new = walls[0, i], walls[1, i], walls[2, i]
        worst_wall = max(
            worst_wall, _bend(ratio, older.temperature, old.temperature, new.temperature) / (2 * old.temperature)
        )
        if old.dry == 0:  # a wet wall's temperature hides its flux, on which the DNBR depends
            worst_wall = max(worst_wall, 0.1 * _bend(ratio, older.flux, old.flux, new.flux) / peak_flux)
    return max(
        max(math.sqrt(squares / len(cells[0])), worst_wall) / control.tolerance, (change / (2 * _MAX_CHANGE)) ** 2
    )


@subroutine
def accept_step(control: Control, error: float, courant: float, before: Record, now: Record) -> bool:
    """Decide whether to keep a step, and set the size of the next one or of the retry. NaN `courant` is a failure."""
    # When cold water enters a cell of low-pressure steam, the collapse draws as much in however short the step.
    if not courant < (1 if now.step > _COLLAPSE_STEP else math.inf):
        before.next_step = now.step * (max(_MAX_COURANT / courant, 0.1) * 0.9 if courant >= 1 else 0.25)
        before.smooth = 0.0
        return False
    factor = min(0.8 / math.sqrt(error + 1e-12), _MAX_GROWTH)
    if error > 1 and now.step > _SHORTEST_CONTROLLED_STEP:
        before.next_step = now.step * max(factor, 0.1)
        return False
    proposal = max(now.step * factor, _SHORTEST_CONTROLLED_STEP * (error > 1))
    if control.fixed_step > 0:
        proposal = min(_MAX_GROWTH * before.next_step, control.fixed_step)
    now.next_step = min(proposal, max(now.step * _MAX_COURANT / (courant + 1e-12), 0.5 * _COLLAPSE_STEP))
    now.smooth = 1.0 if courant == 0 else 0.0
    return True
