"""A summary in words, shared by the terminal, the report and the notebook."""

from collections.abc import Callable
from typing import Any

from pysub.water.layout import ZERO_CELSIUS

Summary = dict[str, Any]
CALORIE_PER_GRAM = 4186.8  # J/kg
_METHODS = {"heat-balance": "heat balance", "direct": "direct substitution"}


def judged_by(summary: Summary) -> str:
    return f"{summary['model']}, {_METHODS[summary['method']]}"


def headline(summary: Summary) -> str:
    """Return the verdict in one line. It leads with whichever limit a rising power passes first."""
    if not is_past_excursion(summary):
        return _margin_headline(summary)
    ratio, least = summary["flow_excursion_ratio"], summary["min_dnbr"]
    if in_crisis(summary) and least < ratio:
        return f"{_margin_headline(summary)}; flow excursion at {ratio:.3f} of this power"
    margin = _margin_headline(summary)
    return f"Flow excursion at {ratio:.3f} of this power; if this flow is held, {margin[0].lower()}{margin[1:]}"


def is_past_excursion(summary: Summary) -> bool:
    ratio = summary.get("flow_excursion_ratio")
    return ratio is not None and ratio < 1


def _margin_headline(summary: Summary) -> str:
    by = judged_by(summary)
    if summary["min_dnbr"] is None:
        return "Unheated: there is no DNBR" if summary["peak_wall_temperature"] else f"No valid result ({by})"
    where = f"at {summary['min_dnbr_height']:.3f} m"
    if "critical_power" in summary and summary["dnbr_limit"] == 1:
        return f"Critical power {power(summary['critical_power'])}, limited {where} ({by})"
    if key := _solved_key(summary):
        what, show = _SOLVED[key]
        return f"{what} for a DNBR of {summary['dnbr_limit']:g}: {show(summary[key])}, limited {where} ({by})"
    if summary["min_dnbr_time"] is not None:
        where += f" and {summary['min_dnbr_time']:.4g} s"
    verdict = "Boiling crisis: minimum" if in_crisis(summary) else "Minimum"
    if is_below_limit(summary) and summary["min_dnbr"] >= 1:
        verdict = f"Below the limit of {summary['dnbr_limit']:g}: minimum"
    return f"{verdict} DNBR {summary['min_dnbr']:.3f} {where} ({by})"


def _solved_key(summary: Summary) -> str | None:
    """Return the key that holds what a search solved for, or None for a plain run."""
    return next((key for key in _SOLVED if key in summary), None)


def is_below_limit(summary: Summary) -> bool:
    limit, least = summary.get("dnbr_limit"), summary["min_dnbr"]
    return bool(limit and least is not None and least < limit and not _solved_key(summary))


def in_crisis(summary: Summary) -> bool:
    return summary["dryout_height"] is not None


def tone(summary: Summary) -> str:
    """Return "bad", "doubtful" or "good", by which to colour the verdict."""
    if is_past_excursion(summary):
        return "bad"
    if in_crisis(summary) or is_below_limit(summary) or summary["peak_wall_temperature"] is None:
        return "bad"
    bound = None if _solved_key(summary) else summary["min_dnbr_lower_95"]
    return "doubtful" if summary["warnings"] or (bound is not None and bound < 1) else "good"


def power_unit(watts: float) -> tuple[str, float]:
    """Return the unit in which to show a power, and its size in W."""
    return ("MW", 1e6) if watts >= 1e6 else ("kW", 1e3) if watts >= 1 else ("W", 1.0)


def power(watts: float) -> str:
    unit, size = power_unit(watts)
    return f"{watts / size:.4g} {unit}"


def power_name(dnbr_limit: float) -> str:
    """Only the power at a DNBR of 1 is critical."""
    return "critical power" if dnbr_limit == 1 else f"power at a DNBR of {dnbr_limit:g}"


def _temperature(kelvin: float) -> str:
    return f"{kelvin:.1f} K ({kelvin - ZERO_CELSIUS:.1f} °C)"


def _enthalpy(joules_per_kg: float) -> str:
    return f"{joules_per_kg / 1e3:.1f} kJ/kg ({joules_per_kg / CALORIE_PER_GRAM:.1f} cal/g)"


def _flux(value: float) -> str:
    return f"{value / 1e3:.0f} kW/m²"


def _place(row_and_place: list[int]) -> str:
    return "row {}, place {}".format(*row_and_place)


