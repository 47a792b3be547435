"""The limits that a steady state may meet before the boiling crisis: the onset of boiling, and flow excursion."""

import math
from dataclasses import replace

import numpy as np

from pysub.analysis.branches import branches_of
from pysub.analysis.demand import demand_curve, net_vapour_power, power_for_quality, subcooling_numbers
from pysub.analysis.excursion import excursion_powers
from pysub.analysis.summary import Summary
from pysub.arrays import Array
from pysub.solver.flow_survey import survey_flow
from pysub.solver.problem import LOOP, Problem
from pysub.solver.solver import Solver
from pysub.solver.state import NO_FAILURE, States

EARLY_KEYS = ("onset_of_boiling_ratio", "flow_excursion_ratio")
# In upflow the demand can fall only if the inlet's subcooling, as vapour, would take this many times its own volume.
_LEAST_SUBCOOLING_NUMBER = 2.0
_LOW_QUALITY = 0.1
# The multiple of the power within which net vapour generation is near. In a research reactor's cold water, flow
# excursion is the design limit, and is sought further off.
_NEAR, _NEAR_WHEN_COLD, _COLD_SUBCOOLING_NUMBER = 1.25, 5.0, 30.0
_SCANNED_FLOWS, _LEAST_SCANNED_QUALITY = 20, 1.5


def early_limits(solver: Solver, states: States, flux_per_watt: Array) -> list[Summary]:
    """Return the figures and warnings of each duct whose water has settled. No CHF model has a part in them."""
    problem, clock = solver.problem, states.clock
    summaries: list[Summary] = [
        # The last bits are noise, and can differ between processes.
        {"onset_of_boiling_ratio": round(ratio, 7) if math.isfinite(ratio) else None, "warnings": []}
        for ratio in solver.onset_ratios(states).tolist()
    ]
    is_solved, flows = problem.follows_pressure(clock), survey_flow(problem, states)
    is_exposed = is_solved | (flows["exit_quality"] < _LOW_QUALITY)
    if not np.count_nonzero(is_exposed):
        return summaries
    if not len(ducts := np.flatnonzero(is_exposed & _could_fall(problem, states, is_solved))):
        return summaries
    tubes = branches_of(problem, states, flux_per_watt)
    tubes = tubes if problem.drawing else tubes.select(ducts)
    by_duct = excursion_ratios(tubes).reshape(len(ducts), -1)
    for duct, least in zip(ducts.tolist(), np.fmin.reduce(by_duct, axis=1).tolist(), strict=True):
        if not math.isnan(least):
            summaries[duct]["flow_excursion_ratio"] = least
    if not is_solved.any():
        return summaries
    drops = flows["pressure_drop"]
    for place in np.flatnonzero(is_solved[ducts]).tolist():
        duct, ratios = ducts[place], by_duct[place]
        own = tubes.select(slice(place, place + len(ratios)))
        branch = int(np.argmax(own.boundaries["power"] / own.boundaries["flow"]))
        warning = _collapse(own.select(slice(branch, branch + 1)))
        if not warning and not np.isnan(ratios).all():
            branch, is_loop = int(np.nanargmin(ratios)), clock["drive"][duct] == LOOP and len(ratios) == 1
            drop = None if is_loop else float(drops[duct])
            warning = _other_states(own.select(slice(branch, branch + 1)), drop)
        if warning:
            channel = int(np.argmax(problem.ducts.ports["branch"][duct] == branch)) + 1
            summaries[duct]["warnings"].append(f"in channel {channel}, {warning}" if len(ratios) > 1 else warning)
    return summaries


def excursion_ratios(tubes: Problem) -> Array:
    """Return the multiple of each tube's power at which its demand stops rising with flow, or NaN."""
    powers = tubes.boundaries["power"]
    return excursion_powers(tubes) / np.where(powers > 0, powers, np.nan)


def _could_fall(problem: Problem, states: States, is_solved: Array) -> Array:
    """Return which ducts may be near a power at which their demand falls."""
    clock, settled = states.clock, replace(problem, boundaries=states.clock)
    number = subcooling_numbers(settled)
    nearness = np.where(number > _COLD_SUBCOOLING_NUMBER, _NEAR_WHEN_COLD, _NEAR)
    is_near = is_solved | (nearness * clock["power"] > net_vapour_power(settled))
    could_fall = (is_near & (number > _LEAST_SUBCOOLING_NUMBER)) | problem.is_downflow
    return could_fall & (clock["power"] > 0) & (clock["failure"] == NO_FAILURE)


def _collapse(tube: Problem) -> str | None:
    """Word it if a tube's exit is all steam, and its demand falls somewhere between that flow and a liquid one."""
    flow, power = (float(tube.boundaries[name][0]) for name in ("flow", "power"))
    if not power > power_for_quality(tube, 1.0)[0] or not (onset := float(net_vapour_power(tube)[0])) > 0:
        return None
    demanded, _ = demand_curve(tube, np.geomspace(flow, flow * power / onset, _SCANNED_FLOWS))
    if not (np.diff(demanded) < 0).any():
        return None
    return "flow excursion has taken place: the drop is too small to keep liquid flowing, and the flow has collapsed"


def _other_states(tube: Problem, drop: float | None) -> str | None:
    """Word any lower flows at which a tube demands the same `drop`, or else what its loop supplies."""
    flow, power = (float(tube.boundaries[name][0]) for name in ("flow", "power"))
    lowest = flow * power / float(power_for_quality(tube, _LEAST_SCANNED_QUALITY)[0])
    if not 0 < lowest < 0.9 * flow:
        return None
    flows = np.geomspace(0.97 * flow, lowest, _SCANNED_FLOWS)
    demanded, supplied = demand_curve(tube, flows)
    excess, area = demanded - (supplied if drop is None else drop), tube.ducts.nodes["area"][0, 0, 0]
    fluxes, excess = flows[np.isfinite(excess)] / area, excess[np.isfinite(excess)]
    crossings = np.flatnonzero(np.diff(excess > 0))
    shares = excess[crossings] / (excess[crossings] - excess[crossings + 1])
    others = [f"near {float(f'{flux:.2g}'):g}" for flux in fluxes[crossings] + shares * np.diff(fluxes)[crossings]]
    if len(excess) and excess[-1] > 0 and not tube.is_downflow:  # an upflow's demand ends near zero
        others.append(f"below {float(f'{fluxes[-1]:.2g}'):g}")
    if not others:
        return None
    return (
        f"there are several steady states: this is the one of highest flow, {flow / area:.4g} kg/m2/s, and the same "
        f"pressure is met {' and '.join(others)} kg/m2/s, where a large disturbance could take it"
    )
