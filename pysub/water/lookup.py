"""Compiled look-ups in the water tables."""

import math
from functools import cache
from typing import NamedTuple

from pysub.arrays import Array, Record
from pysub.kernel import kernel, subroutine
from pysub.water.layout import (
    DENSITY,
    FIRST_ROW,
    HOTTEST,
    LIQUID,
    MAX_PRESSURE,
    MIN_PRESSURE,
    POINTS,
    POLE,
    ROW_SPACING,
    ROWS,
    SATURATION_PROPERTIES,
    TEMPERATURE,
    VAPOUR,
    VAPOUR_BY_TEMPERATURE,
)
from pysub.water.tables import table

# The fields that `saturate` fills.
SATURATION_FIELDS = ("pressure", "row", "row_weight", *SATURATION_PROPERTIES)
_HOT_STEAM_HEAT_CAPACITY = 2500.0  # J/kg/K, beyond the table


class Water(NamedTuple):
    saturation: Array
    states: Array


class Place(NamedTuple):
    """A position in one of the state tables, at a known pressure."""

    table: int
    point: int
    weight: float


@cache
def water_tables() -> Water:
    return Water(table("saturation"), table("states"))


@subroutine
def saturate(saturation: Array, pressure: float, local: Record) -> None:
    """Fill `local` with saturated water at a pressure in Pa, held at the table's ends."""
    held = min(pressure, MAX_PRESSURE) if pressure > MIN_PRESSURE else MIN_PRESSURE
    position = (math.log(held / (POLE - held)) - FIRST_ROW) / ROW_SPACING
    row = min(int(position), ROWS - 2)
    weight = position - row
    local.pressure, local.row, local.row_weight = held, row, weight
    local.saturation_temperature = _between_rows(saturation, row, weight, 0)
    local.liquid_enthalpy = _between_rows(saturation, row, weight, 1)
    local.latent_heat = _between_rows(saturation, row, weight, 2)
    local.liquid_density = _between_rows(saturation, row, weight, 3)
    local.vapour_density = _between_rows(saturation, row, weight, 4)
    local.surface_tension = _between_rows(saturation, row, weight, 5)
    local.liquid_viscosity = _between_rows(saturation, row, weight, 6)
    local.vapour_viscosity = _between_rows(saturation, row, weight, 7)
    local.liquid_conductivity = _between_rows(saturation, row, weight, 8)
    local.liquid_heat_capacity = _between_rows(saturation, row, weight, 9)
    local.liquid_span = _between_rows(saturation, row, weight, 10)
    local.vapour_span = _between_rows(saturation, row, weight, 11)


@kernel
def _between_rows(saturation: Array, row: int, weight: float, column: int) -> float:
    return saturation[row, column] + weight * (saturation[row + 1, column] - saturation[row, column])


@kernel
def _place(state_table: int, distance: float) -> Place:
    """Locate a distance from saturation, 0 to 1. Anything else, NaN included, is held to the table."""
    position = math.sqrt(min(distance, 1.0)) * (POINTS - 1) if distance > 0 else 0.0
    point = min(int(position), POINTS - 2)
    return Place(state_table, point, position - point)


@kernel
def liquid_at(local: Record, enthalpy: float) -> Place:
    return _place(LIQUID, (local.liquid_enthalpy - enthalpy) / local.liquid_span)


@kernel
def vapour_at(local: Record, enthalpy: float) -> Place:
    return _place(VAPOUR, (enthalpy - local.liquid_enthalpy - local.latent_heat) / local.vapour_span)


@kernel
def vapour_at_temperature(local: Record, temperature: float) -> Place:
    boiling_point = local.saturation_temperature
    return _place(VAPOUR_BY_TEMPERATURE, (temperature - boiling_point) / (HOTTEST - boiling_point))


@kernel
def read(states: Array, local: Record, place: Place, column: int) -> float:
    """Return one property, interpolated in pressure and along the row."""
    which, point, weight = place
    row = int(local.row)
    lower = (1 - weight) * states[which, row, point, column] + weight * states[which, row, point + 1, column]
    upper = (1 - weight) * states[which, row + 1, point, column] + weight * states[which, row + 1, point + 1, column]
    return lower + local.row_weight * (upper - lower)


@subroutine
def steam(states: Array, local: Record, enthalpy: float) -> tuple[float, float]:
    """Return the density and temperature of vapour, continued as an ideal gas beyond the table."""
    place = vapour_at(local, enthalpy)
    density, temperature = read(states, local, place, DENSITY), read(states, local, place, TEMPERATURE)
    excess = max(enthalpy - local.liquid_enthalpy - local.latent_heat - local.vapour_span, 0.0)
    hotter = temperature + excess / _HOT_STEAM_HEAT_CAPACITY
    return density * temperature / hotter, hotter
