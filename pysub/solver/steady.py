"""The steady loop. A steady wall gives the water all that it generates, so the water is solved first, and alone."""

import math

from pysub.arrays import Array, Records
from pysub.kernel import entry_point, kernel, subroutine
from pysub.solver.flow import copy_water, solve_flow
from pysub.solver.lateral import Lateral
from pysub.solver.plenum import follows_pressure, guess_steady_feed, improve_feed, loop_supply
from pysub.solver.pressure import follow_pressure, has_pressures, set_water, split_drop
from pysub.solver.problem import Boundary, Duct, Ducts
from pysub.solver.state import (
    CROSSFLOW_BALANCE,
    NO_FAILURE,
    PLENUM_BALANCE,
    PRESSURE_BALANCE,
    States,
    Stencil,
    Step,
    Water,
    Workspace,
    duct_at,
    note_failure,
    set_boundary,
    water_at,
)
from pysub.solver.steady_walls import heat_steadily
from pysub.water.layout import DENSITY, TEMPERATURE
from pysub.water.lookup import liquid_at, read

_MAX_PASSES, _UNDAMPED_PASSES = 300, 12
_PRESSURE_TOLERANCE = 2e-7  # of each plane's pressure
# Of the mean mass flux. It widens with each failure, for the kink where a slow channel's last liquid evaporates.
_FLOW_TOLERANCE, _LOOSEST_FLOW_TOLERANCE = 1e-5, 5e-3
# Crossflows need be no better than the pressures at which they are solved: this multiple of those pressures' change.
_FLOW_PER_PRESSURE = 30.0
_BOLD_FAILURES, _MAX_FAILURES = 5, 25
_FALSE_INERTIA, _INERTIA_GROWTH = 2.0, 2.5  # 1/s; its factor at each failure
_CAUTIOUS_INERTIA = 10.0  # 1/s
_NEARLY_SOLVED = 0.02  # the residual below which an attempt that ran out of iterations is carried on
_MAX_FEEDS, _FEED_TOLERANCE = 100, 1e-6  # trials of the inlet flows; their relative error
_LARGEST_IMBALANCE = 1e-3  # of a drop: more means that the search ended at a jump
_FLOW_PER_FEED = 0.1
_STALLED_FLUX = 0.02  # kg/m2/s


@entry_point
def settle_water(
    ducts: Ducts,
    boundaries: Records[Boundary],
    flux_per_watt: Array,
    work: Workspace,
    lateral: Lateral | None,
    states: States,
    backup: States,
    which: Array,
) -> None:
    """Take the ducts in `which` from their states, or from nothing, to the steady water of their boundaries."""
    for index in which:
        duct, water, walls = duct_at(ducts, index), water_at(states, index), states.walls[index]
        set_boundary(water.clock, boundaries[index], boundaries[index], 0.0)
        water.clock.time = 0.0
        heat_steadily(duct, work, water.clock.power, flux_per_watt[index], walls)
        guess_steady_feed(duct, work, water.clock)
        if water.cells[0, 0].density == 0:
            _fill_with_liquid(duct, work, water)
        _settle_feed(duct, work, lateral, water_at(backup, 0), water)


@subroutine
def _settle_feed(duct: Duct, work: Workspace, lateral: Lateral | None, old: Water, new: Water) -> None:
    """Settle the water at each of the inlet flows that the search for equal drops tries."""
    now, step = new.clock, Step(new, new, new, Stencil(0.0, 0.0), 0.0)
    asked, now.imbalance = now.flow_tolerance, 1.0
    for iteration in range(_MAX_FEEDS):
        # A bundle's crossflows need be no better than the inlet flows at which they are solved.
        is_rough = lateral is not None and follows_pressure(duct, now) and now.imbalance > _LARGEST_IMBALANCE
        now.flow_tolerance = min(_FLOW_PER_FEED * now.imbalance, _LOOSEST_FLOW_TOLERANCE) if is_rough else asked
        _settle(duct, work, lateral, old, new)
        split_drop(duct, work, step)
        now.loop_drop = loop_supply(duct, work, step)[0]
        if not follows_pressure(duct, now) or (iteration == 0 and now.failure not in (NO_FAILURE, PRESSURE_BALANCE)):
            return
        if now.failure not in (NO_FAILURE, PRESSURE_BALANCE) or _has_stalled(duct, work):
            break
        if improve_feed(duct, work, step, iteration, _FEED_TOLERANCE if lateral is None else 3 * _FLOW_TOLERANCE):
            if not now.imbalance < _LARGEST_IMBALANCE:
                break
            if not is_rough:
                return
    if now.failure != CROSSFLOW_BALANCE:
        note_failure(now, PLENUM_BALANCE, 0, 0, now.imbalance)


