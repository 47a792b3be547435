"""Numbers with units, converted to SI once, on reading."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from pysub.water.layout import ZERO_CELSIUS

_INCH, _FOOT, _POUND, _BTU, _HOUR = 0.0254, 0.3048, 0.45359237, 1055.05585262, 3600.0
_DAY = 24 * _HOUR
_PSI, _ATMOSPHERE = _POUND * 9.80665 / _INCH**2, 101325.0
_BRITISH_MASS_FLUX, _BRITISH_HEAT_FLUX = _POUND / _HOUR / _FOOT**2, _BTU / _HOUR / _FOOT**2


class Unit(NamedTuple):
    factor: float
    offset: float = 0.0


class Reading(NamedTuple):
    """A number with its unit as it was written, which becomes text only if it goes into a case."""

    number: float
    unit: str

    def __str__(self) -> str:
        return f"{repr(self.number).removesuffix('.0')} {self.unit}".strip()


class Quantity(NamedTuple):
    name: str
    example: str
    units: dict[str, Unit]  # by `_compact` spelling
    listed: tuple[str, ...]  # the usual spellings, SI first

    @property
    def si(self) -> str:
        return self.listed[0]

    def unit(self, spelling: str) -> Unit | None:
        return self.units.get(_compact(spelling))


@lru_cache(maxsize=512)
def _compact(spelling: str) -> str:
    """Reduce "kg/(m² s)", "kg_m2s" and "KG/M^2/S" to one key. The quantity is known, so nothing is lost by it."""
    text = unicodedata.normalize("NFKC", spelling).lower().replace("°", "deg").replace("\u03bc", "u")
    return (
        re.sub(r"[\s/^*()·⋅._\u2212-]|(?<=[\u2212-])1", "", text)
        .replace("hr", "h")
        .replace("lbm", "lb")
        .replace("sec", "s")
    )


def _quantity(name: str, example: str, spellings: dict[str, float | Unit]) -> Quantity:
    """Each key of `spellings` lists a unit's names, separated by bars."""
    units = {
        _compact(spelling): unit if isinstance(unit, Unit) else Unit(unit)
        for names, unit in spellings.items()
        for spelling in names.split("|")
    }
    return Quantity(name, example, units, tuple(names.split("|")[0] for names in spellings))


