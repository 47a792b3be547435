"""Transients: blocks of compiled steps, each judged in one call to the CHF model and cut where that acts."""

from functools import partial
from typing import Any

import numpy as np

from pysub.analysis.lost_flow import block_margin
from pysub.analysis.recorder import Recorder
from pysub.analysis.steady import NOT_SETTLED, Outcome, dry_shares
from pysub.analysis.summary import flow_figures, stale_profile_warning, summarise
from pysub.analysis.system import System
from pysub.analysis.verdict import Verdict, abstention, verdicts
from pysub.arrays import Array, Records
from pysub.case.schema import MAX_STEPS, Case, Time
from pysub.chf.margin import Margin, steady_margin
from pysub.chf.model import ChfModel
from pysub.errors import NoResultError
from pysub.solver.records import BOUNDARY, States
from pysub.solver.stepping import FIRST_STEP, SHORTEST_STEP, Control

POWER_RAMP = 1.0  # s over which a case with constant conditions brings its power up
_LONGEST_SETTLING = 1000.0  # s after the last change, for a run with no end time
_STEADY = 1e-4
_VALUES_PER_BLOCK = 15_000
_FIRST_ADAPTIVE_BLOCK = 64  # steps; more would often be evaluated only to be rolled back
_CRISIS_OVERSHOOT = 0.995  # the first crisis is found again with a shorter step if its DNBR is below this
_CRITICAL_FLUX_DRIFT = 0.15  # how far a dry wall's critical flux may move before it is handed in again


