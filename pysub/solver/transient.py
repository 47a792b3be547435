"""The time loop: a block of steps, each kept or retried by `stepping`."""

import math
from typing import NamedTuple

from pysub.arrays import Array, Records
from pysub.kernel import entry_point, kernel, subroutine
from pysub.solver.boiling_curve import set_convection
from pysub.solver.flow import copy_water, solve_flow
from pysub.solver.heat import Heating, WallScratch, couple_walls, finish_walls
from pysub.solver.krylov import combine
from pysub.solver.lateral import Lateral
from pysub.solver.plenum import finish_feed, follows_pressure, guess_feed, improve_feed
from pysub.solver.pressure import follow_pressure, set_water, smooth_backflow, split_drop
from pysub.solver.problem import Boundary, Duct, Ducts
from pysub.solver.quench import couple_quenched, dry_out, finish_quenched, move_fronts
from pysub.solver.state import (
    COURANT_LIMIT,
    CROSSFLOW_BALANCE,
    ENERGY_BALANCE,
    INLET,
    NO_FAILURE,
    PLENUM_BALANCE,
    States,
    Step,
    Wall,
    Workspace,
    duct_at,
    note_failure,
    past,
    water_at,
    wet_share,
)
from pysub.solver.stepping import (
    SHORTEST_STEP,
    Control,
    accept_step,
    feed_error,
    longest_wave_step,
    plan_step,
    step_error,
)
from pysub.solver.superheat import carry_superheat

_FLOW_TOLERANCE = 3e-4  # of the mean mass flux
_FEED_TOLERANCE, _BUNDLE_FEED_TOLERANCE = 2e-8, 1e-6  # of a branch's flow
_UNBALANCED_STEP = 2e-3  # s
_STRICT_FEEDS, _MAX_FEEDS = 5, 20
_HOT_STEAM = 2000.0  # K
_LEAST_MASS_FLUX = 5.0  # kg/m2/s, against which unsteadiness is measured once the flow has stopped


class Crisis(NamedTuple):
    """The margin of wet walls, by (time, surface, node), by which real ones dry and rewet. Empty, they stay wet."""

    times: Array
    dnbr: Array
    critical_flux: Array


@entry_point
def advance(
    ducts: Ducts,
    heating: Heating,
    boundaries: Records[Boundary],
    crisis: Crisis,
    control: Control,
    work: Workspace,
    scratch: WallScratch,
    lateral: Lateral | None,
    frames: States,
) -> int:
    """Step on from frames 0 (older) and 1 (old) into those after them, and return how many steps were taken.

    It stops at the control's limits, and where even the shortest step fails; the next frame's clock then says why.
    """
    duct, clock, old = duct_at(ducts, 0), frames.clock, 1
    while old <= control.steps and clock[old].time < control.stop and clock[old].next_step >= SHORTEST_STEP:
        before, now = clock[old], clock[old + 1]
        stencil = plan_step(boundaries, control, before, now)
        step = Step(
            older=water_at(frames, old - 1),
            old=water_at(frames, old),
            new=water_at(frames, old + 1),
            stencil=stencil,
            inertia_rate=stencil.rate,
        )
        if lateral is not None:
            copy_water(step.old, step.new)
        follow_pressure(step.old.planes, step.new.planes, now.pressure, 1 / now.step, 1.0, work.recurrence)
        set_water(work, step.new.planes)
        _start_walls(duct, crisis, step, frames.walls[old], frames.walls[old + 1])
        if len(crisis.times):
            move_fronts(duct, work, scratch, step, frames, old)
        couple_walls(duct, work, scratch, heating, step, frames, old)
        if len(crisis.times):
            couple_quenched(duct, work, scratch, heating, step, frames.walls[old + 1])
        else:
            _spare_hot_steam(work, step)
        courant = _solve_fed_flow(duct, work, lateral, step)
        split_drop(duct, work, step)
        if follows_pressure(duct, now) or duct.setup.probes_waves:
            finish_feed(duct, work, step)
            smooth_backflow(step.new)
        carry_superheat(duct, work, step)
        set_convection(duct, work, step.new.cells)
        storing, releasing, has_jumped = finish_walls(duct, scratch, heating, step, frames, old + 1), 0.0, False
        if len(crisis.times):
            releasing, has_jumped = finish_quenched(duct, scratch, heating, step, frames, old + 1)
        _keep_accounts(duct, work, step, storing + releasing)
        error = step_error(control, frames, old)
        if follows_pressure(duct, now):
            error = max(error, feed_error(duct, control, step))
        if accept_step(control, error, courant, before, now):
            now.is_smooth &= not has_jumped
            if follows_pressure(duct, now):
                now.next_step = min(now.next_step, longest_wave_step(duct, step.new))
            old += 1
            is_at_rest = now.time > control.rest.after and now.unsteadiness < control.rest.unsteadiness
            if is_at_rest or (now.overheat > 1 and control.stops_when_overheated):
                break
    return old - 1


