"""The figure of one result: maps for a bundle, histories for a transient, and then axial profiles."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pysub.results.data import ResultData
from pysub.results.dry_wall_plots import DRY_WALL
from pysub.results.figures import BLUE, GREEN, GREY, ORANGE, RED, label, legend_below, panels, titled
from pysub.results.histories import HISTORIES, against_time
from pysub.results.maps import MAPS
from pysub.results.scales import CELSIUS, DNBR_SHOWN, dnbr_scale, span_at_least
from pysub.results.view import View
from pysub.results.wording import CALORIE_PER_GRAM, headline
from pysub.water.layout import ZERO_CELSIUS
from pysub.water.tables import Saturation

Drawer = Callable[[Any, View], None]
_PANEL = (3.1, 2.2)  # inches


def result_figure(result: ResultData) -> Figure:
    view = View(result)
    drawers = [draw for group in _groups(view).values() for draw in group]
    return _figure(view, drawers, titled(result.title, headline(result.summary)))


def result_figures(result: ResultData) -> dict[str, Figure]:
    """Return the same panels by subject, in figures between which a printed page can break."""
    view = View(result)
    return {subject: _figure(view, drawers) for subject, drawers in _groups(view).items()}


def _groups(view: View) -> dict[str, Sequence[Drawer]]:
    groups: dict[str, Sequence[Drawer]] = {}
    if view.is_bundle:
        groups["Maps across the channels"] = MAPS
    if view.is_transient:
        groups["Histories"] = HISTORIES
        if "lower_quench_front" in view.fields and view.fields["dry"][:, view.surface].any():
            groups["The dry wall"] = DRY_WALL
    groups["Profiles along the channel"] = [_flux, _dnbr, _quality_and_void, _temperatures, _pressure, _mass_flux]
    if "film_flow" in view.fields:
        groups["Annular flow"] = [_three_flows, _film_history] if view.is_transient else [_three_flows]
    if "fuel_temperature" in view.fields:
        groups["Fuel"] = [_fuel_temperatures, _radial_profile, _fuel_enthalpy]
    elif view.summary["peak_fuel_temperature"]:  # release 0.1.0 stored the centre's alone
        groups["Fuel"] = [_fuel_centre]
    return groups


def _figure(view: View, drawers: Sequence[Drawer], title: str = "") -> Figure:
    figure, grid = panels(len(drawers), 3, title, _PANEL, legend_room=True)
    for draw, axes in zip(drawers, grid, strict=True):
        draw(axes, view)
        legend_below(axes)
    return figure


def _along(axes: Any, view: View, quantity: str, title: str, heated_only: bool = False) -> None:
    """Label a profile. A long riser would crowd one that has meaning only where there is heat."""
    start, end = view.fields["faces"][[0, -1]]
    if heated_only and view.summary["min_dnbr"]:
        end = view.z[np.isfinite(view.fields["dnbr"]).any(axis=(0, 1))].max()
    axes.set_xlim(start, end + 0.02 * (end - start))
    label(axes, "Height (m)", quantity, title)


def _flux(axes: Any, view: View) -> None:
    flux, chf = view.wall("heat_flux") / 1e3, view.chf / 1e3
    axes.plot(view.z, flux, color=BLUE, label="heat flux")
    axes.plot(view.z, chf, color=RED, label="CHF")
    if view.limit != 1:
        axes.plot(view.z, chf / view.limit, "--", color=ORANGE, linewidth=1, label=f"CHF / {view.limit:g}")
    if "chf_base" in view.fields:
        base, correction = (view.fields[name][view.surface] for name in ("chf_base", "chf_correction"))
        axes.plot(view.z, chf * base / (base + correction), ":", color=RED, label="base correlation")
    axes.set_ylim(min(flux.min(), 0), DNBR_SHOWN * max(view.summary["min_dnbr"] or 1, 1) * max(flux.max(), 1e-3))
    _along(axes, view, "Heat flux (kW/m²)", f"Heat flux{view.when_on_rod}", heated_only=True)


def _dnbr(axes: Any, view: View) -> None:
    dnbr = view.wall("dnbr")
    if "dnbr_quantiles" in view.fields:
        band = view.fields["dnbr_quantiles"][np.isin(view.fields["quantile_levels"], (0.025, 0.975)), view.surface]
        axes.fill_between(view.z, *band, color=BLUE, alpha=0.2, linewidth=0, label="95% interval")
    axes.plot(view.z, dnbr, color=BLUE)
    dnbr_scale(axes, view, view.summary["min_dnbr_height"])
    outside = ~view.fields["in_range"][view.surface] & (dnbr < axes.get_ylim()[1])
    if outside.any() and view.summary["in_range"] is not None:
        axes.plot(view.z[outside], dnbr[outside], "x", color=GREY, markersize=3, label="out of range")
    _along(axes, view, "DNBR", f"DNBR{view.when_on_rod}", heated_only=True)


def _quality_and_void(axes: Any, view: View) -> None:
    axes.plot(view.z, view.fluid("quality"), color=BLUE, label="equilibrium quality")
    axes.plot(view.z, view.fluid("void"), color=GREEN, label="void fraction")
    span_at_least(axes, 0.01)
    _along(axes, view, "Fraction", f"Quality and void{view.when}")


def _temperatures(axes: Any, view: View) -> None:
    wall = view.wall("wall_temperature")
    axes.plot(view.z, wall - ZERO_CELSIUS, color=RED, label="wall surface")
    highest = np.fmax.reduce(view.fields["wall_temperature"][:, view.surface])
    if (highest > wall + 1).any():
        axes.plot(view.z, highest - ZERO_CELSIUS, "--", color=RED, linewidth=1, label="its highest ever")
    axes.plot(view.z, view.fluid("fluid_temperature") - ZERO_CELSIUS, color=BLUE, label="water")
    if view.wall("dry").any():
        vapour = np.where(view.wall("dry"), view.fluid("vapour_temperature"), np.nan)
        axes.plot(view.z, vapour - ZERO_CELSIUS, color=ORANGE, label="vapour")
    boiling = Saturation(view.fluid("pressure")).saturation_temperature
    axes.plot(view.z, boiling - ZERO_CELSIUS, ":", color=GREY, label="saturation")
    span_at_least(axes, 1.0)
    _along(axes, view, CELSIUS, f"Temperatures{view.when_on_rod}")


def _pressure(axes: Any, view: View) -> None:
    axes.plot(view.fields["faces"], np.append(view.fluid("inlet_pressure"), view.fluid("pressure")) / 1e6, color=BLUE)
    span_at_least(axes, 1e-4)
    _along(axes, view, "Pressure (MPa)", f"Pressure{view.when}")


def _mass_flux(axes: Any, view: View) -> None:
    mass_flux = view.fluid("mass_flux")
    axes.plot(view.z, mass_flux, color=BLUE)
    axes.set_ylim(1.2 * min(mass_flux.min(), 0), 1.2 * max(mass_flux.max(), 1e-3))
    _along(axes, view, "Mass flux (kg/m²/s)", f"Mass flux{view.when}")


def _three_flows(axes: Any, view: View) -> None:
    """Stack the flows of the limiting channel, from its limiting wall outwards."""
    is_own = view.fields["surface_channels"] == view.channel + 1 if view.is_bundle else [True]
    film, droplets, vapour = view.wall("film_flow"), view.fluid("droplet_flow"), view.fluid("vapour_flow")
    others = view.fields["film_flow"][view.step, is_own].sum(axis=0) - film + view.fluid("cold_film_flow")
    layers = [(film, BLUE, "film"), (others, GREY, "other walls' films"), (droplets, GREEN, "droplets")]
    flows, colours, names = zip(*(each for each in layers if each[0].any()), (vapour, ORANGE, "vapour"), strict=True)
    axes.stackplot(view.z, *flows, colors=colours, labels=names, alpha=0.75)
    _along(axes, view, "Flow (kg/s)", f"The three flows{view.when}")


def _film_history(axes: Any, view: View) -> None:
    axes.plot(view.time, view.fields["film_flow"][:, view.surface, view.node], color=BLUE)
    span_at_least(axes, 1e-4)
    against_time(axes, view, "Flow (kg/s)", f"Film at {view.z[view.node]:.3g} m")


def _fuel_centre(axes: Any, view: View) -> None:
    axes.plot(view.z, view.wall("inner_temperature") - ZERO_CELSIUS, color=ORANGE)
    _along(axes, view, CELSIUS, f"Fuel centre{view.when_on_rod}")


def _fuel_temperatures(axes: Any, view: View) -> None:
    curves = (
        ("inner_temperature", "-", ORANGE, "fuel centre"),
        ("fuel_temperature", "--", GREEN, "fuel mean"),
        ("cladding_inner_temperature", ":", RED, "inside of the cladding"),
    )
    step, surface, _ = view.hottest_fuel
    for name, style, colour, title in curves:
        axes.plot(view.z, view.fields[name][step, surface] - ZERO_CELSIUS, style, color=colour, label=title)
    span_at_least(axes, 1.0)
    _along(axes, view, CELSIUS, f"Hottest fuel{view.when_hottest}", heated_only=True)


def _radial_profile(axes: Any, view: View) -> None:
    step, _, node = view.hottest_fuel
    radii, temperatures = 1e3 * view.fields["radii"][step], view.fields["radial_temperature"][step, node]
    axes.plot(radii, temperatures - ZERO_CELSIUS, ".-", color=ORANGE)
    span_at_least(axes, 1.0)
    label(axes, "Distance from the centre (mm)", CELSIUS, f"Across it at {view.z[node]:.3g} m{view.when_hottest}")


def _fuel_enthalpy(axes: Any, view: View) -> None:
    if view.is_transient:
        axes.plot(view.time, view.highest("fuel_enthalpy") / CALORIE_PER_GRAM, color=GREEN)
        against_time(axes, view, "Enthalpy (cal/g)", "Peak fuel enthalpy")
    else:
        axes.plot(view.z, np.fmax.reduce(view.fields["fuel_enthalpy"][0]) / CALORIE_PER_GRAM, color=GREEN)
        _along(axes, view, "Enthalpy (cal/g)", "Peak fuel enthalpy", heated_only=True)
    span_at_least(axes, 0.1)
