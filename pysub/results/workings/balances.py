"""The balances of energy and pressure, as sums that can be done again by hand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pysub.case.schema import Case
from pysub.closures.choices import GRAVITY
from pysub.results.text_table import TextTable, fixed
from pysub.results.view import View
from pysub.results.wording import power_unit
from pysub.results.workings.geometry import HEADER, Step, step, wall_areas
from pysub.solver.problem import NO_PUMP, Problem
from pysub.water.layout import DENSITY, TEMPERATURE, ZERO_CELSIUS
from pysub.water.tables import Saturation, liquid_property

_PARTS = {
    "friction": ("Friction", "Along the walls, by closures.friction"),
    "losses": ("Local losses", "K G² / (2 ρ) at each grid, loss and end, with the homogeneous density"),
    "gravity": ("Gravity", "The mean density × 9.80665 m/s² × the whole length, negative in downflow"),
    "acceleration": ("Acceleration", "The rise in the flux of momentum"),
    "inertia": ("Inertia", "The rate at which the flow changes"),
}


class HeatAccount(NamedTuple):
    """What a transient did with its heat, in J."""

    gained: float  # that generated, less that which the flow carried off, summed over every step
    stored_in_water: float
    stored_in_solids: float


def _enthalpy_rise_factor(problem: Problem) -> float:
    setup = problem.ducts.setup[0]
    return float(setup["solid_share"] * setup["delivery"] + setup["direct_share"])


def _imbalance(formula: str, difference: float, whole: float) -> Step:
    return "Imbalance", formula, fixed(100 * difference / whole, 4) if whole else "-", "%"


def _power_formula(case: Case | None, view: View) -> str:
    if "critical_power" in view.summary:
        return "Found by the search" + ", at 0 s" * view.is_transient
    if case is None or case.timing.start == "cold":
        return ""
    bundle, key = case.bundle, case.power.key
    formula = {"heat_flux": "heat_flux × S", "linear_rate": "linear_rate × L" + " × N" * bool(bundle)}.get(key, key)
    if bundle and bundle.power_map and bundle.power_map.meaning == "factors" and key != "total":
        formula += f" × {bundle.mean_rod_power(case.power.shape):.6g}, the rods' mean factor,"
    return f"{formula} × peaking"


def _flow_formula(case: Case | None, view: View) -> str:
    if "mass_flow_at_limit" in view.summary:
        return "Found by the search"
    formulas = {"mass_flux": "mass_flux × A", "mass_flow": "mass_flow"}
    return formulas.get(case.inlet.flow_key, f"That which inlet.{case.inlet.flow_key} drives") if case else ""


def energy_table(case: Case | None, problem: Problem, view: View) -> TextTable:
    """Return the balance of a steady state, which in a transient is the first."""
    fields, areas, setup = view.fields, problem.ducts.nodes["area"][0], problem.ducts.setup[0]
    watts, flow, inlet = (float(fields[name][0]) for name in ("power", "inlet_flow", "inlet_enthalpy"))
    exit_flows = fields["mass_flux"][0, :, -1] * areas[:, -1]
    outlet = float(exit_flows @ fields["enthalpy"][0, :, -1] / exit_flows.sum())
    (unit, size), factor, flux = power_unit(watts), _enthalpy_rise_factor(problem), fields["heat_flux"][0]
    gained, carried = factor * watts, flow * (outlet - inlet)
    rows = [
        step("Power, Q", _power_formula(case, view), watts / size, unit),
        step("Mean heat flux", "Q / S", watts / problem.heated_area[0] / 1e3, "kW/m²"),
        step("Highest heat flux", "The mean over one cell of one wall", flux.max() / 1e3, "kW/m²"),
        step("Heat through the walls", "Σ heat flux × area", np.vdot(flux, wall_areas(problem)) / size, unit),
    ]
    if view.is_bundle and view.summary["min_dnbr"] and watts:
        mean_flux = flux[view.surface] @ np.diff(fields["faces"]) / problem.heated_length[0]
        rows.insert(2, step("The same on the limiting rod", "Its mean over L", mean_flux / 1e3, "kW/m²"))
    is_plain = np.isclose(factor, 1)
    if setup["direct_share"]:
        rows.append(
            step("Heat arising in the water", "direct_heating × Q", setup["direct_share"] / factor * watts / size, unit)
        )
    if not is_plain:
        rows.append(step("Heat that the water gains, Qw", "Q × the enthalpy_rise factor", gained / size, unit))
    water = Saturation(fields["outlet_pressure"][0])
    liquid, latent, symbol = float(water.liquid_enthalpy), float(water.latent_heat), "Q" if is_plain else "Qw"
    rows += [
        step("Flow, W", _flow_formula(case, view), flow, "kg/s"),
        step("Inlet mass flux", "W / A", flow / areas[:, 0].sum(), "kg/m²/s"),
        step("Inlet enthalpy, hin", "", inlet / 1e3, "kJ/kg"),
        step("Exit enthalpy, hout", "The mean by flow" if view.is_bundle else "", outlet / 1e3, "kJ/kg"),
        step("Heat carried off", "W (hout - hin)", carried / size, unit),
        _imbalance(f"W (hout - hin) / {symbol} - 1", carried - gained, gained),
        step("Inlet quality", "(hin - hf) / hfg", (inlet - liquid) / latent),
        step("Exit quality", "(hout - hf) / hfg", (outlet - liquid) / latent),
    ]
    return TextTable("Energy balance" + " at 0 s" * view.is_transient, HEADER, rows)


def water_table(view: View) -> TextTable:
    pressure, inlet = view.fields["outlet_pressure"][0], view.fields["inlet_enthalpy"][0]
    water = Saturation(pressure)
    rows = [
        ("Outlet pressure", pressure / 1e6, 5, "MPa"),
        ("Saturation temperature", water.saturation_temperature - ZERO_CELSIUS, 2, "°C"),
        ("Enthalpy of saturated liquid, hf", water.liquid_enthalpy / 1e3, 2, "kJ/kg"),
        ("Latent heat, hfg", water.latent_heat / 1e3, 2, "kJ/kg"),
        ("Density of saturated liquid", water.liquid_density, 1, "kg/m³"),
        ("Density of saturated vapour", water.vapour_density, 3, "kg/m³"),
        ("Viscosity of saturated liquid", 1e6 * water.liquid_viscosity, 1, "µPa s"),
        ("Inlet temperature", liquid_property(pressure, inlet, TEMPERATURE) - ZERO_CELSIUS, 2, "°C"),
        ("Density of the inlet's liquid, ρin", liquid_property(pressure, inlet, DENSITY), 1, "kg/m³"),
        ("Inlet subcooling, hf - hin", (water.liquid_enthalpy - inlet) / 1e3, 2, "kJ/kg"),
    ]
    return TextTable(
        "Water" + " at 0 s" * view.is_transient,
        ("Quantity", "Value", "Unit"),
        [(name, fixed(float(value), decimals), unit) for name, value, decimals, unit in rows],
        "These follow IAPWS-IF97, at the outlet pressure.",
    )


def heat_account_table(problem: Problem, view: View, account: HeatAccount) -> TextTable:
    factor = _enthalpy_rise_factor(problem)
    generated = factor * float(np.trapezoid(view.fields["power"], view.time))
    unit, size = power_unit(generated)
    unit, stored = unit.replace("W", "J"), account.stored_in_water + account.stored_in_solids
    by_factor = "" if np.isclose(factor, 1) else " × the enthalpy_rise factor"
    rows = [
        step(
            "Heat generated, E", f"∫ Q dt{by_factor}, over the {len(view.time):,} stored steps", generated / size, unit
        ),
        step("Carried off by the flow, F", "∫ (Wout hout - Win hin) dt", (generated - account.gained) / size, unit),
        step("Stored in the water, U", "The rise in its internal energy", account.stored_in_water / size, unit),
        step("Stored in the solids, H", "The rise in their enthalpy", account.stored_in_solids / size, unit),
        _imbalance("(F + U + H) / E - 1", stored - account.gained, generated),
    ]
    return TextTable(f"Energy balance from 0 to {view.time[-1]:.4g} s", HEADER, rows)


def pressure_table(problem: Problem, view: View) -> TextTable:
    """Return the parts of the final state's drop."""
    nodes, outlet, drop = problem.ducts.nodes[0], view.fields["outlet_pressure"][-1], view.summary["pressure_drop"]
    tops, faces = view.fields["density"][-1], view.fields["faces"]
    densities = np.trapezoid(np.column_stack([tops[:, 0], tops]), faces) / np.ptp(faces)
    rows = [
        *_parts(view),
        ("Pressure drop", "The sum of these", fixed(drop / 1e3, 3), "kPa"),
        ("Outlet pressure", "", fixed(outlet / 1e3, 3), "kPa"),
        ("Inlet pressure", "The outlet's, plus the drop", fixed((outlet + drop) / 1e3, 3), "kPa"),
        (
            "Mean density",
            "Over the whole length",
            fixed(np.average(densities, weights=nodes["area"][:, 0]), 1),
            "kg/m³",
        ),
    ]
    note = "Each is a mean over the channels, by their inlet areas." if view.is_bundle else ""
    return TextTable("Pressure drop" + f" at {view.time[-1]:.4g} s" * view.is_transient, HEADER, rows, note)


