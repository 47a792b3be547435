"""Thermal properties of wall, cladding and fuel materials, by temperature in K."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.water.layout import ZERO_CELSIUS

FIRST_TEMPERATURE, TEMPERATURE_STEP, TEMPERATURES = 250.0, 10.0, 300
REFERENCE_TEMPERATURE = 298.15  # at which a solid's enthalpy is zero
# Columns of `solid_table`. The first two hold up to the next row, and the next two are their integrals.
CONDUCTIVITY, HEAT_CAPACITY, CONDUCTIVITY_INTEGRAL, STORED_HEAT, DENSITY = range(5)  # W/m/K, J/m3/K, W/m, J/m3, kg/m3


class Solid(NamedTuple):
    density: float
    properties: Callable[[Array], tuple[Array, Array]]  # conductivity in W/m/K and specific heat in J/kg/K
    data_limit: float  # properties are held above it
    limit: float  # K; nothing is modelled above it
    beyond_limit: str  # what that temperature is


def _inconel_600(kelvin: Array) -> tuple[Array, Array]:
    """Fits to the Special Metals data sheet."""
    t = kelvin - ZERO_CELSIUS
    return 14.572 + 1.3403e-2 * t + 3.4938e-6 * t**2, 441.3 + 0.20573 * t + 7.4021e-6 * t**2


def _nimonic_80a(kelvin: Array) -> tuple[Array, Array]:
    """The Special Metals data sheet; only its room-temperature values could be checked."""
    points = ZERO_CELSIUS + np.array([20, *range(100, 801, 100)])
    conductivity = (11.2, 12.8, 14.4, 16.1, 17.8, 19.4, 20.8, 22.3, 24.5)
    specific_heat = (448, 469, 494, 519, 548, 573, 599, 628, 653)
    return np.interp(kelvin, points, conductivity), np.interp(kelvin, points, specific_heat)


def _zircaloy(kelvin: Array) -> tuple[Array, Array]:
    """MATPRO."""
    points = (300, 400, 640, 1090, 1093, 1113, 1133, 1153, 1173, 1193, 1213, 1233, 1248)
    specific_heat = (281, 302, 331, 375, 502, 590, 615, 719, 816, 770, 619, 469, 356)
    conductivity = 7.511 + 2.088e-2 * kelvin - 1.45e-5 * kelvin**2 + 7.668e-9 * kelvin**3
    return conductivity, np.interp(kelvin, points, specific_heat)


def _uranium_dioxide(kelvin: Array) -> tuple[Array, Array]:
    """Fresh fuel with 5% porosity. Fink, J. Nucl. Mater. 279 (2000); ORNL/TM-2000/351."""
    t, u, activation = kelvin / 1000, 548.68 / kelvin, 18531.7
    dense = 115.8 / (7.5408 + 17.692 * t + 3.6142 * t**2) + 7410.5 * t**-2.5 * np.exp(-16.35 / t)
    lattice = 302.27 * u**2 * np.exp(u) / np.expm1(u) ** 2
    defects = 8.741e7 * activation * np.exp(-activation / kelvin) / kelvin**2
    return dense * 0.95 / 1.1, lattice + 2 * 8.463e-3 * kelvin + defects


def _aluminium(kelvin: Array) -> tuple[Array, Array]:
    """Alloy 6061. IAEA-TECDOC-643 (1992)."""
    return np.full_like(kelvin, 167.0), 892 + 0.46 * (kelvin - ZERO_CELSIUS)


def _silicide_meat(kelvin: Array) -> tuple[Array, Array]:
    """U3Si2 in aluminium at 4.8 g of uranium a cm3, which is 80% silicide by mass. IAEA-TECDOC-643 (1992)."""
    return np.full_like(kelvin, 50.0), 0.8 * (199 + 0.104 * (kelvin - ZERO_CELSIUS)) + 0.2 * _aluminium(kelvin)[1]


SOLIDS = {
    "inconel-600": Solid(8470, _inconel_600, 1073.15, 1627, "its melting point"),
    "nimonic-80a": Solid(8190, _nimonic_80a, 1073.15, 1593, "its melting point"),
    "zircaloy": Solid(6520, _zircaloy, 2098, 1477, "where its reaction with steam runs away"),
    "uo2": Solid(10970 * 0.95, _uranium_dioxide, 3120, 3120, "its melting point"),
    "aluminium": Solid(2700, _aluminium, 855, 855, "its melting point"),
    "silicide-meat": Solid(6500, _silicide_meat, 933, 933, "the melting point of its aluminium"),
}


@cache
def solid_table() -> Array:
    """Return an array (material, temperature, column), with materials in the order of SOLIDS."""
    kelvin = FIRST_TEMPERATURE + TEMPERATURE_STEP * np.arange(TEMPERATURES)
    table = np.zeros((len(SOLIDS), TEMPERATURES, 5))
    for rows, solid in zip(table, SOLIDS.values(), strict=True):
        conductivity, specific_heat = solid.properties(np.minimum(kelvin + TEMPERATURE_STEP / 2, solid.data_limit))
        capacity = solid.density * specific_heat
        rows[:, CONDUCTIVITY], rows[:, HEAT_CAPACITY], rows[:, DENSITY] = conductivity, capacity, solid.density
        rows[1:, CONDUCTIVITY_INTEGRAL] = np.cumsum(conductivity[:-1]) * TEMPERATURE_STEP
        rows[1:, STORED_HEAT] = np.cumsum(capacity[:-1]) * TEMPERATURE_STEP
        rows[:, STORED_HEAT] -= np.interp(REFERENCE_TEMPERATURE, kelvin, rows[:, STORED_HEAT])
    return table
