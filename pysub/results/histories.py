"""The panels of a transient, against time."""

from typing import Any

import numpy as np
from matplotlib.ticker import StrMethodFormatter

from pysub.results.figures import BLUE, GREEN, GREY, ORANGE, RED, label
from pysub.results.scales import CELSIUS, dnbr_scale, span_at_least
from pysub.results.view import View
from pysub.results.wording import power_unit
from pysub.water.layout import ZERO_CELSIUS

_EARLY = 0.03  # of the run. On an even axis, what happens within it is a spike


def against_time(axes: Any, view: View, quantity: str, title: str) -> None:
    """Label a history. If the power rises and falls early in a long run, the time after that is logarithmic."""
    power, end = view.fields["power"], view.time[-1]
    high_until = view.time[min(np.flatnonzero(power >= 0.5 * power.max())[-1] + 1, len(power) - 1)]
    if high_until < _EARLY * end:
        even_until = 10 ** np.round(np.log10(high_until))
        axes.set_xscale("symlog", linthresh=even_until, linscale=0.5, subs=range(2, 10))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.set_xlim(0, end)
        label(axes, f"Time (s), logarithmic after {even_until:g} s", quantity, title)
    else:
        label(axes, "Time (s)", quantity, title)


def _from_zero(axes: Any) -> None:
    low, high = axes.dataLim.intervaly
    span = max(high, 0) - min(low, 0) or 1.0
    axes.set_ylim(low - 0.05 * span if low < 0 else 0, max(high, 0) + 0.08 * span)


def _power(axes: Any, view: View) -> None:
    unit, watts = power_unit(view.fields["power"].max())
    axes.plot(view.time, view.fields["power"] / watts, color=ORANGE)
    _from_zero(axes)
    against_time(axes, view, f"Power ({unit})", "Power")


def _flow(axes: Any, view: View) -> None:
    flow = view.fields["inlet_flow"]
    axes.plot(view.time, flow, color=BLUE)
    if flow.min() < 0:
        axes.axhline(0, color=GREY, linewidth=0.8)
    _from_zero(axes)
    against_time(axes, view, "Flow (kg/s)", "Inlet flow")


def _pressure(axes: Any, view: View) -> None:
    axes.plot(view.time, view.fields["inlet_pressure"][:, view.channel] / 1e6, color=BLUE, label="inlet")
    axes.plot(view.time, view.fields["outlet_pressure"] / 1e6, "--", color=GREEN, label="outlet")
    span_at_least(axes, 1e-3)
    against_time(axes, view, "Pressure (MPa)", "Pressure")


def _flux(axes: Any, view: View) -> None:
    axes.plot(view.time, view.fields["heat_flux"][:, view.surface, view.node] / 1e3, color=BLUE)
    _from_zero(axes)
    against_time(axes, view, "Heat flux (kW/m²)", f"Heat flux into the water at {view.z[view.node]:.3g} m")


def _dnbr(axes: Any, view: View) -> None:
    axes.plot(view.time, view.least_dnbr, color=BLUE)
    dnbr_scale(axes, view, view.summary["min_dnbr_time"])
    against_time(axes, view, "DNBR", "Minimum DNBR")


def _temperatures(axes: Any, view: View) -> None:
    axes.plot(view.time, view.highest("wall_temperature") - ZERO_CELSIUS, color=RED, label="wall surface")
    if view.summary["peak_fuel_temperature"]:
        axes.plot(view.time, view.highest("inner_temperature") - ZERO_CELSIUS, "--", color=ORANGE, label="fuel centre")
    span_at_least(axes, 1.0)
    against_time(axes, view, CELSIUS, "Peak temperature")


HISTORIES = (_power, _flow, _pressure, _flux, _dnbr, _temperatures)
