"""Turns a calculation's raw states into a Result."""

from functools import partial

import numpy as np

from pysub.analysis.steady import Outcome
from pysub.analysis.system import System
from pysub.analysis.verdict import at_crisis, calibrated
from pysub.arrays import Array
from pysub.chf import distribution
from pysub.chf.model import ChfModel
from pysub.chf.ranges import in_range
from pysub.results.result import Result


def result_of(system: System, model: ChfModel, method: str, outcome: Outcome) -> Result:
    case = system.cases[0]
    return Result(
        summary=outcome.summaries[0],
        title=case.title,
        problem=outcome.verdicts[0].problem,
        models={model.name: {"checksum": model.checksum, "citation": model.citation}},
        contents=partial(_contents, system, model, method, outcome),
    )


def _contents(system: System, model: ChfModel, method: str, outcome: Outcome) -> tuple[str, dict[str, Array]]:
    """Return the input text and every array. Many callers read only the summary, so this waits until it is needed."""
    case, (states, history) = system.cases[0], outcome.history()
    clock, cells, walls, rings = states
    water, pressures = system.local_water(states), system.pressures(states)
    # Without a result it is unknown whether the wall is wet wherever the model abstained.
    unknown = np.isnan(history) & (system.flux_per_watt > 0) & bool(outcome.verdicts[0].problem)
    fields = {
        "z": system.edges[0, 1:],
        "faces": system.edges[0],
        "time": clock["time"],
        "power": clock["power"],
        "inlet_flow": clock["flow"],
        "inlet_enthalpy": clock["inlet_enthalpy"],
        "outlet_pressure": clock["pressure"],
        "inlet_pressure": pressures[..., 0],
        "pressure": pressures[..., 1:],
        "mass_flux": cells["flow"] / system.nodes["area"],
        "enthalpy": cells["enthalpy"],
        "density": cells["density"],
        "quality": (cells["enthalpy"] - water.liquid_enthalpy) / water.latent_heat,
        "void": cells["void"],
        "fluid_temperature": cells["temperature"],
        "vapour_temperature": cells["vapour_temperature"],
        "heat_flux": walls["flux"],
        "dnbr": history,
        "dry": walls["dry"] > 0,
        "wall_temperature": np.where(unknown, np.nan, walls["temperature"]),
        "inner_temperature": np.where(unknown, np.nan, rings["temperature"][..., -1]),
    }
    nodes, dnbr = outcome.margin.nodes, outcome.margin.dnbr
    fields["in_range"] = (in_range(model, at_crisis(nodes, dnbr, method)) & ~np.isnan(dnbr))[0]
    if calibrated(system, model, method)[0] and np.isfinite(dnbr).any():
        quantiles = np.where(np.isnan(dnbr), np.nan, distribution.dnbr_quantiles(model, nodes))[:, 0]
        fields["quantile_levels"], fields["dnbr_quantiles"] = distribution.LEVELS, quantiles
        fields["dnbr_mean"], fields["dnbr_std"] = distribution.mean_and_std(quantiles)
    if model.parts and model.basis != "profile":
        parts = model.call(model.parts, nodes)
        fields |= {
            f"chf_{name}": np.reshape(parts[name], dnbr.shape)[0] for name in ("base", "correction") if name in parts
        }
    if bundle := case.bundle:
        layout, surfaces = bundle.layout, bundle.heated_surfaces
        fields |= {
            "channel_outlines": layout.outlines,
            "channel_areas": layout.areas,
            "rod_centres": layout.rod_centres,
            "rod_diameters": layout.rod_diameters,
            "surface_rods": layout.surface_rods[surfaces] + 1,
            "surface_channels": layout.surface_channels[surfaces] + 1,
        }
    return case.document.text, {name: np.array(values) for name, values in fields.items()}
