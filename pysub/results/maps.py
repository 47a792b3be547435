"""Maps across a bundle."""

from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection, PolyCollection

from pysub.arrays import Array
from pysub.results.figures import RED, label
from pysub.results.scales import widened
from pysub.results.view import View
from pysub.water.layout import ZERO_CELSIUS

_DNBR_SHOWN = 2.0  # times the minimum
_MOST_RODS_ACROSS = 50  # diameters
_MOST_VECTOR_SHAPES, _MOST_NUMBERED = 5000, 12
# The least range of a colour bar. A smaller one would colour the rounding.
_VOID_SPAN, _QUALITY_SPAN, _TEMPERATURE_SPAN, _DNBR_SPAN, _FLUX_SHARE = 0.01, 0.002, 1.0, 0.01, 0.01


def _void_map(axes: Any, view: View) -> None:
    """Where there is no void to speak of, it shows the mass flux."""
    void, mass_flux = (view.fields[name][view.step, :, -1] for name in ("void", "mass_flux"))
    if void.max() >= _VOID_SPAN:
        _map(axes, view, void, "Blues", "Exit void fraction", _VOID_SPAN)
    else:
        _map(axes, view, mass_flux, "Blues", "Exit mass flux (kg/m²/s)", _FLUX_SHARE * np.abs(mass_flux).max())


def _temperature_map(axes: Any, view: View) -> None:
    """Water that boils has one temperature, so it shows its quality."""
    kelvin, quality = (view.fields[name][view.step, :, -1] for name in ("fluid_temperature", "quality"))
    if quality.max() > 0 and np.ptp(kelvin) < _TEMPERATURE_SPAN:
        _map(axes, view, quality, "YlOrRd", "Exit quality", _QUALITY_SPAN)
    else:
        _map(axes, view, kelvin - ZERO_CELSIUS, "YlOrRd", "Exit temperature (°C)", _TEMPERATURE_SPAN)


def _dnbr_map(axes: Any, view: View) -> None:
    if view.summary["min_dnbr"]:
        _mark_limiting_rod(axes, view)
    highest = _DNBR_SHOWN * (view.summary["min_dnbr"] or np.inf)
    bar = _map(axes, view, view.least_dnbr_by_channel, "viridis", "Least DNBR in each channel", _DNBR_SPAN, highest)
    if bar.vmin < view.limit < bar.vmax:
        bar.ax.axhline(view.limit, color=RED, linewidth=2)


def _mark_limiting_rod(axes: Any, view: View) -> None:
    """An explicit rod has no place of its own, so its channel's is marked."""
    fields, rod = view.fields, view.summary["limiting_rod"]
    centre = fields["rod_centres"][rod - 1]
    if not np.isfinite(centre).all():
        centre = fields["channel_outlines"][view.channel].mean(axis=0)
    name = f"limiting rod {rod}, in channel {view.channel + 1}"
    if assembly := view.summary.get("limiting_assembly"):
        pin = view.summary["limiting_pin"]
        name = f"limiting assembly {assembly}" + (f", pin {pin}" if pin else "")
    ring = {"color": RED, "fillstyle": "none", "markersize": 9, "markeredgewidth": 2, "zorder": 5}
    axes.plot(*_unit(view)[0] * centre, "o", label=name, clip_on=False, **ring)


def _unit(view: View) -> tuple[float, str]:
    return (1.0, "m") if np.ptp(view.fields["channel_outlines"]) > 1 else (1e3, "mm")


def _map(
    axes: Any, view: View, values: Array, colours: str, title: str, least_span: float, highest_shown: float = np.inf
) -> Any:
    """Return the colour bar."""
    fields, (scale, unit) = view.fields, _unit(view)
    outlines, is_lattice = scale * fields["channel_outlines"], np.isfinite(fields["rod_centres"]).all()
    low, high = outlines.min(axis=(0, 1)), outlines.max(axis=(0, 1))
    # The rods and the channels' edges would hide the colours where a rod is only a few pixels wide.
    shows_rods = (high - low).max() < _MOST_RODS_ACROSS * scale * np.median(fields["rod_diameters"])
    has_edges = shows_rods or not is_lattice
    cells = PolyCollection(
        outlines,  # type: ignore[arg-type]
        array=np.ma.masked_invalid(values),
        cmap=colours,
        edgecolors="0.6",
        linewidths=0.3 * has_edges,
        antialiaseds=has_edges,
        rasterized=len(outlines) > _MOST_VECTOR_SHAPES,
    )
    if np.isfinite(values).any():
        cells.set_clim(widened(np.nanmin(values), min(np.nanmax(values), highest_shown), least_span))
    axes.add_collection(cells)
    if shows_rods and is_lattice:
        axes.add_collection(_rods(axes, fields, scale))
    if "assembly_outlines" in fields:
        assemblies = list(scale * fields["assembly_outlines"])
        axes.add_collection(PolyCollection(assemblies, facecolors="none", edgecolors="0.25", linewidths=0.3))
    # A square frame always leaves room for the colour bar.
    middle, reach = (low + high) / 2, 0.51 * (high - low).max() * np.array([-1, 1])
    axes.set(xlim=middle[0] + reach, ylim=middle[1] + reach, aspect="equal", anchor="W")
    axes.grid(False)
    label(axes, f"x ({unit})", f"y ({unit})", title + view.moment)
    if not is_lattice:
        _number_channels(axes, outlines)
    extend = "max" if (values > highest_shown).any() else "neither"
    bar = axes.figure.colorbar(cells, cax=axes.inset_axes((1.04, 0, 0.05, 1)), extend=extend)
    bar.formatter.set_useOffset(False)
    return bar


def _number_channels(axes: Any, outlines: Array) -> None:
    """Explicit channels are drawn as squares of their area, at places that need mean nothing."""
    axes.set_axis_off()
    for number, outline in enumerate(outlines if len(outlines) <= _MOST_NUMBERED else (), 1):
        foot = outline[:, 0].mean(), outline[:, 1].min()
        axes.annotate(number, foot, (0, -2), textcoords="offset points", ha="center", va="top", fontsize=8)


def _rods(axes: Any, fields: dict[str, Array], scale: float) -> EllipseCollection:
    gives_heat = np.isfinite(fields["dnbr"]).any(axis=(0, 2)) | (fields["heat_flux"][-1] > 1).any(axis=-1)
    is_heated = np.isin(np.arange(len(fields["rod_centres"])) + 1, fields["surface_rods"][gives_heat])
    sizes = scale * fields["rod_diameters"]
    if "rod_places" in fields:  # a lump's mean rod is nowhere
        sizes = sizes * (fields["rod_places"][:, 2] > 0)
    centres = scale * fields["rod_centres"]
    rods = EllipseCollection(sizes, sizes, 0, units="xy", offsets=centres, offset_transform=axes.transData)
    rods.set(facecolors=np.where(is_heated, "0.8", "white"), edgecolors="0.4", linewidths=0.4)
    return rods


MAPS = (_void_map, _temperature_map, _dnbr_map)
