"""Adds the liquid films to a channel's conditions, for the models that read their margin from them."""

import numpy as np

from pysub.arrays import Array
from pysub.chf.blocks import blocks_of, conditions_of
from pysub.chf.conditions import Conditions
from pysub.chf.default import DEFAULT_MODEL
from pysub.chf.margin import steady_margin
from pysub.chf.registry import get_model
from pysub.film.field import Liquid, Strip, carry
from pysub.film.rates import Rates
from pysub.threads import in_parallel

_HOLDUPS = ("holdup", "cold_holdup")
_CARRIED = ("film_share", "cold_film_share", *_HOLDUPS, "dryout_ratio")
# Equation (48).
_GRID_GAIN, _WAKE_LENGTH, _LOSS_PER_SQUARED_BLOCKAGE, _GREATEST_BLOCKAGE = 4.8, 0.28, 7.0, 0.5


def with_films(rates: Rates, channel: Conditions, channels: Array, before: Conditions | None = None) -> Conditions:
    """Return conditions (row, surface, node) with their films. `channels` says which surfaces share droplets.

    The rows are steady states, or the steps of a transient that follow the one row `before`. Steps also give a
    `storage_rate`, which is one over their length, and the share of their quality's rise that is `sustained`.

    The `dryout_ratio` is NaN where the default model puts the crisis before annular flow. Its DNBR is the `dnbr_bound`.
    """
    shape = channel.shape
    if "dnbr_bound" not in channel.given:
        default = steady_margin(get_model(DEFAULT_MODEL), channel, "heat-balance")
        channel = channel.replace(dnbr_bound=default.dnbr, shaping=default.nodes["shaping"])
    water, holdups = _liquid(channel, before), np.full((2, *shape[1:]), np.nan)
    if before:
        holdups[:] = [before[name][0] for name in _HOLDUPS]
    carried = {name: np.empty(shape) for name in _CARRIED}

    def fill(surfaces: Array) -> None:
        part, strips = conditions_of(channel, surfaces), Strip.zeros(shape[0], len(surfaces), shape[2])
        rise = part["quality"] - part["inlet_quality"]
        given = {
            "length": part["node_length"],
            "diameter": part["hydraulic_diameter"],
            "mass_flux": part["mass_flux"],
            "quality": part["quality"],
            "inlet_quality": part["inlet_quality"],
            "rise": np.maximum(rise, 0.0) * (part["sustained"] if before else 1.0),
            "wake": _wake_factor(part),
            "area": part["flow_area"],
            "wall": part["perimeter"] / part["flow_area"],
            "evaporation": np.maximum(part["heat_flux"], 0.0) / part["latent_heat"],
            "crisis_quality": part["inlet_quality"] + part["dnbr_bound"] * rise,
            "storage_rate": part["storage_rate"] if before else 0.0,
        }
        for name, values in given.items():
            strips[name] = values
        carry(rates, strips, water, channels[surfaces], np.take(holdups, surfaces, axis=1))
        for name, values in carried.items():
            values[:, surfaces] = strips[name]

    in_parallel(fill, _whole_channels(channels, shape))
    return channel.replace(**carried)


def _whole_channels(channels: Array, shape: tuple[int, ...]) -> list[Array]:
    """Return blocks of surfaces, sorted by channel, that split no channel."""
    order = np.argsort(channels, kind="stable")
    wanted = channels[[block[0] for block in blocks_of(order, shape)[1:]]]
    return [block for block in np.split(order, np.searchsorted(channels[order], wanted)) if len(block)]


def _liquid(channel: Conditions, before: Conditions | None) -> Array:
    rows = channel.shape[0]

    def by_row(values: Array) -> Array:
        return np.broadcast_to(values, channel.shape)[:, 0, 0]

    water = Liquid.zeros(rows)
    for name in Liquid.dtype.names[:-1]:  # type: ignore[index]
        water[name] = by_row(channel[name])
    if before:
        fall = -np.diff(by_row(channel["liquid_enthalpy"]), prepend=before["liquid_enthalpy"].flat[0])
        water["flashed"] = np.clip(fall / by_row(channel["latent_heat"]), 0, 1)
    return water


def _wake_factor(channel: Conditions) -> Array:
    """Return the factor on each cell's deposition: the mean over its length of equation (48)."""
    blockage = np.minimum(np.sqrt(channel["spacer_loss"] / _LOSS_PER_SQUARED_BLOCKAGE), _GREATEST_BLOCKAGE)
    top, length = channel["spacer_distance"], channel["node_length"]
    fading = np.exp(-np.maximum(top - length, 0.0) / _WAKE_LENGTH) - np.exp(-top / _WAKE_LENGTH)
    return 1 + _GRID_GAIN * blockage * fading * _WAKE_LENGTH / length


def dryout_flux(rates: Rates, channel: Conditions) -> Array:
    """Return each node's flux in W/m2 at the power that dries its film, by (channel, node)."""
    if "dryout_ratio" not in channel.given:  # no solver is behind these channels, so they are steady and apart
        shape = (-1, 1, channel.shape[-1])
        apart = Conditions(**{name: channel.full(name).reshape(shape) for name in channel.given})
        channel = with_films(rates, apart.replace(flow_area=1.0, perimeter=4 / apart["diameter"]), np.zeros(1, int))
    return (channel["dryout_ratio"] * channel["heat_flux"]).reshape(-1, channel.shape[-1])
