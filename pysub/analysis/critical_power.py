"""The power at which the minimum DNBR reaches a limit, at fixed flow, inlet state, pressure and shape."""

import numpy as np

from pysub.analysis.fields import result_of
from pysub.analysis.run import ModelChoice, bundle_figures, model_and_method
from pysub.analysis.steady import NOT_SETTLED, Outcome, judge_steady
from pysub.analysis.system import System, system_for
from pysub.arrays import Array
from pysub.case.schema import Case
from pysub.chf.margin import steady_margin
from pysub.chf.model import ChfModel
from pysub.errors import InputError, NoResultError
from pysub.results.result import Result
from pysub.solver.steady import Settled
from pysub.water.tables import Saturation

_TOLERANCE = 2e-5
_MAX_TRIALS, _UNSETTLED_TRIALS = 60, 3
LEADING_KEYS = (
    "critical_power",
    "power_ratio",
    "height",
    "critical_heat_flux",
    "critical_power_lower_95",
    "dnbr_limit",
)


def critical_power(case: Case, model: ModelChoice = None, method: str | None = None, dnbr: float = 1.0) -> Result:
    """Return the steady state whose minimum DNBR is `dnbr`. A case with histories is taken at t = 0.

    The summary is a run's, led by `critical_power` in W, its `power_ratio` to the case's power and its `height`.
    """
    chosen, method = model_and_method(case, model, method)
    system = system_for([at_start(case)])
    outcome = search(system, chosen, method, dnbr)
    if not outcome.converged[0]:
        raise NoResultError(NOT_SETTLED)
    return result_of(system, chosen, method, outcome)


def at_start(case: Case) -> Case:
    """Return a case with its conditions held at those of t = 0."""
    if not case.is_transient:
        return case
    keys = f"inlet.{case.inlet.flow_key}", f"inlet.{case.inlet.state_key}", "outlet.pressure", f"power.{case.power.key}"
    histories = {key: value for key in keys if isinstance(value := case.document.get(key), list)}
    return case.replace({key: points[0][1] for key, points in histories.items()} | {"time": {}})


def check_limit(limit: float) -> float:
    if not 0.1 <= limit <= 100:
        raise InputError(f"the DNBR limit must lie between 0.1 and 100, not {limit:g}")
    return limit


def search(system: System, model: ChfModel, method: str, limit: float = 1.0) -> Outcome:
    """Bring each case of a system to the DNBR limit, and judge it there."""
    check_limit(limit)
    boundaries, nominal = system.boundaries, system.boundaries["power"].copy()
    water = Saturation(boundaries["pressure"])
    evaporating = boundaries["flow"] * (water.liquid_enthalpy + water.latent_heat - boundaries["inlet_enthalpy"])
    boundaries["power"] = 0.3 * evaporating
    settled = _converge(system, model, "heat-balance", limit)
    if method == "direct":  # it is steep and often abstains far from the answer, so start from the heat balance's
        settled = _converge(system, model, method, limit)

    outcome = judge_steady(system, settled, model, method, wet=limit >= 1)
    summaries = []
    for case, summary, power, given in zip(
        system.cases, outcome.summaries, boundaries["power"].tolist(), nominal, strict=True
    ):
        found = dict.fromkeys(LEADING_KEYS) | {"dnbr_limit": limit}
        if summary["min_dnbr"] is not None:
            found |= {
                "critical_power": power,
                "height": summary["min_dnbr_height"],
                "critical_heat_flux": power / case.heated_area,
            }
            found["power_ratio"] = power / float(given) if given > 0 else None
            if bound := summary["min_dnbr_lower_95"]:
                found["critical_power_lower_95"] = power * bound / summary["min_dnbr"]
        summaries.append(found | summary | (bundle_figures(system, outcome) if case.bundle else {}))
    return outcome._replace(summaries=summaries)


def _converge(system: System, model: ChfModel, method: str, limit: float) -> Settled:
    """A bracketed secant search on logarithms, in which a heat-balance DNBR is nearly a line of slope -1."""
    power = np.log(system.boundaries["power"])
    low, high = np.full_like(power, -np.inf), np.full_like(power, np.inf)
    previous: tuple[Array, Array] = (np.full_like(power, np.nan), power)
    for trial in range(_MAX_TRIALS):
        settled = system.settle()
        dnbr = steady_margin(model, system.conditions(settled.states), method).dnbr
        excess = np.log(np.fmin.reduce(dnbr.reshape(len(power), -1), axis=1) / limit)
        # A trial that did not settle still points the way, but bounds nothing.
        low, high = (
            np.where((excess > 0) & settled.converged, power, low),
            np.where((excess <= 0) & settled.converged, power, high),
        )
        searching = (
            (np.abs(excess) > _TOLERANCE)
            & (high - low > _TOLERANCE)
            & (settled.converged | (trial < _UNSETTLED_TRIALS))
        )
        if not searching.any():
            return settled
        with np.errstate(all="ignore"):
            slope = (excess - previous[0]) / (power - previous[1])
            guess = power - np.clip(excess / np.where(slope < -0.2, slope, -1.0), -1, 1)
            bisect = np.isfinite(high - low) & (~((guess > low) & (guess < high)) | (trial > 6 and trial % 2 == 0))
            previous, power = (excess, power), np.where(searching, np.where(bisect, (low + high) / 2, guess), power)
        system.boundaries["power"] = np.exp(power)
    settled.states.clock["unsteadiness"][searching] = np.inf
    return settled
