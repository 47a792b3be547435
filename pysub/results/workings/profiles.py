"""The tables that a result's arrays alone give: along the limiting channel, and through time."""

from typing import NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.results.text_table import TextTable, fixed
from pysub.results.view import View
from pysub.results.wording import power_unit
from pysub.water.layout import ZERO_CELSIUS

_MOST_NODES_SHOWN, _TIMES_SHOWN = 200, 25
_FLAGS = {True: "yes", False: "no", None: "-"}
# For each SI unit, the one that a page shows, with the factor and the offset that lead to it.
_ON_A_PAGE = {
    "Pa": ("MPa", 1e-6, 0.0),
    "J/kg": ("kJ/kg", 1e-3, 0.0),
    "W/m2": ("kW/m²", 1e-3, 0.0),
    "K": ("°C", 1.0, -ZERO_CELSIUS),
    "kg/m2/s": ("kg/m²/s", 1.0, 0.0),
    "kg/m3": ("kg/m³", 1.0, 0.0),
}


class Column(NamedTuple):
    name: str  # in a file
    title: str  # on a page
    unit: str  # SI
    decimals: int  # on a page
    values: Array

    @property
    def heading(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name

    def on_page(self, rows: Array) -> list[str]:
        """Return the title, and then some of the values."""
        if self.values.dtype.kind != "f":
            return [self.title, *(_FLAGS[flag] for flag in self.values[rows].tolist())]
        unit, factor, offset = _ON_A_PAGE.get(self.unit, (self.unit, 1.0, 0.0))
        cells = [fixed(value, self.decimals) for value in (self.values[rows] * factor + offset).tolist()]
        return [f"{self.title} ({unit})" if unit else self.title, *cells]


def axial_columns(view: View) -> list[Column]:
    columns = [
        Column("height", "Height", "m", 4, view.z),
        Column("pressure", "Pressure", "Pa", 5, view.fluid("pressure")),
        Column("mass_flux", "Mass flux", "kg/m2/s", 1, view.fluid("mass_flux")),
        Column("enthalpy", "Enthalpy", "J/kg", 2, view.fluid("enthalpy")),
        Column("quality", "Quality", "", 4, view.fluid("quality")),
        Column("void", "Void", "", 3, view.fluid("void")),
        Column("density", "Density", "kg/m3", 1, view.fluid("density")),
        Column("fluid_temperature", "Water", "K", 1, view.fluid("fluid_temperature")),
        Column("wall_temperature", "Wall", "K", 1, view.wall("wall_temperature")),
    ]
    if view.summary["peak_fuel_temperature"]:
        columns.append(Column("fuel_centre_temperature", "Fuel centre", "K", 1, view.wall("inner_temperature")))
    if "film_flow" in view.fields:
        columns.append(Column("film_flow", "Film", "kg/s", 5, view.wall("film_flow")))
    columns += [
        Column("heat_flux", "Heat flux", "W/m2", 1, view.wall("heat_flux")),
        Column("chf", "CHF", "W/m2", 1, view.chf),
        Column("dnbr", "DNBR", "", 3, view.wall("dnbr")),
        Column("dry", "Dry", "", 0, view.wall("dry")),
    ]
    if view.summary["in_range"] is not None:
        inside = view.fields["in_range"][view.surface].astype(object)
        inside[np.isnan(view.wall("dnbr"))] = None
        columns.append(Column("in_range", "In range", "", 0, inside))
    return columns


def axial_table(view: View) -> TextTable:
    count, has_minimum = len(view.z), bool(view.summary["min_dnbr"])
    stride = -(-count // _MOST_NODES_SHOWN)
    rows = np.union1d(np.arange(count - 1, -1, -stride), [view.node % count])
    columns = [column for column in axial_columns(view) if column.name != "dry" or column.values.any()]
    note = "Each row is the top of a cell, and its heat flux is the mean over that cell. The CHF is the DNBR times it."
    note += " The quality is the equilibrium quality at the row's own pressure."
    note += " The minimum is shaded." * has_minimum
    if view.is_transient:
        note += " This is the stored step nearest it. Once a wall has dried, its DNBR is that of a wet one."
    if stride > 1:
        note += f" One node in {stride} is shown; a .csv or .xlsx output has all {count:,}."
    title = f"Axial table{view.when_on_rod}" + f" in channel {view.channel + 1}" * view.is_bundle
    return _table(title, columns, rows, note, view.node if has_minimum else None)


def history_table(view: View) -> TextTable:
    fields, (unit, size) = view.fields, power_unit(view.fields["power"].max())
    wall = view.highest("wall_temperature")
    columns = [
        Column("time", "Time", "s", 4, view.time),
        Column("power", "Power", unit, 4, fields["power"] / size),
        Column("inlet_flow", "Inlet flow", "kg/s", 5, fields["inlet_flow"]),
        Column("inlet_enthalpy", "Inlet enthalpy", "J/kg", 2, fields["inlet_enthalpy"]),
        Column("inlet_pressure", "Inlet pressure", "Pa", 5, fields["inlet_pressure"][:, view.channel]),
        Column("outlet_pressure", "Outlet pressure", "Pa", 5, fields["outlet_pressure"]),
        Column("exit_quality", "Exit quality", "", 4, fields["quality"][:, view.channel, -1]),
        Column("dnbr", "Least DNBR", "", 3, view.least_dnbr),
        Column("wall_temperature", "Hottest wall", "K", 1, wall),
    ]
    if view.summary["peak_fuel_temperature"]:
        columns.append(Column("fuel_temperature", "Hottest fuel", "K", 1, view.highest("inner_temperature")))
    # Steps are short where much happens, so an even choice among them follows the events.
    even = np.linspace(0, len(view.time) - 1, _TIMES_SHOWN).round().astype(int)
    rows = np.union1d(even, [view.step, fields["power"].argmax(), np.nan_to_num(wall).argmax()])
    note = f"These are {len(rows)} of the {len(view.time):,} stored steps."
    note += f" The inlet pressure and the exit quality are channel {view.channel + 1}'s." * view.is_bundle
    return _table("History", columns, rows, note, view.step if view.summary["min_dnbr"] else None)


def _table(title: str, columns: list[Column], rows: Array, note: str, marked: int | None) -> TextTable:
    header, *cells = zip(*(column.on_page(rows) for column in columns), strict=True)
    return TextTable(title, header, cells, note, None if marked is None else rows.tolist().index(marked))
