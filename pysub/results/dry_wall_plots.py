"""The panels of a transient in which the limiting wall dries."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap

from pysub.arrays import Array
from pysub.results.figures import BLUE, GREEN, RED, label
from pysub.results.scales import CELSIUS
from pysub.results.view import View
from pysub.water.layout import ZERO_CELSIUS

_CURVES = 4
_COLOURS = colormaps["viridis"](np.linspace(0, 0.85, _CURVES))


def _spread_by(weights: Array) -> Array:
    """Return a few indices, with equal weights between them."""
    covered = np.cumsum(weights)
    return np.unique(np.searchsorted(covered, (np.arange(_CURVES) + 0.5) / _CURVES * covered[-1]))


def _fronts(axes: Any, view: View) -> None:
    dry = np.ma.masked_equal(view.fields["dry"][1:, view.surface].T, 0)
    axes.pcolormesh(view.time, view.fields["faces"], dry, cmap=ListedColormap([RED]), alpha=0.15, rasterized=True)
    for end, colour in (("lower", BLUE), ("upper", GREEN)):
        axes.plot(view.time, view.fields[f"{end}_quench_front"][:, view.surface], color=colour, label=f"{end} front")
    label(axes, "Time (s)", "Height (m)", "The dry wall, shaded")


def _at_heights(axes: Any, view: View) -> None:
    celsius = view.fields["wall_temperature"][:, view.surface] - ZERO_CELSIUS
    nodes = _spread_by(np.gradient(view.time) @ view.fields["dry"][:, view.surface])
    for node, colour in zip(nodes, _COLOURS, strict=False):
        axes.plot(view.time, celsius[:, node], color=colour, label=f"{view.z[node]:.3g} m")
    label(axes, "Time (s)", CELSIUS, "Wall temperature at some heights")


def _at_times(axes: Any, view: View) -> None:
    celsius = view.fields["wall_temperature"][:, view.surface] - ZERO_CELSIUS
    steps = _spread_by(np.gradient(view.time) * view.fields["dry"][:, view.surface].any(axis=1))
    for step, colour in zip(steps, _COLOURS, strict=False):
        axes.plot(view.z, celsius[step], color=colour, label=f"{view.time[step]:.3g} s")
    label(axes, "Height (m)", CELSIUS, "Wall temperature at some times")


DRY_WALL = (_fronts, _at_heights, _at_times)
