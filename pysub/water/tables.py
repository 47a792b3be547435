"""The water tables, and their look-ups on NumPy arrays. Nothing here needs Numba."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from pysub.arrays import Array, Values
from pysub.water import layout

_COLUMN = {name: column for column, name in enumerate(layout.SATURATION_PROPERTIES)}


@cache
def table(name: str) -> Array:
    """Return "saturation" (row, property) or "states" (table, row, point, property)."""
    with np.load(layout.FILE) as file:
        return file[name]


@cache
def _saturation_column(name: str) -> tuple[Array, Array]:
    values = table("saturation")[:, _COLUMN[name]].copy()
    return values, np.append(np.diff(values), 0.0)


class Saturation:
    """Saturated water at the given pressures in Pa, held at the table's ends outside 0.02 to 22 MPa.

    Its attributes are `layout.SATURATION_PROPERTIES`, each interpolated when first read.

    >>> round(float(Saturation(7e6).saturation_temperature), 1)
    559.0
    """

    def __init__(self, pressure: Values) -> None:
        is_single = isinstance(pressure, float)  # for which Python's own functions are several times as fast
        lesser, greater, whole_part = (min, max, int) if is_single else (np.fmin, np.fmax, np.intp)
        held = lesser(layout.MAX_PRESSURE, greater(layout.MIN_PRESSURE, pressure))
        position = (np.log(held / (layout.POLE - held)) - layout.FIRST_ROW) / layout.ROW_SPACING
        self.row: Values = whole_part(position)
        self.weight = position - self.row

    def __getattr__(self, name: str) -> Array:
        if name not in _COLUMN:
            raise AttributeError(name)
        values, rises = _saturation_column(name)
        value = self.__dict__[name] = values[self.row] + self.weight * rises[self.row]
        return value


def liquid_enthalpy(pressure: ArrayLike, temperature: ArrayLike) -> Array:
    """Return the enthalpy in J/kg of liquid at a temperature in K. Above saturation it is liquid that will flash."""
    pressure, temperature = np.broadcast_arrays(pressure, temperature)
    saturation, by_pressure = Saturation(pressure), table("states")[layout.LIQUID, :, :, layout.TEMPERATURE]
    lower, upper = by_pressure[saturation.row], by_pressure[np.minimum(saturation.row + 1, layout.ROWS - 1)]
    # Temperatures fall along a row. The place of one among them is the sum of how far it passes each interval.
    along = lower + saturation.weight[..., None] * (upper.astype(float) - lower)
    passed = (along[..., :-1] - temperature[..., None]) / np.maximum(along[..., :-1] - along[..., 1:], 1e-12)
    point = np.minimum(np.maximum(passed, 0.0), 1.0).sum(axis=-1)
    subcooled = saturation.liquid_enthalpy - saturation.liquid_span * (point / (layout.POINTS - 1)) ** 2
    boiling_points, enthalpies = (_saturation_column(name)[0] for name in layout.SATURATION_PROPERTIES[:2])
    flashing = np.interp(temperature, boiling_points, enthalpies)
    return np.where(temperature >= saturation.saturation_temperature, flashing, subcooled)


def liquid_property(pressure: float, enthalpy: float, column: int) -> float:
    """Return a column of `layout` for one liquid state. Above saturation it is that of saturated liquid.

    >>> round(liquid_property(7e6, 1e6, layout.DENSITY))
    828
    """
    saturation = Saturation(pressure)
    rows = np.minimum(saturation.row + np.arange(2), layout.ROWS - 1)
    lower, upper = table("states")[layout.LIQUID, rows, :, column]
    subcooling = np.maximum((saturation.liquid_enthalpy - enthalpy) / saturation.liquid_span, 0.0)
    along = lower + saturation.weight * (upper.astype(float) - lower)
    return float(np.interp(np.sqrt(subcooling), np.linspace(0, 1, layout.POINTS), along))
