"""Boundary conditions: the inlet, the outlet and the power."""

import math
from typing import Annotated, Any

from pysub.case import units
from pysub.case.fields import History, Measure, Reader, Section, Varying, entries
from pysub.case.shapes import UNIFORM, Shape, ShapeReader
from pysub.water.layout import COLDEST
from pysub.water.tables import Saturation, liquid_enthalpy

MAX_MASS_FLUX, MAX_HEAT_FLUX = 2e5, 3e8
_FACTOR = Measure(units.NUMBER, 0.01, 100)


class Inlet(Section):
    one_of = (("mass_flux", "mass_flow"), ("subcooling", "temperature", "enthalpy", "quality"))

    mass_flux: Annotated[History | None, Varying(units.MASS_FLUX, 0, MAX_MASS_FLUX, shares=True)] = None
    mass_flow: Annotated[History | None, Varying(units.MASS_FLOW, 0, 1e5, shares=True)] = None
    subcooling: Annotated[History | None, Varying(units.ENTHALPY, -2.5e6, 2.5e6, units.TEMPERATURE_DIFFERENCE)] = None
    temperature: Annotated[History | None, Varying(units.TEMPERATURE, COLDEST - 0.02, 647)] = None
    enthalpy: Annotated[History | None, Varying(units.ENTHALPY, 0, 2.81e6)] = None
    quality: Annotated[History | None, Varying(units.NUMBER, -5, 1)] = None

    @property
    def flow_key(self) -> str:
        return "mass_flux" if self.mass_flux else "mass_flow"

    @property
    def state_key(self) -> str:
        return next(key for key in self.one_of[1] if getattr(self, key))

    def enthalpy_of(self, value: float, pressure: float, water: Saturation) -> float:
        """Return the enthalpy that a value of the inlet state means at a pressure; NaN if it is ice."""
        if self.enthalpy:
            return value
        if self.quality:
            return float(water.liquid_enthalpy + value * water.latent_heat)
        if self.subcooling and self.subcooling.quantity == units.ENTHALPY.name:
            return float(water.liquid_enthalpy - value)
        temperature = float(water.saturation_temperature - value) if self.subcooling else value
        return liquid_enthalpy(pressure, temperature) if temperature > COLDEST - 0.03 else math.nan


class Outlet(Section):
    pressure: Annotated[History, Varying(units.PRESSURE, 0.05e6, 21.5e6, shares=True)]


class _Product(Reader):
    """One factor, or the product of a list of them or of named ones."""

    def __init__(self) -> None:
        self.json_schema = {"type": ["number", "array", "object"]}

    def read(self, value: Any) -> float:
        if isinstance(value, dict):
            value = list(value.values())
        return math.prod(
            map(_FACTOR.read, entries(value, "[1.55, 1.03]") if isinstance(value, list | tuple) else [value])
        )


class Power(Section):
    one_of = (("heat_flux", "total", "linear_rate"),)

    heat_flux: Annotated[History | None, Varying(units.HEAT_FLUX, 0, MAX_HEAT_FLUX, shares=True)] = None
    total: Annotated[History | None, Varying(units.POWER, 0, 1e10, shares=True)] = None
    linear_rate: Annotated[History | None, Varying(units.LINEAR_RATE, 0, 1e8, shares=True)] = None
    peaking: Annotated[float, _Product()] = 1.0
    shape: Annotated[Shape, ShapeReader()] = UNIFORM

    @property
    def key(self) -> str:
        return next(key for key in self.one_of[0] if getattr(self, key))
