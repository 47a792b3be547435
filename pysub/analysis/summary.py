"""Assembles a run's summary and its warnings."""

from collections.abc import Callable
from typing import Any

from pysub.analysis.design_limit import count_rods
from pysub.analysis.places import lumping_warnings, place_figures
from pysub.analysis.verdict import Verdict
from pysub.arrays import Array, Records
from pysub.chf.margin import Margin, steady_margin
from pysub.chf.registry import get_model
from pysub.closures.solids import SOLIDS
from pysub.solver.flow_survey import survey_flow
from pysub.solver.problem import Problem, RadialPoint
from pysub.solver.state import States

KEYS = (
    "model",
    "method",
    "min_dnbr",
    "min_dnbr_height",
    "min_dnbr_time",
    "min_dnbr_direct",
    "min_dnbr_lower_95",
    "min_dnbr_mean",
    "min_dnbr_std",
    "min_dnbr_quantiles",
    "crisis_probability",
    "chf_parts",
    "in_range",
    "dnbr_limit",
    "exit_quality",
    "exit_void",
    "inlet_mass_flux",
    "pressure_drop",
    "pressure_drop_parts",
    "onset_of_boiling_ratio",
    "flow_excursion_ratio",
    "peak_wall_temperature",
    "peak_fuel_temperature",
    "peak_fuel_enthalpy",
    "dryout_height",
    "crisis_time",
    "crisis_height",
    "rewet_time",
    "steady",
    "end_time",
    "warnings",
)
BUNDLE_KEYS = ("limiting_rod", "limiting_channel", "min_dnbr_epri1", "rods_below_limit")
SOLID_PEAKS = ("peak_wall_temperature", "peak_fuel_temperature", "peak_fuel_enthalpy")
ENDS_EARLY = "the result ends at"
CHOKED = "the flow chokes: the real exit pressure is above the one given, so the results are approximate"
_EMPTY = dict.fromkeys(KEYS)
_COOLEST_DATA_LIMIT = min(min(solid.data_limit, solid.limit) for solid in SOLIDS.values())

Summary = dict[str, Any]


def flow_figures(problem: Problem, states: States) -> list[Summary]:
    """Return the hydraulic figures of each row."""
    clock = states.clock
    columns = [clock[name].tolist() for name in ("time", "friction_drop", "loss_drop", "gravity_drop", "inertia_drop")]
    rows = zip(survey_flow(problem, states).tolist(), *columns, strict=True)
    return [
        {
            "exit_quality": quality,
            "exit_void": void,
            "pressure_drop": drop,
            "inlet_mass_flux": mass_flux,
            "end_time": time,
            "pressure_drop_parts": {
                "friction": friction,
                "losses": losses,
                "gravity": gravity,
                "inertia": inertia,
                "acceleration": drop - (friction + losses + gravity + inertia),
            },
        }
        for (quality, void, mass_flux, drop), time, friction, losses, gravity, inertia in rows
    ]


def summarise(
    problem: Problem, duct: int, verdict: Verdict, figures: Summary, hottest: list[float], enthalpy: float
) -> Summary:
    """Merge everything into a summary. `hottest` is the peak temperature of each radial point, surface first."""
    summary = {**_EMPTY, **figures, **verdict.summary}
    summary["dnbr_limit"] = problem.dnbr_limit
    warnings = summary["warnings"] = [verdict.problem] if verdict.problem else [*verdict.warnings]
    if verdict.problem:  # whether the wall is wet is unknown
        summary["dryout_height"] = None
        return summary
    if verdict.summary:
        warnings += lumping_warnings(problem.drawing, verdict.surface)
    summary["peak_wall_temperature"] = hottest[0]
    if problem.has_fuel:
        summary["peak_fuel_temperature"], summary["peak_fuel_enthalpy"] = hottest[-1], enthalpy
    if max(hottest) > _COOLEST_DATA_LIMIT:
        warnings += _judge_solids(problem.ducts.radial_meshes[duct, 0], hottest, summary)
    return summary


def _judge_solids(mesh: Records[RadialPoint], hottest: list[float], summary: Summary) -> list[str]:
    """Return warnings about hot solids. A steady state beyond what is modelled loses its temperatures."""
    peaks, beyond_limit, warnings = [0.0] * len(SOLIDS), set(), []
    for kelvin, material, limit in zip(
        hottest, mesh["material"].tolist(), mesh["temperature_limit"].tolist(), strict=True
    ):
        if kelvin > peaks[material]:
            peaks[material] = kelvin
        if kelvin > limit:
            beyond_limit.add(material)
    for material, (name, solid) in enumerate(SOLIDS.items()):
        peak = peaks[material]
        if material in beyond_limit:
            beyond = f"{solid.limit:.0f} K, {solid.beyond_limit}, beyond which nothing is modelled"
            if summary["end_time"] > 0:
                warnings.append(f"{ENDS_EARLY} {summary['end_time']:.4g} s: the {name} reaches {beyond}")
            else:
                summary |= dict.fromkeys(SOLID_PEAKS)
                warnings.append(f"there are no peak temperatures: the {name} would pass {beyond}")
        elif peak > solid.data_limit:
            warnings.append(
                f"the {name} reaches {peak:.0f} K, above the {solid.data_limit:.0f} K at which its data end"
            )
    return warnings


def rod_figures(problem: Problem, verdict: Verdict, margin: Margin, below: Callable[[], Array]) -> Summary:
    """Return the limiting rod and channel where they are numbered, and EPRI-1's DNBR at that time for comparison.

    `below` finds the surfaces that have been below the DNBR limit.
    """
    if not problem.drawing:
        return {}
    if not verdict.summary:
        return dict.fromkeys(BUNDLE_KEYS) | place_figures(problem.drawing, None)
    comparison = steady_margin(get_model("epri1"), margin.channel, "heat-balance").dnbr
    valid = comparison[comparison > 0]
    return {
        "limiting_rod": int(problem.drawing["surface_rods"][verdict.surface]),
        "limiting_channel": int(problem.drawing["surface_channels"][verdict.surface]),
        "min_dnbr_epri1": float(valid.min()) if valid.size else None,
        "rods_below_limit": count_rods(problem, below()),
    } | place_figures(problem.drawing, verdict.surface)
