"""DNBR at every node of a channel, for any model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.chf.blocks import conditions_of, goes_in_blocks, joined, part_of
from pysub.chf.conditions import Conditions
from pysub.chf.equivalent_tube import LEAST_FLUX, equivalent_tubes
from pysub.chf.heat_balance import local_chf, tube_chf
from pysub.chf.model import ChfModel, plausible
from pysub.closures.choices import GRAVITY
from pysub.errors import InputError

# kg/m2/s. A falling flow goes over to the pool-boiling limit between this and half of it.
_LOW_FLOW = 200.0
_HIGHER_QUALITIES = np.array([0, 0.1, 0.2, 0.4, 0.8])


class Margin(NamedTuple):
    channel: Conditions
    nodes: Conditions  # as the model saw them
    heated: Array
    dnbr: Array  # NaN where unheated, or where the model abstains
    ceiling: Array | None = None  # the DNBR by the pool-boiling limit, where that is lower than the model's

    def select(self, rows: slice) -> "Margin":
        ceiling = None if self.ceiling is None else self.ceiling[rows]
        return Margin(self.channel.select(rows), self.nodes.select(rows), self.heated[rows], self.dnbr[rows], ceiling)

    def bounded_dnbr(self, rows: slice) -> Array:
        """Return the DNBR in some rows or, where the model abstains, any bound that it gives instead."""
        dnbr, bound = self.dnbr[rows], self.nodes.given.get("dnbr_bound")
        return dnbr if bound is None else np.where(np.isnan(dnbr), bound[rows], dnbr)

    def on_surfaces(self, surfaces: slice | Array) -> "Margin":
        return Margin(
            channel=conditions_of(self.channel, surfaces),
            nodes=conditions_of(self.nodes, surfaces),
            heated=part_of(self.heated, surfaces),
            dnbr=part_of(self.dnbr, surfaces),
            ceiling=None if self.ceiling is None else part_of(self.ceiling, surfaces),
        )


def by_surfaces(
    function: Callable[[Margin], dict[str, Array]], margin: Margin, model: ChfModel, task: str = "Filling the arrays"
) -> dict[str, Array]:
    """Return a function's arrays, whose last axes are (surface, node). A large bundle is taken in blocks."""
    if not goes_in_blocks(margin.dnbr.shape):
        return function(margin)
    judged = margin.nodes.replace(heated=margin.heated, dnbr=np.fmin(margin.dnbr, np.inf))
    return joined(lambda surfaces: [function(margin.on_surfaces(surfaces))], judged, model, task)[0]


def as_seen_by(model: ChfModel, channel: Conditions) -> Conditions:
    """Return the channel itself for a profile model, which corrects for shape on its own; else its equivalent tubes."""
    return channel if model.basis == "profile" else equivalent_tubes(channel, with_shaping=model.quantiles is not None)


def node_chf(model: ChfModel, nodes: Conditions, method: str) -> Array:
    """Return the model's own answer in W/m2, or NaN, for conditions from `as_seen_by`."""
    if model.basis != "profile":
        return (local_chf if method == "direct" else tube_chf)(model, nodes)
    if method == "direct":
        raise InputError(
            f'"{model.name}" follows the whole channel and has no direct form; use the heat-balance method'
        )
    return plausible(model.evaluate(model.function, nodes))


def node_dnbr(model: ChfModel, nodes: Conditions, method: str, critical_tubes: Conditions | None = None) -> Array:
    """A condition `chf_factor` multiplies the model's CHF, but cannot keep a wall wet once no liquid is left."""
    flux = np.maximum(nodes["heat_flux"], LEAST_FLUX)
    if "chf_factor" in nodes.given:
        flux = flux / nodes["chf_factor"]
    dnbr = (local_chf(model, nodes, critical_tubes) if critical_tubes else node_chf(model, nodes, method)) / flux
    if method == "direct" and np.count_nonzero(missing := np.isnan(dnbr)):
        # Past its critical quality a node has no local CHF. It is in crisis, and the heat balance says how deeply.
        balanced = tube_chf(model, nodes.select(missing)) / flux[missing]
        dnbr[missing] = np.where(balanced < 1, balanced, np.nan)
    if np.count_nonzero(no_liquid := nodes["quality"] >= 1.0):
        inlet = np.minimum(nodes["inlet_quality"], 0.999)
        dnbr = np.where(no_liquid, np.fmin(dnbr, (1 - inlet) / (np.maximum(nodes["quality"], 1) - inlet)), dnbr)
    return dnbr


