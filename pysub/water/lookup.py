"""Compiled look-ups in the water tables."""

import math
from typing import NamedTuple

from pysub.arrays import Array, Record
from pysub.kernel import kernel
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
    TEMPERATURE,
    VAPOUR,
    VAPOUR_BY_TEMPERATURE,
)

_HOT_STEAM_HEAT_CAPACITY = 2500.0  # J/kg/K, beyond the table


class Saturated(Record):
    """Water at one pressure: its place in the tables, `layout.SATURATION_PROPERTIES`, and what they imply."""

    pressure: float
    row: int
    row_weight: float
    saturation_temperature: float
    liquid_enthalpy: float
    latent_heat: float
    liquid_density: float
    vapour_density: float
    surface_tension: float
    liquid_viscosity: float
    vapour_viscosity: float
    liquid_conductivity: float
    liquid_heat_capacity: float
    liquid_span: float
    vapour_span: float
    expansion: float  # m3/kg: 1 / rho_g - 1 / rho_f
    root_density_ratio: float  # (rho_g / rho_f)^0.5
    capillary_speed: float  # (sigma (rho_f - rho_g) / rho_f^2)^0.25: that of a rising bubble, over g^0.25


class Place(NamedTuple):
    """A position in one of the state tables, at a known pressure."""

    table: int
    point: int
    weight: float


@kernel
def saturate(saturation: Array, pressure: float, water: Saturated) -> None:
    """Fill `water` with saturated water at a pressure in Pa, held at the table's ends."""
    held = min(pressure, MAX_PRESSURE) if pressure > MIN_PRESSURE else MIN_PRESSURE
    position = (math.log(held / (POLE - held)) - FIRST_ROW) / ROW_SPACING
    row = min(int(position), ROWS - 2)
    weight = position - row
    water.pressure, water.row, water.row_weight = held, row, weight
    water.saturation_temperature = _between_rows(saturation, row, weight, 0)
    water.liquid_enthalpy = _between_rows(saturation, row, weight, 1)
    water.latent_heat = _between_rows(saturation, row, weight, 2)
    water.liquid_density = _between_rows(saturation, row, weight, 3)
    water.vapour_density = _between_rows(saturation, row, weight, 4)
    water.surface_tension = _between_rows(saturation, row, weight, 5)
    water.liquid_viscosity = _between_rows(saturation, row, weight, 6)
    water.vapour_viscosity = _between_rows(saturation, row, weight, 7)
    water.liquid_conductivity = _between_rows(saturation, row, weight, 8)
    water.liquid_heat_capacity = _between_rows(saturation, row, weight, 9)
    water.liquid_span = _between_rows(saturation, row, weight, 10)
    water.vapour_span = _between_rows(saturation, row, weight, 11)
    liquid_volume, lightness = 1 / water.liquid_density, water.liquid_density - water.vapour_density
    water.expansion = lightness * liquid_volume / water.vapour_density
    water.root_density_ratio = math.sqrt(water.vapour_density * liquid_volume)
    water.capillary_speed = math.sqrt(math.sqrt(water.surface_tension * lightness) * liquid_volume)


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
def liquid_at(water: Saturated, enthalpy: float) -> Place:
    return _place(LIQUID, (water.liquid_enthalpy - enthalpy) / water.liquid_span)


@kernel
def vapour_at(water: Saturated, enthalpy: float) -> Place:
    return _place(VAPOUR, (enthalpy - water.liquid_enthalpy - water.latent_heat) / water.vapour_span)


@kernel
def vapour_at_temperature(water: Saturated, temperature: float) -> Place:
    boiling_point = water.saturation_temperature
    return _place(VAPOUR_BY_TEMPERATURE, (temperature - boiling_point) / (HOTTEST - boiling_point))


@kernel
def read(states: Array, water: Saturated, place: Place, column: int) -> float:
    """Return one property, interpolated in pressure and along the row."""
    which, point, weight = place
    row = water.row
    lower = (1 - weight) * states[which, row, point, column] + weight * states[which, row, point + 1, column]
    upper = (1 - weight) * states[which, row + 1, point, column] + weight * states[which, row + 1, point + 1, column]
    return lower + water.row_weight * (upper - lower)


@kernel
def steam(states: Array, water: Saturated, enthalpy: float) -> tuple[float, float]:
    """Return the density and temperature of vapour, continued as an ideal gas beyond the table."""
    place = vapour_at(water, enthalpy)
    density, temperature = read(states, water, place, DENSITY), read(states, water, place, TEMPERATURE)
    excess = max(enthalpy - water.liquid_enthalpy - water.latent_heat - water.vapour_span, 0.0)
    hotter = temperature + excess / _HOT_STEAM_HEAT_CAPACITY
    return density * temperature / hotter, hotter
