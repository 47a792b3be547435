"""The columns that pysub recognises, and the ways people head them."""

import re
import unicodedata
from typing import NamedTuple

from pysub.case import units
from pysub.case.document import normal_key
from pysub.case.units import Quantity


class Kind(NamedTuple):
    key: str  # where it goes in a case, if anywhere
    quantities: tuple[Quantity, ...]  # none for text
    aliases: str


KINDS = {
    "diameter": Kind("tube.diameter", (units.LENGTH,), "d, tube diameter, inner diameter, dia, bore"),
    "rod_diameter": Kind("tube.rod_diameter", (units.LENGTH,), "rod od, rod dia, d rod"),
    "heated_length": Kind("tube.heated_length", (units.LENGTH,), "l, length, lh, tube length"),
    "pressure": Kind("outlet.pressure", (units.PRESSURE,), "p, outlet pressure, exit pressure, system pressure"),
    "mass_flux": Kind("inlet.mass_flux", (units.MASS_FLUX,), "g, mass velocity, inlet mass flux"),
    "mass_flow": Kind("inlet.mass_flow", (units.MASS_FLOW,), "mass flow rate, inlet flow, mdot"),
    "inlet_subcooling": Kind(
        "inlet.subcooling", (units.ENTHALPY, units.TEMPERATURE_DIFFERENCE), "subcooling, dh in, dh sub, h sub"
    ),
    "inlet_enthalpy": Kind("inlet.enthalpy", (units.ENTHALPY,), "h in"),
    "inlet_temperature": Kind("inlet.temperature", (units.TEMPERATURE,), "t in, t inlet"),
    "inlet_quality": Kind("inlet.quality", (units.NUMBER,), "x in"),
    "heat_flux": Kind("power.heat_flux", (units.HEAT_FLUX,), "q, mean heat flux, wall heat flux"),
    "power": Kind("power.total", (units.POWER,), "total power"),
    "linear_rate": Kind("power.linear_rate", (units.LINEAR_RATE,), "linear heat rate, linear power"),
    "shape": Kind("power.shape", (), "power shape, axial shape, axial power shape"),
    "model": Kind("chf.model", (), "chf model"),
    "chf": Kind("", (units.HEAT_FLUX,), "critical heat flux, measured chf, chf measured, q chf, q crit"),
    "outlet_quality": Kind("", (units.NUMBER,), "x, quality, exit quality, x out"),
    "synthetic": Kind("", (), "synthetic"),
    "source": Kind("", (), "reference id, reference, series, test series"),
    "fluid": Kind("", (), "coolant, working fluid"),
}
# Of the columns in a group, the first that a table has is used.
RIVALS = (
    ("mass_flux", "mass_flow"),
    ("inlet_subcooling", "inlet_enthalpy", "inlet_temperature", "inlet_quality"),
    ("heat_flux", "power", "linear_rate"),
)
OTHER_SECTIONS = ("tube.pitch", "tube.flow_area")  # either takes the place of a diameter
_KEYS_BY_ALIAS = {"peaking": "power.peaking", "peakingfactor": "power.peaking", "heatedside": "tube.heated"}
_FLOWS = ("flow", "flowrate")  # the unit tells which kind, and without one such a column may be a direction
_WATER = re.compile(r"((light|distilled|deioni[sz]ed|deminerali[sz]ed|steam)?water(steam)?|steam|h2o|r718)?")
_CASE_KEY = re.compile(r"((tube|bundle|core|inlet|outlet|power|chf|closures|time)\.[a-z_.]+|nodes)")
_BRACKETED = re.compile(r"([^\[(]*)[\[(](.*)[\])]")


def _squash(text: str) -> str:
    """Drop the case and the punctuation, but not the signs that scale a number."""
    return re.sub(r"[^\w%\u2030]|_", "", unicodedata.normalize("NFKC", text).lower().replace("\u03b4", "d"))


_BY_ALIAS = {
    _squash(alias): name for name, kind in KINDS.items() for alias in (name, kind.key or name, *kind.aliases.split(","))
}


class Heading(NamedTuple):
    name: str  # a key of KINDS, or a dotted key of a case
    unit: str

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return KINDS[self.name].quantities if self.name in KINDS else ()

    @property
    def key(self) -> str:
        return KINDS[self.name].key if self.name in KINDS else self.name


def recognise(text: str) -> Heading | None:
    """Return the column that a header cell names, and the unit in it.

    >>> recognise("P (bar)"), recognise("mass_flux_kg_m2s"), recognise("pressure_drop_Pa")
    (Heading(name='pressure', unit='bar'), Heading(name='mass_flux', unit='kg_m2s'), None)
    """
    if len(text) > 100 or text[:1].isdigit():
        return None
    text = text.strip().lstrip("#").strip()
    text = re.sub(r"(?<=\w)%$", " %", text)
    if re.fullmatch(r"x\s+in\s+%", text, re.IGNORECASE):  # the inlet quality, or the outlet quality in percent
        return None
    if name := _name_of(text, ""):
        return Heading(name, "")
    for gap in reversed(list(re.finditer(r"[\s_,/]+(in\s+(?=\S))?", text))):
        unit = text[gap.end() :]
        name = _name_of(text[: gap.start()], unit)
        if name in KINDS and unit and unit[0] not in "([" and is_unit(unit, KINDS[name].quantities):
            return Heading(name, unit)
    bracketed = _BRACKETED.fullmatch(text)
    label, unit = (bracketed[1].strip(), bracketed[2].strip()) if bracketed else (text, "")
    if name := _name_of(label, unit):
        return Heading(name, unit)
    return Heading(normal_key(label), unit) if _CASE_KEY.fullmatch(normal_key(label)) else None


def _name_of(label: str, unit: str) -> str:
    alias = _squash(label)
    if alias in _FLOWS:
        return next((name for name in RIVALS[0] if is_unit(unit, KINDS[name].quantities)), "")
    return _BY_ALIAS.get(alias) or _KEYS_BY_ALIAS.get(alias, "")


def is_water(fluid: str) -> bool:
    """An empty cell means water too.

    >>> is_water("H₂O"), is_water("Steam-water"), is_water("heavy water")
    (True, True, False)
    """
    return bool(_WATER.fullmatch(_squash(fluid)))


def is_unit(text: str, quantities: tuple[Quantity, ...]) -> bool:
    return any(quantity.unit(text) for quantity in quantities)
