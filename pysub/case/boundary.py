"""Boundary conditions: the inlet, the outlet and the power."""

import math
from typing import Annotated, Any

from pysub.case import units
from pysub.case.fields import History, KeyProblem, Measure, Reader, Section, Varying, entries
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

    def checked_enthalpy(self, value: float, pressure: float, may_flash: bool = False) -> float:
        """Return the enthalpy that a value of the inlet state means at a pressure. Refuse ice and steam."""
        water, key = Saturation(pressure), f"inlet.{self.state_key}"
        saturated, latent_heat, at = (
            float(water.liquid_enthalpy),
            float(water.latent_heat),
            f"at {pressure / 1e6:g} MPa",
        )
        if self.enthalpy:
            enthalpy = value
        elif self.quality:
            enthalpy = saturated + value * latent_heat
        elif self.subcooling and self.subcooling.quantity == units.ENTHALPY.name:
            enthalpy = saturated - value
        else:
            boiling_point = float(water.saturation_temperature)
            temperature = boiling_point - value if self.subcooling else value
            if temperature > boiling_point + 0.1 and not may_flash:
                advice = "check the unit, or give a two-phase inlet by its quality"
                raise KeyProblem(key, f"this is above the boiling point, {boiling_point:.2f} K {at}; {advice}")
            enthalpy = liquid_enthalpy(pressure, temperature) if temperature > COLDEST - 0.03 else -math.inf
        if not enthalpy >= saturated - water.liquid_span - 100:
            raise KeyProblem(key, f"{at} this water is below freezing; check the unit")
        if not enthalpy < saturated + latent_heat:
            raise KeyProblem(key, f"{at} this is all steam; the inlet must hold some liquid")
        return enthalpy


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