@subroutine
def _solve_fed_flow(duct: Duct, work: Workspace, lateral: Lateral | None, step: Step) -> float:
    """Solve the water at each of the inlet flows that the search for equal drops tries. Return the Courant number."""
    now, courant, tolerance = step.new.clock, 0.0, _FEED_TOLERANCE if lateral is None else _BUNDLE_FEED_TOLERANCE
    guess_feed(duct, work, step)
    now.unbalanced_time, flow_tolerance = step.old.clock.unbalanced_time, _FLOW_TOLERANCE
    for iteration in range(_MAX_FEEDS):
        courant = solve_flow(duct, work, lateral, step, flow_tolerance, False)
        if lateral is not None and now.failure == CROSSFLOW_BALANCE and now.step < _UNBALANCED_STEP:
            # As a boiling bundle reverses, voids collapse here and there. Its channels then go on side by side.
            now.unbalanced_time, flow_tolerance = step.old.clock.unbalanced_time + now.step, math.inf
            combine(step.new.crossflow, 0.0, step.old.crossflow, 0.0, step.old.crossflow)
            courant = solve_flow(duct, work, lateral, step, flow_tolerance, False)
        if not follows_pressure(duct, now) or now.failure not in (NO_FAILURE, COURANT_LIMIT):
            return courant
        # A collapsing void makes the drop jump with the flow. The next step makes up the momentum.
        tolerance *= 4 if iteration > _STRICT_FEEDS else 1
        if improve_feed(duct, work, step, iteration, tolerance):
            return courant
    note_failure(now, PLENUM_BALANCE, 0, 0, now.imbalance)
    return courant


@subroutine
def _start_walls(duct: Duct, crisis: Crisis, step: Step, old: Records[Wall], new: Records[Wall]) -> None:
    """Copy the old walls, and dry those that have no liquid or whose DNBR is below 1 in the middle of the step."""
    time, row, weight = step.new.clock.time - 0.5 * step.new.clock.step, 0, 0.0
    if len(crisis.times):
        while row < len(crisis.times) - 2 and crisis.times[row + 1] < time:
            row += 1
        weight = (time - crisis.times[row]) / (crisis.times[row + 1] - crisis.times[row])
    for s in range(old.shape[0]):
        cells, dnbr_below = step.old.cells[duct.surfaces[s].channel], 0.0
        for i in range(old.shape[1]):
            new[s, i] = old[s, i]
            if len(crisis.times):
                wall, dnbr, flux = new[s, i], crisis.dnbr, crisis.critical_flux
                wall.critical_flux = flux[row, s, i] + weight * (flux[row + 1, s, i] - flux[row, s, i])
                if wall.critical_flux == 0 and i > 0:  # an unheated wall has none of its own by which to rewet
                    wall.critical_flux = new[s, i - 1].critical_flux
                present = dnbr[row, s, i] + weight * (dnbr[row + 1, s, i] - dnbr[row, s, i])
                # A quench front may use up the liquid that reaches it.
                in_steam = cells[i].void == 1 and (wet_share(wall) == 0 or cells[max(i - 1, 0)].void == 1)
                dry_out(wall, present, dnbr_below, in_steam)
                dnbr_below = present


@kernel
def _spare_hot_steam(work: Workspace, step: Step) -> None:
    """A wall that is kept wet would heat stagnant steam without limit. That is past the crisis: shed the heat."""
    for c in range(work.sources.shape[0]):
        for i in range(work.sources.shape[1]):
            source, excess = work.sources[c, i], step.old.cells[c, i].temperature - _HOT_STEAM
            if excess > 0 and source.heat > 0:
                source.conductance += source.heat / _HOT_STEAM
                source.heat -= source.heat * excess / _HOT_STEAM


@kernel
def _keep_accounts(duct: Duct, work: Workspace, step: Step, stored_by_solids: float) -> None:
    """Integrate what crosses the boundaries, by the same rule as the balances themselves, and measure unsteadiness."""
    older, old, new, stencil, _ = step
    now, last = new.clock, duct.nodes.shape[1] - 1
    heating = now.applied_power * (duct.setup.solid_share * duct.setup.delivery + duct.setup.direct_share)
    net_flow, net_power, area = now.flow, heating, 0.0
    stored_mass, stored_heat = 0.0, stored_by_solids
    for c in range(len(duct.nodes)):
        net_flow -= new.cells[c, last].flow
        net_power += new.ends[c, INLET].energy_flow - new.cells[c, last].energy_flow
        area += duct.nodes[c, 0].area
        for i in range(last + 1):
            node, cell, expansion = duct.nodes[c, i], new.cells[c, i], work.faces[i + 1, c].expansion
            gained = cell.energy - past(stencil, old.cells[c, i].energy, older.cells[c, i].energy)
            stored_mass += abs(expansion)
            stored_heat += abs(node.area * node.length * stencil.rate * gained + expansion * cell.enthalpy)
    now.mass_gained = past(stencil, old.clock.mass_gained, older.clock.mass_gained) + net_flow / stencil.rate
    now.energy_gained = past(stencil, old.clock.energy_gained, older.clock.energy_gained) + net_power / stencil.rate
    now.peak_flow = max(old.clock.peak_flow, now.flow)
    stored = stored_mass + stored_heat / work.saturated[last + 1].latent_heat
    now.unsteadiness = stored / max(abs(now.flow), _LEAST_MASS_FLUX * area * (now.flow == 0))
    if now.failure == NO_FAILURE and not math.isfinite(stored + now.energy_gained + new.planes[1].drop):
        note_failure(now, ENERGY_BALANCE, 0, last, math.nan)
