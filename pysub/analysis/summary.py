"""Assembles a run's summary and its warnings."""

from typing import Any

import numpy as np

from pysub.analysis.system import System
from pysub.analysis.verdict import Verdict
from pysub.arrays import Array, Records
from pysub.case.meshing import solid_layers
from pysub.case.schema import Case
from pysub.closures.solids import SOLIDS
from pysub.solver.records import States
from pysub.water.tables import Saturation

KEYS = (
    *("model", "method", "min_dnbr", "min_dnbr_height", "min_dnbr_time", "min_dnbr_direct", "min_dnbr_lower_95"),
    *("min_dnbr_mean", "min_dnbr_std", "min_dnbr_quantiles", "crisis_probability", "chf_parts", "in_range"),
    *("exit_quality", "exit_void", "pressure_drop", "peak_wall_temperature", "peak_fuel_temperature"),
    *("dryout_height", "crisis_time", "crisis_height", "rewet_time", "steady", "end_time", "warnings"),
)
BUNDLE_NOTE = "bundle DNBR rests on tube data: pysub has not been checked against CHF measured in bundles"
_STALE_PROFILE = 0.1  # of the outlet pressure


def hottest_solid(rings: Records) -> Array:
    """Return the highest temperature at each radial point, by snapshot."""
    temperatures = rings["temperature"].reshape(len(rings), -1, rings.shape[-1])
    return np.ascontiguousarray(temperatures.transpose(0, 2, 1)).max(axis=2)  # reducing a short last axis is slow


def flow_figures(system: System, states: States) -> list[dict[str, Any]]:
    """Return the hydraulic figures of each snapshot. A bundle's are mixed means."""
    exit_cells, areas = states.cells[:, :, -1], system.nodes["area"]
    pressures, water = system.pressures(states), Saturation(states.clock["pressure"])
    weights = np.abs(exit_cells["flow"]) + 1e-30
    enthalpy = (exit_cells["enthalpy"] * weights).sum(axis=1) / weights.sum(axis=1)
    columns = {
        "exit_quality": (enthalpy - water.liquid_enthalpy) / water.latent_heat,
        "exit_void": (exit_cells["void"] * areas[..., -1]).sum(axis=1) / areas[..., -1].sum(axis=1),
        "pressure_drop": ((pressures[..., 0] - pressures[..., -1]) * areas[..., 0]).sum(axis=1)
        / areas[..., 0].sum(axis=1),
        "end_time": states.clock["time"],
    }
    return [
        dict(zip(columns, row, strict=True))
        for row in zip(*(values.tolist() for values in columns.values()), strict=True)
    ]


def summarise(
    case: Case, model: str, method: str, verdict: Verdict, figures: dict[str, Any], hottest: list[float], choked: bool
) -> dict[str, Any]:
    """Merge everything into the summary. `hottest` is the peak temperature of each radial point, surface first."""
    summary = dict.fromkeys(KEYS) | {"model": model, "method": method} | figures | verdict.summary
    warnings = [verdict.problem] if verdict.problem else [*verdict.warnings]
    if verdict.problem:  # whether the wall is wet is unknown
        summary |= {"dryout_height": None}
    else:
        summary["peak_wall_temperature"] = hottest[0]
        summary["peak_fuel_temperature"] = hottest[-1] if case.duct.fuel_rod else None
        warnings += _material_warnings(case, hottest) if max(hottest) > 1000 else []
    if choked:
        warnings.append(
            "the flow chokes: the real exit pressure is above the one given, so the results are approximate"
        )
    if case.bundle:
        warnings.append(BUNDLE_NOTE)
    summary["warnings"] = warnings
    return summary


def stale_profile_warning(system: System, final: States, pressure_drop: float) -> list[str]:
    """Warn if a transient has left behind the pressure profile at which water properties are evaluated."""
    assumed, outlet = system.nodes["pressure_offset"][0, 0, 0], final.clock["pressure"][0]
    if abs(pressure_drop - assumed) < _STALE_PROFILE * outlet + 0.05 * assumed:
        return []
    return [
        f"water properties assume the initial pressure drop of {assumed / 1e3:.0f} kPa, but it ends at "
        f"{pressure_drop / 1e3:.0f} kPa: void and temperatures near the inlet are approximate"
    ]


def _material_warnings(case: Case, hottest: list[float]) -> list[str]:
    warnings, first = [], 0
    for layer in solid_layers(case.duct, -1.0):
        solid, peak = SOLIDS[layer.material], max(hottest[first : first + layer.points])
        first += layer.points
        if peak > solid.melting_point:
            limit = f"its melting point of {solid.melting_point:.0f} K, where it would fail"
        elif peak > solid.data_limit:
            limit = f"the {solid.data_limit:.0f} K at which its property data end"
        else:
            continue
        warnings.append(f"the {layer.material} reaches {peak:.0f} K, above {limit}")
    return warnings
