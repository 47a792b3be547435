"""A result's arrays, from the solver's states."""

from functools import partial

import numpy as np

from pysub.analysis.dryness import dry_span
from pysub.analysis.films import three_flows
from pysub.analysis.verdict import as_used
from pysub.arrays import Array, Records
from pysub.chf import distribution
from pysub.chf.margin import Margin, by_surfaces
from pysub.chf.model import ChfModel
from pysub.chf.ranges import in_range, states_a_range
from pysub.solver.problem import Problem
from pysub.solver.solid_survey import Interior, Peaks, radial_temperatures, survey
from pysub.solver.state import INLET, States
from pysub.water.tables import Saturation

# Copies of those parts of some states from which a result is made, by name. The first axis of each is the time.
Profiles = dict[str, Array]

_CLOCK = {"time": "time", "power": "power", "inlet_flow": "flow", "inlet_enthalpy": "inlet_enthalpy"}
_CELLS = ("flow", "pressure_drop", "enthalpy", "density", "energy", "void", "temperature", "vapour_temperature")
_FUEL = ("fuel_temperature", "fuel_enthalpy", "cladding_inner_temperature")


def profiles_of(
    problem: Problem, states: States, figures: Profiles, solids: tuple[Peaks, Records[Interior]] | None = None
) -> Profiles:
    """`figures` are `node_figures` at the same times, and `solids` is their `survey` if that has been made."""
    meshes = problem.ducts.radial_meshes
    peaks, interiors = solids or survey(meshes, states, with_interiors=True)
    views = {name: states.clock[field] for name, field in _CLOCK.items()}
    views |= {name: states.cells[name] for name in _CELLS}
    views |= {
        "property_pressure": states.planes["pressure"][:, None, 1:],
        "inlet_loss": states.ends["pressure_drop"][..., INLET],
        "heat_flux": states.walls["flux"],
        "wall_temperature": states.walls["temperature"],
        "inner_temperature": interiors["inner_temperature"],
        "dnbr": figures["dnbr"],
    } | three_flows(problem, states, figures)
    views["lower_quench_front"], views["upper_quench_front"] = dry_span(problem.faces[0], states.walls)
    if problem.has_fuel:
        views |= {name: interiors[name] for name in _FUEL}
        views["radial_temperature"] = radial_temperatures(meshes, states, peaks.surface)
        views["radial_surface"] = peaks.surface + 1
    flags = {"dry": states.walls["dry"] > 0, "is_overheated": interiors["is_overheated"] > 0}
    return {name: values.copy() for name, values in views.items()} | flags


def state_fields(problem: Problem, profiles: Profiles, unknown: Array | bool) -> dict[str, Array]:
    """Return the arrays of a problem's one duct.

    The solids' temperatures are withheld where they are `unknown`, and where a steady one would pass its limit.
    """
    fields = dict(profiles)
    del fields["energy"]  # which only a report's balance reads
    local_pressure, drops = fields.pop("property_pressure"), fields.pop("pressure_drop")
    water, outlet_pressure = Saturation(local_pressure), local_pressure[:, 0, -1].copy()
    at_bottoms = outlet_pressure[:, None, None] + drops[..., ::-1].cumsum(axis=-1)[..., ::-1]
    fields |= {
        "z": problem.faces[0, 1:].copy(),
        "faces": problem.faces[0].copy(),
        "outlet_pressure": outlet_pressure,
        "inlet_pressure": at_bottoms[..., 0] + fields.pop("inlet_loss"),
        "pressure": at_bottoms - drops,
        "mass_flux": fields.pop("flow") / problem.ducts.nodes["area"],
        "quality": (fields["enthalpy"] - water.liquid_enthalpy) / water.latent_heat,
        "fluid_temperature": fields.pop("temperature"),
    }
    unknown = unknown | (fields.pop("is_overheated") & (fields["time"][-1] == 0))
    if np.any(unknown):
        for name in fields.keys() & {"wall_temperature", "inner_temperature", *_FUEL}:
            fields[name] = np.where(unknown, np.nan, fields[name])
    if problem.has_fuel:
        surfaces = fields["radial_surface"] - 1
        depths = problem.ducts.radial_meshes["depth"][0, surfaces]
        fields["radii"] = depths[:, -1:] - depths
        is_withheld = unknown[np.arange(len(surfaces)), surfaces, :, None]
        fields["radial_temperature"] = np.where(is_withheld, np.nan, fields["radial_temperature"])
    return fields | {name: values.copy() for name, values in problem.drawing.items()}


def margin_fields(model: ChfModel, method: str, margin: Margin, with_intervals: bool) -> dict[str, Array]:
    """Return the arrays that describe the model's answer at one time."""
    with_intervals = with_intervals and bool(np.isfinite(margin.dnbr).any())
    return by_surfaces(partial(_margin_fields, model, method, with_intervals=with_intervals), margin, model)


def _margin_fields(model: ChfModel, method: str, margin: Margin, with_intervals: bool) -> dict[str, Array]:
    nodes, dnbr = margin.nodes, margin.dnbr
    inside = in_range(model, as_used(model, nodes, dnbr, method)) & ~np.isnan(dnbr) & states_a_range(model)
    fields = {"in_range": inside[0]}
    if with_intervals:
        quantiles = np.where(np.isnan(dnbr), np.nan, distribution.dnbr_quantiles(model, nodes))[:, 0]
        fields["quantile_levels"], fields["dnbr_quantiles"] = distribution.LEVELS.copy(), quantiles
        fields["dnbr_mean"], fields["dnbr_std"] = distribution.mean_and_std(quantiles)
    if model.parts and model.basis != "profile":
        parts = model.call(model.parts, nodes)
        for name in parts.keys() & {"base", "correction"}:
            fields[f"chf_{name}"] = np.reshape(parts[name], dnbr.shape)[0]
    return fields
