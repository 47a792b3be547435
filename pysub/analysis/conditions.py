"""What a CHF model may ask about each surface's nodes, read from the solver's state."""

from itertools import pairwise

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions, simplest
from pysub.chf.rod_bow import ROD_BOW
from pysub.solver.problem import Problem
from pysub.solver.state import States

# kg/m2/s. CHF models never see less; below it the pool-boiling limit governs.
LEAST_MASS_FLUX = 0.1


class SurfaceView:
    """A problem's channels as their surfaces see them, under one distribution of the power.

    Arrays run (duct or time, surface, node).
    """

    def __init__(self, problem: Problem, flux_per_watt: Array) -> None:
        surfaces = problem.ducts.surfaces
        self.problem, self.flux_per_watt = problem, flux_per_watt
        # A slice, where it will do, spares a copy of every state.
        is_single = problem.ducts.nodes.shape[1] == surfaces.shape[1] == 1
        self.channels: Array | slice = slice(None) if is_single else surfaces["channel"][0]
        nodes, self.perimeters = problem.ducts.nodes, surfaces["perimeter"][:, :, None]
        self.areas = nodes["area"][:, self.channels].copy()
        heated_perimeters = self.perimeters if is_single else _heated_perimeters(problem, flux_per_watt)
        self._fixed = problem.conditions | {
            "diameter": simplest(self.areas * (4 / heated_perimeters)),
            "hydraulic_diameter": simplest(nodes["diameter"][:, self.channels].copy()),
            "heated_length": np.maximum(problem.faces[:, None, 1:], 0.0),
            "node_length": nodes["length"][:, :1].copy(),
        }
        if problem.is_downflow:
            self._fixed["direction"] = np.array(-1.0)

    def of(self, states: States, field: str) -> Array:
        """Return a field of the cell that each surface faces."""
        return states.cells[field][:, self.channels]

    def conditions(self, states: States, heat_flux: Array | None = None) -> Conditions:
        """The pressure is the outlet's, as in CHF data. The flux is by default that which the walls give."""
        water = Conditions(pressure=simplest(states.clock["pressure"][:, None, None]))
        flux = states.walls["flux"].copy() if heat_flux is None else heat_flux
        mass_flux, quality = (
            self.of(states, "flow") / self.areas,
            self.of(states, "enthalpy") - water["liquid_enthalpy"],
        )
        quality /= water["latent_heat"]
        return water.replace(
            mass_flux=np.maximum(mass_flux, LEAST_MASS_FLUX, out=mass_flux),
            inlet_subcooling=water["liquid_enthalpy"] - self.of(states, "entry_enthalpy"),
            quality=quality,
            heat_flux=self.judged_flux(flux, water["pressure"]),
            **self._fixed,
        )

    def judged_flux(self, heat_flux: Array, pressure: Array) -> Array:
        """Return the flux by which the margin is judged: a bowed rod is a hot spot that adds no heat to the water."""
        if "rod_bow" not in self._fixed:
            return heat_flux
        return heat_flux * ROD_BOW.hot_spot_factor(self._fixed["rod_bow"], pressure)


def _heated_perimeters(problem: Problem, flux_per_watt: Array) -> Array:
    """Return for each surface its channel's sum of perimeter times min(1, flux / its own flux).

    A cooler neighbour is thus partly a cold wall, and becomes one continuously as its power goes to zero. The fluxes
    are compared over each stretch of the duct in which no rod ends.
    """
    surfaces, lengths = problem.ducts.surfaces[0], problem.ducts.nodes["length"][0, 0]
    tops = len(lengths) - surfaces["missing_nodes"]
    breaks, stretches = np.union1d(tops, [0, len(lengths)]), []
    for first, stop in pairwise(breaks):
        flux = flux_per_watt[0, :, first:stop] @ lengths[first:stop]
        heated = _weighed_perimeters(surfaces["channel"], surfaces["perimeter"] * (tops >= stop), flux)
        stretches.append(np.where(tops >= stop, heated, surfaces["perimeter"]))
    by_stretch = np.column_stack(stretches)[None]
    return by_stretch if len(stretches) == 1 else np.repeat(by_stretch, np.diff(breaks), axis=-1)


def _weighed_perimeters(channels: Array, perimeters: Array, flux: Array) -> Array:
    order = np.lexsort((flux, channels))
    channels, perimeters, flux = channels[order], perimeters[order], flux[order]
    firsts, ends = np.searchsorted(channels, channels), np.searchsorted(channels, channels, side="right")
    heat_before, perimeter_before = (np.append(0.0, np.cumsum(each)) for each in (perimeters * flux, perimeters))
    cooler = np.minimum(
        (heat_before[:-1] - heat_before[firsts]) / np.maximum(flux, 1e-300),
        perimeter_before[:-1] - perimeter_before[firsts],  # the bound holds rounding in check at a faint surface
    )
    heated = np.empty(len(order))
    heated[order] = np.maximum(cooler, 0.0) + perimeter_before[ends] - perimeter_before[:-1]
    return heated