@kernel
def _is_cancelled(lateral: Lateral | None) -> bool:
    if lateral is None:
        return False
    return lateral.watch[0].is_cancelled != 0


@kernel
def _has_stalled(duct: Duct, work: Workspace) -> bool:
    for c in range(len(duct.nodes)):  # noqa: SIM110 (Numba has no generators)
        if work.feeds[c].flow < _STALLED_FLUX * duct.nodes[c, 0].area:
            return True
    return False


@subroutine
def _settle(duct: Duct, work: Workspace, lateral: Lateral | None, old: Water, new: Water) -> None:
    """Solve the flow and the pressures in turn until neither changes. `old` keeps the last pass that succeeded."""
    now, passes, failures, is_resolved = new.clock, 0, 0, False
    now.step, now.peak_flow = 0.0, now.flow
    usual = max(now.flow_tolerance, _FLOW_TOLERANCE)
    pressure_tolerance = _PRESSURE_TOLERANCE if lateral is None else max(usual / _FLOW_PER_PRESSURE, _FLOW_TOLERANCE)
    pressure_tolerance = max(pressure_tolerance, now.pressure_tolerance)
    while passes < _MAX_PASSES:
        if _is_cancelled(lateral):
            note_failure(now, CROSSFLOW_BALANCE, 0, 0, math.nan)
            return
        copy_water(new, old)
        old.clock.flow = old.clock.peak_flow = now.flow
        damping = 1 / (1 + passes // _UNDAMPED_PASSES)
        moved = follow_pressure(old.planes, new.planes, now.pressure, 0.0, damping, work.recurrence)
        change = abs(new.planes[moved].pressure / old.planes[moved].pressure - 1) / damping
        # A choked flow converges slowly, and is approximate anyway: its tolerance widens with the damping.
        if is_resolved and change * damping**2 < pressure_tolerance:
            copy_water(old, new)
            now.unsteadiness = 0.0
            return

        finest = min(usual * 2.0 ** max(failures - 1, 0), _LOOSEST_FLOW_TOLERANCE)
        tolerance = max(finest, _FLOW_PER_PRESSURE * change * (passes < _UNDAMPED_PASSES))
        # There are no pressures yet, or only those from before a small change.
        if not has_pressures(old) or (passes == 0 and now.flow_tolerance > 0):
            tolerance = math.inf
        # Where the crossflows have failed to converge, a false inertia makes each iteration gentler.
        # The last resort follows that false time in small steps, however long it takes.
        is_cautious = failures >= _BOLD_FAILURES
        inertia_rate = _CAUTIOUS_INERTIA if is_cautious else _FALSE_INERTIA * (_INERTIA_GROWTH**failures - 1)
        set_water(work, new.planes)
        solve_flow(duct, work, lateral, Step(old, old, new, Stencil(0.0, 0.0), inertia_rate), tolerance, is_cautious)
        if now.failure == NO_FAILURE and pressure_tolerance == math.inf:  # the caller judges the pressures itself
            return
        if now.failure == NO_FAILURE:
            passes, is_resolved = passes + 1, has_pressures(old) if lateral is None else tolerance <= 3 * finest
        else:
            failures, is_resolved = failures + 1, False
            goes_on = now.failure == CROSSFLOW_BALANCE and (is_cautious or now.residual < _NEARLY_SOLVED)
            if failures > _MAX_FAILURES or not goes_on:
                copy_water(old, new)
            if failures > _MAX_FAILURES:
                return
    note_failure(now, PRESSURE_BALANCE, 0, max(moved - 1, 0), change)


@subroutine
def _fill_with_liquid(duct: Duct, work: Workspace, new: Water) -> None:
    """Make a first guess: the inlet's liquid everywhere, at the outlet's pressure."""
    now, water = new.clock, work.saturated[0]
    for plane in new.planes:
        plane.pressure = now.pressure
    set_water(work, new.planes[:1])
    enthalpy = min(now.inlet_enthalpy, water.liquid_enthalpy)
    place = liquid_at(water, enthalpy)
    for c in range(len(duct.nodes)):
        cell = new.cells[c, 0]
        cell.density = cell.liquid_density = read(work.water_table, water, place, DENSITY)
        cell.temperature = read(work.water_table, water, place, TEMPERATURE)
        cell.enthalpy = cell.side_enthalpy = cell.entry_enthalpy = cell.liquid_enthalpy = enthalpy
        cell.vapour_density, cell.vapour_enthalpy = water.vapour_density, water.liquid_enthalpy + water.latent_heat
        cell.flow = work.feeds[c].flow
        for i in range(duct.nodes.shape[1]):
            new.cells[c, i] = cell
        for end in range(2):
            new.ends[c, end] = cell