def _parts(parts: dict[str, float | None]) -> str:
    return ", ".join(f"{name} {'none' if value is None else _flux(value)}" for name, value in parts.items())


def _drop_parts(parts: dict[str, float]) -> str:
    return ", ".join(f"{name} {pascals / 1e3:.1f}" for name, pascals in parts.items() if abs(pascals) >= 50) + " kPa"


_SOLVED: dict[str, tuple[str, Callable[[float], str]]] = {
    "critical_power": ("Power", power),
    "mass_flow_at_limit": ("Flow", "{:.4g} kg/s".format),
    "inlet_temperature_at_limit": ("Inlet temperature", _temperature),
}
_ROWS: dict[str, tuple[str, Any]] = {
    "power_ratio": ("Over the case's power", "{:.3f}"),
    "flow_ratio": ("Over the case's flow", "{:.3f}"),
    "critical_power_lower_95": ("Lower 95% bound on the power", power),
    "critical_heat_flux": ("Mean heat flux", _flux),
    "dnbr_limit": ("DNBR limit", "{:g}"),
    "rods_below_limit": ("Rods below the limit", "{:,}"),
    "limiting_assembly": ("Limiting assembly", _place),
    "limiting_pin": ("Limiting pin", _place),
    "limiting_rod": ("Limiting rod", "{}"),
    "limiting_channel": ("Limiting channel", "{}"),
    "min_dnbr_epri1": ("DNBR by EPRI-1, a bundle fit", "{:.3f}"),
    "min_dnbr_lower_95": ("DNBR, lower 95% bound", "{:.3f}"),
    "min_dnbr_std": ("DNBR, standard deviation", "{:.3f}"),
    "crisis_probability": (
        "Probability of crisis",
        lambda p: "below 0.1%" if p < 1e-3 else "above 99.9%" if p > 0.999 else f"{p:.1%}",
    ),
    "min_dnbr_direct": ("DNBR by direct substitution", "{:.3f}"),
    "chf_parts": ("CHF at the limiting node", _parts),
    "in_range": ("Within the model's range", lambda inside: "yes" if inside else "no"),
    "onset_of_boiling_ratio": ("Power ratio to onset of boiling", "{:.3f}"),
    "flow_excursion_ratio": ("Power ratio to flow excursion", "{:.3f}"),
    "crisis_time": ("Crisis starts at", "{:.4g} s"),
    "crisis_height": ("Height where it starts", "{:.3f} m"),
    "dryout_height": ("Lowest dry height", "{:.3f} m"),
    "rewet_time": ("Wet again at", "{:.4g} s"),
    "peak_wall_temperature": ("Peak wall temperature", _temperature),
    "peak_fuel_temperature": ("Peak fuel temperature", _temperature),
    "peak_fuel_enthalpy": ("Peak fuel enthalpy", _enthalpy),
    "exit_quality": ("Exit quality", "{:.4f}"),
    "exit_void": ("Exit void fraction", "{:.3f}"),
    "inlet_mass_flux": ("Inlet mass flux", "{:.4g} kg/m²/s"),
    "pressure_drop": ("Pressure drop", lambda pascals: f"{pascals / 1e3:.1f} kPa"),
    "pressure_drop_parts": ("Its parts", _drop_parts),
}
_SAID_BY_CRITICAL_POWER = ("min_dnbr_lower_95", "min_dnbr_std", "crisis_probability")


def summary_rows(summary: Summary) -> list[tuple[str, str]]:
    """Return a label and a value for each figure that applies."""
    unsaid = set(_SAID_BY_CRITICAL_POWER if "critical_power" in summary else ())
    if _solved_key(summary) or not (summary.get("dnbr_limit") or summary.get("rods_below_limit")):
        unsaid |= {"dnbr_limit", "rods_below_limit"}
    elif not summary["dnbr_limit"]:
        summary = summary | {"dnbr_limit": 1}
    rows = []
    for key, (label, show) in _ROWS.items():
        if key == "exit_quality" and summary["min_dnbr_time"] is not None:  # from here on, all are the final state's
            state = "steady" if summary["steady"] else "still changing"
            rows.append(("Final state, as below", f"{state} at {summary['end_time']:.4g} s"))
        if summary.get(key) is not None and key not in unsaid:
            rows.append((label, show.format(summary[key]) if isinstance(show, str) else show(summary[key])))
    return rows
