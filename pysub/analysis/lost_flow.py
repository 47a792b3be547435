"""The margin in a block of a transient's steps, allowing for flow that has been lost or has reversed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pysub.analysis.conditions import LEAST_MASS_FLUX, SurfaceView
from pysub.analysis.films import carried, with_walls
from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.margin import Margin, transient_margin
from pysub.chf.model import ChfModel
from pysub.solver.problem import Problem
from pysub.solver.state import INLET, OUTLET, States

_LOST_FLOW = 1.0005  # the ratio of an earlier flow to the present one that counts as a loss
_LEAST_RISE = 1e-3  # J/kg


class _Stream(NamedTuple):
    """A block's water in the order in which it flows. Arrays run (step, channel or surface, node)."""

    channel: Conditions
    flows: Array
    enthalpy: Array
    entry_enthalpy: Array
    feeds: Array  # kg/s into each channel's branch, with one node
    void: Array
    flux: Array
    lasting_flux: Array


def branch_feeds(problem: Problem, states: States) -> Array:
    """Return the kg/s that enter each channel's branch through the inlet, by (row, channel or 1, 1)."""
    if problem.branch_count == 1:
        return states.clock["flow"][:, None, None]
    return _over_branches(problem, states.ends["flow"][..., INLET, None])


def _over_branches(problem: Problem, values: Array, channels: Array | slice = slice(None)) -> Array:
    """Sum values (row, one for each of `channels`, node) over each branch, and give every channel its branch's sum."""
    if (count := problem.branch_count) == 1:
        return values if values.shape[1] == 1 else values.sum(axis=1, keepdims=True)
    branches, sums = problem.ducts.ports["branch"][0], np.zeros((len(values), count, values.shape[2]))
    np.add.at(sums.swapaxes(0, 1), branches[channels], values.swapaxes(0, 1))
    return sums[:, branches]


def _by_surface(view: SurfaceView, by_channel: Array) -> Array:
    return by_channel if by_channel.shape[1] == 1 else by_channel[:, view.channels]


def block_margin(
    view: SurfaceView,
    model: ChfModel,
    method: str,
    block: States,
    flux: Array,
    lasting_flux: Array,
    peak_feeds: Array,
    films_before: Conditions | None,
) -> Margin:
    """Judge wet walls that give `flux`. `lasting_flux` is what they generate, at no more than the initial power.

    `peak_feeds` are the highest of `branch_feeds` so far. `films_before` is the step before, for a film model.
    """
    problem, cells, least_flows = view.problem, block.cells, LEAST_MASS_FLUX * view.problem.ducts.nodes["area"]
    channel = view.conditions(block, flux)
    if model.film_rates:
        channel = with_walls(view, channel).replace(
            storage_rate=1 / block.clock["step"][:, None, None] if films_before else 0.0
        )
    stream = _Stream(
        channel=channel,
        flows=np.maximum(cells["flow"], least_flows),
        enthalpy=cells["enthalpy"],
        entry_enthalpy=cells["entry_enthalpy"],
        feeds=branch_feeds(problem, block),
        void=view.of(block, "void"),
        flux=flux,
        lasting_flux=lasting_flux,
    )
    if not (stream.feeds < 0).any():
        return _stream_margin(view, model, method, stream, peak_feeds, films_before)
    backfeeds = -_over_branches(problem, cells["flow"][..., -1:])
    is_reversed = (stream.feeds < 0) & (backfeeds > 0)
    turn_surfaces = _turner(_by_surface(view, is_reversed))
    stream = _reversed(view, block, stream, is_reversed, backfeeds)
    margin = _stream_margin(view, model, method, stream, peak_feeds, films_before)
    return Margin(
        channel=margin.channel.rearranged(turn_surfaces),
        nodes=margin.nodes.rearranged(turn_surfaces),
        heated=turn_surfaces(margin.heated),
        dnbr=turn_surfaces(margin.dnbr),
        ceiling=None if margin.ceiling is None else turn_surfaces(margin.ceiling),
    )