def loop_table(problem: Problem, view: View) -> TextTable:
    """Return what supplies the drop of a steady state, which in a transient is the first."""
    fields = view.fields
    flow, inlet = fields["inlet_flow"][0], fields["inlet_pressure"][0].mean()
    density = liquid_property(inlet, fields["inlet_enthalpy"][0], DENSITY)
    weight = density * GRAVITY * problem.boundaries["head"][0]
    loss = problem.ducts.setup["loop_loss"][0] * flow * abs(flow) / (2 * density)
    drop = inlet - fields["outlet_pressure"][0]
    rest = ("Pump's rise", "Δp + R - B, which lies on its curve at W")
    if np.array_equal(problem.pump_curve, NO_PUMP):
        rest = ("Imbalance", "Δp + R - B")
    rows = [
        ("The channel's drop, Δp", "", drop),
        ("The circuit's resistance, R", "loss × W² / (2 ρin flow_area²)", loss),
        ("The downcomer's weight, B", "ρin × 9.80665 m/s² × downcomer, negative in downflow", weight),
        (*rest, drop + loss - weight),
    ]
    shown = [(name, formula, fixed(pascals / 1e3, 3), "kPa") for name, formula, pascals in rows]
    return TextTable("The loop" + " at 0 s" * view.is_transient, HEADER, shown)


def _parts(view: View) -> Iterator[Step]:
    for key, (name, formula) in _PARTS.items():
        if key != "inertia" or view.is_transient:
            yield name, formula, fixed(view.summary["pressure_drop_parts"][key] / 1e3, 3), "kPa"