LENGTH = _quantity(
    "length", "3.66 m", {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in|inch|inches": _INCH, "ft|feet": _FOOT}
)
AREA = _quantity("area", "88 mm2", {"m2": 1, "cm2": 1e-4, "mm2": 1e-6, "in2": _INCH**2, "ft2": _FOOT**2})
TIME = _quantity(
    "time",
    "20 s",
    {"s": 1, "ms": 1e-3, "us": 1e-6, "min": 60, "h": _HOUR, "d|day|days": _DAY, "yr|year|years": 365.25 * _DAY},
)
PRESSURE = _quantity(
    "pressure",
    "6.9 MPa",
    {
        "Pa": 1,
        "kPa": 1e3,
        "MPa": 1e6,
        "bar|bara": 1e5,
        "atm": _ATMOSPHERE,
        "psia|psi": _PSI,
        "kgf/cm2|ata": 98066.5,
        "barg": Unit(1e5, _ATMOSPHERE),
        "psig": Unit(_PSI, _ATMOSPHERE),
    },
)
PRESSURE_DIFFERENCE = _quantity(
    "pressure difference",
    "67 kPa",
    {"Pa": 1, "kPa": 1e3, "MPa": 1e6, "bar": 1e5, "mbar": 100, "atm": _ATMOSPHERE, "psi|psid": _PSI},
)
TEMPERATURE = _quantity(
    "temperature",
    "280 degC",
    {
        "K|kelvin": 1,
        "degC|C|celsius": Unit(1, ZERO_CELSIUS),
        "degF|F|fahrenheit": Unit(5 / 9, 459.67 * 5 / 9),
        "degR|R": 5 / 9,
    },
)
TEMPERATURE_DIFFERENCE = _quantity("temperature difference", "20 K", {"K|degC|C": 1, "degF|F|degR|R": 5 / 9})
ENTHALPY = _quantity(
    "specific enthalpy",
    "120 kJ/kg",
    {"J/kg": 1, "kJ/kg": 1e3, "MJ/kg": 1e6, "kcal/kg|cal/g": 4186.8, "Btu/lbm": _BTU / _POUND},
)
MASS_FLOW = _quantity(
    "mass flow",
    "0.17 kg/s",
    {"kg/s": 1, "g/s": 1e-3, "kg/h": 1 / _HOUR, "t/h": 1e3 / _HOUR, "lbm/s": _POUND, "lbm/h": _POUND / _HOUR},
)
MASS_FLUX = _quantity(
    "mass flux",
    "2000 kg/m2/s",
    {
        "kg/m2/s|kg/s/m2": 1,
        "g/cm2/s": 10,
        "kg/m2/h|kg/h/m2": 1 / _HOUR,
        "lbm/h/ft2|lbm/ft2/h": _BRITISH_MASS_FLUX,
        "Mlbm/h/ft2|Mlbm/ft2/h": 1e6 * _BRITISH_MASS_FLUX,
        "lbm/s/ft2|lbm/ft2/s": _HOUR * _BRITISH_MASS_FLUX,
    },
)
POWER = _quantity("power", "160 kW", {"W": 1, "kW": 1e3, "MW": 1e6, "GW": 1e9, "Btu/h": _BTU / _HOUR, "Btu/s": _BTU})
LINEAR_RATE = _quantity(
    "linear heat rate",
    "17.8 kW/m",
    {"W/m": 1, "kW/m": 1e3, "MW/m": 1e6, "W/cm": 100, "kW/ft": 1e3 / _FOOT, "Btu/h/ft": _BTU / _HOUR / _FOOT},
)
HEAT_FLUX = _quantity(
    "heat flux",
    "730 kW/m2",
    {
        "W/m2": 1,
        "kW/m2": 1e3,
        "MW/m2": 1e6,
        "W/cm2": 1e4,
        "Btu/h/ft2|Btu/ft2/h": _BRITISH_HEAT_FLUX,
        "MBtu/h/ft2|MBtu/ft2/h": 1e6 * _BRITISH_HEAT_FLUX,
    },
)
CONDUCTANCE = _quantity(
    "heat transfer coefficient", "5700 W/m2/K", {"W/m2/K": 1, "kW/m2/K": 1e3, "Btu/h/ft2/F": 1.8 * _BRITISH_HEAT_FLUX}
)
NUMBER = _quantity("plain number", "0.1", {"|1|fraction": 1, "%|percent": 0.01})

QUANTITIES = (
    *(LENGTH, AREA, TIME, PRESSURE, TEMPERATURE, TEMPERATURE_DIFFERENCE, ENTHALPY),
    *(MASS_FLOW, MASS_FLUX, POWER, LINEAR_RATE, HEAT_FLUX, CONDUCTANCE, NUMBER),
)

_NUMBER_AND_UNIT = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*(.*)", re.DOTALL)


def find_unit(spelling: str, quantities: tuple[Quantity, ...]) -> tuple[Unit, Quantity]:
    """Return the unit with a spelling, and which of the quantities it measures, or raise a ValueError with the fix."""
    for quantity in quantities:
        if unit := quantity.unit(spelling):
            return unit, quantity
    wanted = quantities[0]
    advice = "write e.g. " + " or ".join(f'"{quantity.example}"' for quantity in quantities)
    if not spelling:
        raise ValueError(f"the unit is missing; {advice}")
    if other := next((quantity for quantity in QUANTITIES if quantity.unit(spelling)), None):
        raise ValueError(f'"{spelling}" is a {other.name}, not a {wanted.name}; {advice}')
    raise ValueError(f'unknown unit "{spelling[:40]}"; a {wanted.name} takes {", ".join(filter(None, wanted.listed))}')


def split(value: object) -> tuple[str, str]:
    """Return the figure and the unit of a value as written; the figure is empty if there is none."""
    text = str(value).strip().replace("\u2212", "-")
    match = _NUMBER_AND_UNIT.fullmatch(text) if len(text) < 100 else None
    return (match[1], match[2]) if match else ("", text)


def parse(value: object, *quantities: Quantity) -> tuple[float, Quantity]:
    """Return a value such as "12.6 mm" in SI, and which of the quantities it is.

    >>> round(parse("1000 psia", PRESSURE)[0])
    6894757
    """
    figure, spelling = split(value)
    if not figure:
        raise ValueError(f'expected a {quantities[0].name} such as "{quantities[0].example}", not "{spelling[:40]}"')
    if spelling and spelling[0] in ",.'0123456789":
        raise ValueError(f'"{value}" is ambiguous; write the number with a decimal point and no thousands separator')
    if spelling == "-":
        raise ValueError(f'"{value}" is ambiguous; write a minus sign before the number')
    unit, quantity = find_unit(spelling, quantities)
    converted = float(figure) * unit.factor + unit.offset
    if not math.isfinite(converted):
        raise ValueError(f'"{value}" is too large')
    return converted, quantity