def _stream_margin(
    view: SurfaceView, model: ChfModel, method: str, stream: _Stream, peak_feeds: Array, films_before: Conditions | None
) -> Margin:
    plane_flow, mass_flux = _over_branches(view.problem, stream.flows), stream.channel["mass_flux"]
    remembered = None
    if (peak_feeds > _LOST_FLOW * plane_flow).any():
        # A wet wall gives less heat for a moment as the flow falls, which must not read as margin either.
        flux = np.maximum(stream.flux, stream.lasting_flux)
        steady_flow = _steady_flow(view, stream, flux, plane_flow)
        remembered = _remembered(view, stream.channel, flux, np.minimum(steady_flow, peak_feeds) / plane_flow)
    if model.film_rates:
        # A film has a memory of its own, so of the remembered channel it needs only the flux.
        steady_flow = steady_flow if remembered else _steady_flow(view, stream, stream.flux, plane_flow)
        sustained = _by_surface(view, steady_flow / plane_flow)
        judged = stream.channel.replace(sustained=sustained, heat_flux=(remembered or stream.channel)["heat_flux"])
        stream = stream._replace(channel=carried(view, model, judged, films_before))
        remembered = remembered and stream.channel.replace(mass_flux=remembered["mass_flux"])
    feed_flux = _by_surface(view, np.minimum(stream.feeds / plane_flow, 1.0)) * mass_flux
    feed_flux[mass_flux <= LEAST_MASS_FLUX] = 0.0
    return transient_margin(model, stream.channel, method, remembered, feed_flux, stream.void)


def _steady_flow(view: SurfaceView, stream: _Stream, flux: Array, plane_flow: Array) -> Array:
    """Return the flow Q / (h - h_in) that a flux would bring to each plane's enthalpy in a steady state."""
    problem, setup = view.problem, view.problem.ducts.setup[0]
    gained = (setup["delivery"] + setup["direct_share"] / setup["solid_share"]) * view.perimeters
    heat = np.cumsum(_over_branches(problem, flux * gained * stream.channel["node_length"], view.channels), axis=-1)
    mean_rise = _over_branches(problem, stream.flows * (stream.enthalpy - stream.entry_enthalpy)) / plane_flow
    return heat / np.maximum(mean_rise, _LEAST_RISE)


def _remembered(view: SurfaceView, channel: Conditions, flux: Array, flow_ratio: Array) -> Conditions | None:
    """Return the channel at the flow that its enthalpy still reflects, equation (24), or None if none has been lost.

    `flow_ratio` is that flow, which is at most the highest inlet flow so far, over the real one.
    """
    ratio = _by_surface(view, flow_ratio)
    is_lost = ratio > _LOST_FLOW
    if not is_lost.any():
        return None
    return channel.replace(
        mass_flux=np.where(is_lost, ratio, 1.0) * channel["mass_flux"],
        heat_flux=np.where(is_lost, view.judged_flux(flux, channel["pressure"]), channel["heat_flux"]),
    )


def _turner(is_reversed: Array) -> Callable[[Array], Array]:
    """Return what turns the reversed rows of an array end for end."""
    return lambda values: np.where(is_reversed, values[..., ::-1], values) if values.shape[-1:] > (1,) else values


def _reversed(view: SurfaceView, block: States, stream: _Stream, is_reversed: Array, backfeeds: Array) -> _Stream:
    """Describe from the outlet down each branch that takes its water in there and gives it out at the inlet."""
    problem, cells, channel, plenum = view.problem, block.cells, stream.channel, block.ends[..., OUTLET, None]
    vapour, liquid = plenum["void"] * plenum["vapour_density"], (1 - plenum["void"]) * plenum["liquid_density"]
    entry = (vapour * plenum["vapour_enthalpy"] + liquid * plenum["liquid_enthalpy"]) / (vapour + liquid)
    areas, at_surfaces = problem.ducts.nodes["area"], _by_surface(view, is_reversed)
    backflows = np.maximum(-cells["flow"], LEAST_MASS_FLUX * areas)
    changes = {
        "mass_flux": (backflows / areas)[:, view.channels],
        "inlet_subcooling": channel["liquid_enthalpy"] - entry[:, view.channels],
        "heated_length": np.maximum(problem.heated_length[0] - problem.faces[0, :-1], 0.0),
        "direction": -channel["direction"],
        "spacer_distance": np.inf,  # a grid's wake is known only on its other side
    }
    if "storage_rate" in channel.given:  # a film that has turned keeps nothing of its past
        changes["storage_rate"] = 0.0
    channel = channel.replace(**{name: np.where(at_surfaces, new, channel[name]) for name, new in changes.items()})
    turn_channels, turn_surfaces = _turner(is_reversed), _turner(at_surfaces)
    return _Stream(
        channel=channel.rearranged(turn_surfaces),
        flows=turn_channels(np.where(is_reversed, backflows, stream.flows)),
        enthalpy=turn_channels(stream.enthalpy),
        entry_enthalpy=turn_channels(np.where(is_reversed, entry, stream.entry_enthalpy)),
        feeds=np.where(is_reversed, backfeeds, stream.feeds),
        void=turn_surfaces(stream.void),
        flux=turn_surfaces(stream.flux),
        lasting_flux=turn_surfaces(stream.lasting_flux),
    )