def follow(system: System, model: ChfModel, method: str) -> Outcome:
    """Run a system's one case through time."""
    case = system.cases[0]
    time, boundaries = case.time or Time.model_construct(), boundary_table(case)
    last_change = boundaries["time"][-2]
    end = time.end or last_change + _LONGEST_SETTLING
    longest_block = max(_VALUES_PER_BLOCK // system.flux_per_watt.size, 4)
    start, choked = initial_state(system, model, method)
    start.clock["next_step"] = time.step or FIRST_STEP
    system.begin(start, longest_block)
    frames, recorder = system.frames, Recorder(system)

    def judge(first: int, last: int) -> Margin:
        return block_margin(system, model, method, frames.between(first, last), boundaries)

    def keep(first: int, last: int, margin: Margin) -> None:
        margin = margin.select(slice(last - first + 1))
        walls, dnbr = frames.walls[last], margin.dnbr[-1]
        walls["dry"][(dnbr < 1) & (walls["dry"] == 0)] = 1.0
        walls["critical_flux"] = _critical_flux(walls, dnbr)
        dry = frames.walls["dry"][first : last + 1] > 0
        # A dry wall's flux has collapsed, which must not read as margin.
        recorder.add(
            frames.between(first, last), margin._replace(dnbr=np.where(dry, np.minimum(margin.dnbr, 1), margin.dnbr))
        )
        system.resume_from(last)

    keep(1, 1, judge(1, 1))
    steps, stop = longest_block if time.step else min(_FIRST_ADAPTIVE_BLOCK, longest_block), end
    while frames.clock["time"][1] < end:
        recorder.release_frames()
        taken = system.advance(boundaries, Control(stop, time.step or 0.0, time.tolerance), steps)
        reached = frames.clock[taken + 1]
        if reached["next_step"] < SHORTEST_STEP:
            raise NoResultError(f"the solver failed even with the shortest step at t = {reached['time']:.6g} s")
        if recorder.steps > 2 * MAX_STEPS:
            raise NoResultError(
                f"{recorder.steps:,} steps reached only t = {reached['time']:.6g} s; end the run sooner"
            )
        margin = judge(2, taken + 1)
        kept = _steps_until_change(frames.walls[2 : taken + 2], margin.dnbr)
        refine = (
            stop == end and not time.step and not recorder.events and (margin.dnbr[kept - 1] < _CRISIS_OVERSHOOT).any()
        )
        stop = _crossing_time(frames.clock["time"][kept : kept + 2], margin.dnbr[:kept]) if refine else end
        if refine:
            kept -= 1
        if not time.end and (settled := _is_steady(frames.clock[2 : kept + 2], last_change, 0.1 * _STEADY)).any():
            kept, end = int(settled.argmax()) + 1, 0.0
        if kept:
            keep(2, kept + 1, margin)
        steps = min(max(2 * kept, 2), longest_block)
    return _outcome(system, model, method, recorder, choked or recorder.choked, last_change)


def boundary_table(case: Case) -> Records:
    """Return the rows between which conditions are linear, ending with one that no run reaches."""
    rows = case.boundaries
    if not case.has_history:
        rows = [rows[0]._replace(power=0.0), rows[0]._replace(time=POWER_RAMP)]
    return np.array([*rows, rows[-1]._replace(time=1e9)], BOUNDARY)


def initial_state(system: System, model: ChfModel, method: str) -> tuple[States, bool]:
    from_steady = system.cases[0].has_history
    settled = system.settle(heated=from_steady)
    if from_steady:
        dnbr = steady_margin(model, system.conditions(settled.states), method).dnbr
        if (dnbr < 1).any():
            system.settle_dry(settled, dry_shares(dnbr))
        if not settled.converged[0]:
            raise NoResultError(f"{NOT_SETTLED} to start from")
    for name in ("time", "step", "smooth", "mass_gained", "energy_gained"):
        settled.states.clock[name] = 0.0
    return settled.states, bool(settled.choked[0])


def _critical_flux(walls: Records, dnbr: Array) -> Array:
    return np.nan_to_num(dnbr) * np.maximum(walls["flux"], 1e3)


def _steps_until_change(walls: Records, dnbr: Array) -> int:
    """Return how many of a block's steps stand: up to the first that dries a wall or moves a critical flux in use."""
    changed = (dnbr < 1) & (walls["dry"] == 0)
    if walls["can_wet"].any():
        drift = np.abs(_critical_flux(walls, dnbr) - walls["critical_flux"])
        changed |= (walls["can_wet"] > 0) & (drift > _CRITICAL_FLUX_DRIFT * walls["critical_flux"])
    by_step = changed.any(axis=(1, 2))
    return int(by_step.argmax()) + 1 if by_step.any() else len(by_step)


def _crossing_time(times: Array, dnbr: Array) -> float:
    """Estimate when, in the step between `times`, the least DNBR falls just below 1."""
    before = np.fmin.reduce(dnbr[-2], axis=None) if len(dnbr) > 1 else np.nan
    share = (before - 0.998) / (before - np.nanmin(dnbr[-1])) if before >= 1 else 0.5
    return float(times[0] + share * (times[1] - times[0]))


def _is_steady(clock: Records, last_change: float, tolerance: float) -> Array:
    return (clock["time"] > last_change) & (clock["unsteadiness"] < tolerance)


def _outcome(
    system: System, model: ChfModel, method: str, recorder: Recorder, choked: bool, last_change: float
) -> Outcome:
    case, final = system.cases[0], system.frames.between(1, 1)
    assert recorder.limiting is not None
    (verdict,) = verdicts(system, model, method, recorder.limiting)
    events = recorder.events
    for time, nodes in recorder.undecided:
        if problem := abstention(model, nodes, recorder.least):
            verdict = Verdict({}, [], problem=problem)
            # A crisis that came while the model still answered stands; nothing after it does.
            events = {
                key: events[key] for key in ("crisis_time", "crisis_height") if events.get("crisis_time", time) < time
            }
            break
    (figures,) = flow_figures(system, final)
    figures |= events | {"steady": bool(_is_steady(final.clock, last_change, _STEADY)[0])}
    figures["min_dnbr_time"] = recorder.least_time if verdict.summary else None
    summary = summarise(case, model.name, method, verdict, figures, np.asarray(recorder.hottest).tolist(), choked)
    summary["warnings"] += stale_profile_warning(system, final, figures["pressure_drop"])
    summary["warnings"] += [] if verdict.problem else _ending_warnings(case, final.walls, figures)
    return Outcome([summary], [verdict], np.array([True]), recorder.limiting, partial(recorder.history, final))


def _ending_warnings(case: Case, walls: Records, figures: dict[str, Any]) -> list[str]:
    warnings = []
    if ((walls["dry"] > 0) & (walls["can_wet"] == 0) & (walls["critical_flux"] > 1.1 * walls["flux"])).any():
        warnings.append(
            "the wall ends dry only for being too hot to wet; a quench front, which is not modelled, would rewet it"
        )
    if not figures["steady"] and not (case.has_history and case.time and case.time.end):
        warnings.append(
            f"the run ended at {figures['end_time']:g} s, before it was steady: the steady margin may be lower"
        )
    return warnings