def steady_margin(model: ChfModel, channel: Conditions, method: str) -> Margin:
    if not goes_in_blocks(channel.shape):
        return _steady_margin(model, channel, method)

    def arrays_of(surfaces: Array) -> list[dict[Any, Array]]:
        part = _steady_margin(model, conditions_of(channel, surfaces), method)
        changed = {
            name: values for name, values in part.nodes.given.items() if values is not part.channel.given.get(name)
        }
        return [{"heated": part.heated, "dnbr": part.dnbr}, changed, part.nodes.arrays_of_tubes()]

    own, changed, kept = joined(arrays_of, channel, model, f"Finding the DNBR by {model.name}")
    nodes = channel.replace(**changed)
    nodes.keep_of_tubes(kept)  # which spares the verdict its network
    return Margin(channel, nodes, own["heated"], own["dnbr"])


def _steady_margin(model: ChfModel, channel: Conditions, method: str) -> Margin:
    nodes, heated = as_seen_by(model, channel), channel["heat_flux"] > LEAST_FLUX
    count = np.count_nonzero(heated)
    dnbr = node_dnbr(model, nodes, method) if count else np.zeros(heated.shape)
    return Margin(channel, nodes, heated, dnbr if count == heated.size else np.where(heated, dnbr, np.nan))


def transient_margin(
    model: ChfModel, channel: Conditions, method: str, remembered: Conditions | None, feed_flux: Array, void: Array
) -> Margin:
    """Return the margin away from steady state, where losing flow must never raise it.

    `remembered` is the channel with the higher mass flux that its enthalpy still reflects, if flow has been lost; the
    lower of the two DNBRs counts. `feed_flux` is the upward mass flux that the inlet supplies; as it fails, the
    pool-boiling limit applies too.
    """
    margin = earlier = steady_margin(model, channel, method)
    if remembered:
        earlier = steady_margin(model, remembered, method)
        margin = _lower_of(margin, earlier)
    if not np.any(feed_flux < _LOW_FLOW):
        return margin
    # Equation (25).
    stagnation = np.clip(2 - 2 * feed_flux / np.minimum(earlier.nodes["mass_flux"], _LOW_FLOW), 0, 1)
    pool_chf = zuber_griffith(channel, void) * channel.given.get("chf_factor", 1.0)
    pool, is_stagnant = pool_chf / np.maximum(channel["heat_flux"], LEAST_FLUX), margin.heated & (stagnation == 1)
    own = np.where(is_stagnant, np.fmin(margin.dnbr, earlier.dnbr), margin.dnbr)
    dnbr = np.where(is_stagnant, np.fmin(own, pool), own + stagnation * np.minimum(pool - own, 0))
    return margin._replace(dnbr=dnbr, ceiling=np.where(dnbr >= own, np.inf, dnbr))


def _lower_of(present: Margin, earlier: Margin) -> Margin:
    is_lower = earlier.dnbr < present.dnbr
    differing = {
        name: values for name, values in earlier.nodes.given.items() if values is not present.nodes.given[name]
    }
    nodes = {name: np.where(is_lower, values, present.nodes[name]) for name, values in differing.items()}
    return present._replace(
        nodes=present.nodes.replace(**nodes),
        heated=present.heated | earlier.heated,
        dnbr=np.where(is_lower | ~present.heated, earlier.dnbr, present.dnbr),
    )


def zuber_griffith(water: Conditions, void: Array) -> Array:
    """Return the CHF in W/m2 of stagnant flow. Zuber, AECU-4439 (1959); Griffith et al., Nucl. Safety 18 (1977)."""
    buoyancy = GRAVITY * (water["liquid_density"] - water["vapour_density"])
    pool = (
        np.pi
        / 24
        * water["latent_heat"]
        * np.sqrt(water["vapour_density"] * np.sqrt(water["surface_tension"] * buoyancy))
    )
    return 0.9 * np.maximum(1 - void, 0.01) * pool


def clears(model: ChfModel, nodes: Conditions, ratio: Array | float) -> Array:
    """Return whether nodes are short of crisis at `ratio` times their power, which bounds a withheld DNBR."""
    if "dnbr_bound" in nodes.given:
        return nodes["dnbr_bound"] > ratio
    flux = ratio * nodes["heat_flux"]
    # CHF falls as quality rises, so a value at a higher quality is a bound too: it serves where the water is too cold.
    qualities = nodes.quality_at(flux) + _HIGHER_QUALITIES[:, None]
    return np.fmax.reduce(local_chf(model, nodes.replace(heat_flux=flux, quality=qualities))) > flux
