"""Carries a model between the local and the inlet basis through the heat balance of a uniform tube."""

from collections.abc import Callable

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.model import ChfModel, plausible

_TOLERANCE = 1e-6
_MAX_REFINEMENTS = 40
# Trial powers, as fractions of the power that evaporates all the flow.
_TRIAL_POWERS = np.concatenate([[1e-9], np.linspace(0, 1, 17)[1:], [3, 30, 1e3, 1e6]])
# Trial lengths over diameter. The shortest is where a strongly subcooled node's local CHF is held.
_TRIAL_LENGTH_RATIOS = np.array([2, 8, 30, 100, 300, 1e3, 1e4, 1e6])
_PROFILE_NODES = 40


def tube_chf(model: ChfModel, tube: Conditions) -> Array:
    """Return the uniform flux in W/m2 that brings the exit of a tube of given inlet state to crisis, or NaN."""
    if model.basis == "profile":
        return _profile_in_tube(model, tube)
    if inlet_form := model.form("inlet"):
        return plausible(model.evaluate(inlet_form, tube))

    def surplus(points: Conditions, power: Array) -> Array:
        flux = power * points["evaporation_flux"]
        state = points.replace(heat_flux=flux, quality=np.minimum(points.quality_at(flux), 1.0))
        return (model.evaluate(model.function, state) - flux) / points["evaporation_flux"]

    return plausible(_first_root(surplus, tube, _TRIAL_POWERS) * tube["evaporation_flux"])


def local_chf(model: ChfModel, state: Conditions) -> Array:
    """Return the CHF in W/m2 at a given quality (direct substitution), or NaN.

    For an inlet model this is the CHF of the tube whose length makes it reach crisis at that quality.
    """
    if model.basis == "profile":
        return np.full(state.shape, np.nan)
    if local_form := model.form("local"):
        return plausible(model.evaluate(local_form, state))

    def tube_of(points: Conditions, log_length_ratio: Array) -> Conditions:
        return points.replace(heated_length=points["diameter"] * np.exp(log_length_ratio))

    def surplus(points: Conditions, log_length_ratio: Array) -> Array:
        tube = tube_of(points, log_length_ratio)
        return np.log(tube.flux_for(tube["quality"]) / tube_chf(model, tube))

    trials = np.log(_TRIAL_LENGTH_RATIOS)
    root = _first_root(surplus, state, trials, if_never_positive=trials[0])
    found = np.isfinite(root)
    return np.where(found, tube_chf(model, tube_of(state, np.where(found, root, trials[0]))), np.nan)


def _profile_in_tube(model: ChfModel, tube: Conditions) -> Array:
    """Show a profile model each tube as a channel, at a power near its critical one, and read its exit."""
    points = Conditions(**{name: values[:, None] for name, values in tube.flat(tube.given).items()})
    flux = 0.5 * points["evaporation_flux"]
    node_length = points["heated_length"] / _PROFILE_NODES
    channel = points.replace(
        heated_length=node_length * np.arange(1, _PROFILE_NODES + 1), node_length=node_length, heat_flux=flux
    )
    channel = channel.replace(quality=channel.quality_at(flux))
    return plausible(model.evaluate(model.function, channel)[:, -1]).reshape(tube.shape)


def _first_root(
    surplus: Callable[[Conditions, Array], Array],
    conditions: Conditions,
    trials: Array,
    if_never_positive: float = np.nan,
) -> Array:
    """Find at each point where `surplus` first falls through zero along `trials`, then refine by the Illinois method.

    A NaN counts as positive before the first valid trial and as negative after it, so that a root near the edge of a
    model's domain is found. A search that ends on such an edge gives NaN.
    """
    points = Conditions(**conditions.flat(conditions.given))
    with np.errstate(all="ignore"):
        scan = surplus(points, trials[:, None])
        valid_so_far = np.logical_or.accumulate(~np.isnan(scan))
        past = valid_so_far & ~(scan > 0)
        first, columns = past.argmax(axis=0), np.arange(scan.shape[1])
        roots = np.where(past[0], if_never_positive, np.nan)
        low, high = trials[first - 1], trials[first]
        at_low, at_high = scan[first - 1, columns], scan[first, columns]
        searching = first > 0
        moved_low = np.zeros_like(searching)
        for refinement in range(_MAX_REFINEMENTS):
            if not searching.any():
                break
            if searching.sum() < 0.5 * searching.size > 100:  # carry on with the stragglers alone
                points, columns = points.select(searching), columns[searching]
                low, high, at_low, at_high, moved_low, searching = (
                    each[searching] for each in (low, high, at_low, at_high, moved_low, searching)
                )
            secant = (low * at_high - high * at_low) / (at_high - at_low)
            guess = np.where(np.isfinite(secant), secant, 0.5 * (low + high))
            value = surplus(points, guess)
            tolerance = _TOLERANCE * np.minimum(np.abs(guess), 1.0)
            narrow = high - low < tolerance
            done = searching & ((np.abs(value) < tolerance) | (narrow & np.isfinite(secant)))
            roots[columns[done]] = guess[done]
            searching &= ~(done | narrow)
            move_low = (value > 0) | (np.isnan(value) & np.isnan(at_low))
            damping = np.where((move_low == moved_low) & (refinement > 0), 0.5, 1.0)
            low, at_low = np.where(move_low, guess, low), np.where(move_low, value, damping * at_low)
            high, at_high = np.where(move_low, high, guess), np.where(move_low, damping * at_high, value)
            moved_low = move_low
    return roots.reshape(conditions.shape)
