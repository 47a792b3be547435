"""The layout of the water tables, shared by their generator and their readers.

Rows are pressures, evenly spaced in log(p / (POLE - p)) so that they crowd at both ends. Along a row, a state table
runs from the saturation line to its far end, evenly spaced in the square root of the distance from saturation, so no
interpolation crosses the phase boundary.
"""

import math
from pathlib import Path

FILE = Path(__file__).with_name("if97.npz")

ZERO_CELSIUS = 273.15
CRITICAL_PRESSURE = 22.064e6
MIN_PRESSURE = 0.02e6
MAX_PRESSURE = 22.0e6
COLDEST = 273.16
HOTTEST = 1073.15

ROWS = 288
POINTS = 128
POLE = 22.5e6
FIRST_ROW = math.log(MIN_PRESSURE / (POLE - MIN_PRESSURE))
ROW_SPACING = (math.log(MAX_PRESSURE / (POLE - MAX_PRESSURE)) - FIRST_ROW) / (ROWS - 1)

# Columns of the saturation table, in SI.
SATURATION_PROPERTIES = (
    "saturation_temperature",
    "liquid_enthalpy",
    "latent_heat",
    "liquid_density",
    "vapour_density",
    "surface_tension",
    "liquid_viscosity",
    "vapour_viscosity",
    "liquid_conductivity",
    "liquid_heat_capacity",
    "liquid_span",  # enthalpy from COLDEST up to saturated liquid
    "vapour_span",  # enthalpy from saturated vapour up to HOTTEST
)

# The state tables: liquid and vapour by enthalpy, and vapour again by temperature.
LIQUID, VAPOUR, VAPOUR_BY_TEMPERATURE = range(3)
# Their columns.
DENSITY, TEMPERATURE, VISCOSITY, CONDUCTIVITY, PRANDTL = range(5)
