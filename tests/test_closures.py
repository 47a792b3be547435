import math

import fluids
import ht
import numpy as np
import pytest
from iapws import IAPWS97

from pysub.closures import choices, dry_wall, friction, mixing, solids, void, wet_wall
from pysub.solver.records import LOCAL
from pysub.water.layout import SATURATION_PROPERTIES
from pysub.water.tables import Saturation


def saturated(pressure):
    local, water = np.zeros(1, LOCAL).view(np.recarray)[0], Saturation(pressure)
    for name in SATURATION_PROPERTIES:
        local[name] = getattr(water, name)
    local["pressure"] = pressure
    return local


@pytest.mark.parametrize("reynolds", [50, 2000, 3000, 1e4, 1e6])
@pytest.mark.parametrize("roughness", [0.0, 1e-3])
def test_darcy_factor(reynolds, roughness):
    assert friction.darcy_factor(float(reynolds), roughness) == pytest.approx(
        fluids.friction.Churchill_1977(reynolds, roughness)
    )


@pytest.mark.parametrize("quality", [0.02, 0.3, 0.9])
def test_two_phase_friction_against_fluids(quality):
    w, diameter, mass_flux = saturated(7e6), 0.01, 2000.0
    liquid, vapour = (w.liquid_density, w.liquid_viscosity), (w.vapour_density, w.vapour_viscosity)
    given = {"m": mass_flux * math.pi / 4 * diameter**2, "x": quality, "D": diameter}
    given |= {"rhol": liquid[0], "mul": liquid[1], "rhog": vapour[0], "mug": vapour[1]}
    expected = {
        choices.FRIEDEL: fluids.Friedel(**given, sigma=w.surface_tension),
        choices.MULLER_STEINHAGEN_HECK: fluids.Muller_Steinhagen_Heck(**given),
    }
    for choice, gradient in expected.items():  # fluids uses Colebrook's factor
        found = friction.two_phase_gradient(
            choice, quality, mass_flux, diameter, 0.0, liquid, vapour, w.surface_tension
        )
        assert found == pytest.approx(gradient, rel=0.015)


def test_drift_flux_algebra_against_fluids():
    flow, diameter = 0.1, 0.01
    mass_flux, drift = flow / (math.pi / 4 * diameter**2), 0.35 * math.sqrt(choices.GRAVITY * diameter)
    assert void.void_fraction(0.2, mass_flux, 740.0, 36.0, 1.0, 0.0) == pytest.approx(fluids.homogeneous(0.2, 740, 36))
    expected = fluids.Nicklin_Wilkes_Davidson(0.2, 740, 36, flow, diameter)
    assert void.void_fraction(0.2, mass_flux, 740.0, 36.0, 1.2, drift) == pytest.approx(expected)


def test_convection_against_ht():
    expected = ht.turbulent_Dittus_Boelter(2000 * 0.01 / 1e-4, 0.9) * 0.57 / 0.01
    assert wet_wall.convection(2000.0, 0.01, 1e-4, 0.57, 0.9) == pytest.approx(expected)


def test_chen_without_flow_is_forster_zuber():
    w, superheat = saturated(7e6), 2.0
    excess_pressure = 1e6 * IAPWS97(T=w.saturation_temperature + superheat, x=0).P - 7e6
    expected = ht.Forster_Zuber(
        *(w.liquid_density, w.vapour_density, w.liquid_viscosity, w.liquid_conductivity, w.liquid_heat_capacity),
        *(w.latent_heat, w.surface_tension, excess_pressure),
        Te=superheat,
    )
    assert superheat * wet_wall.chen(w, 0.0, 1e-3, 0.01, superheat)[1] == pytest.approx(expected, rel=0.02)


def test_minimum_film_temperature_is_continuous_and_meets_its_published_value():
    assert dry_wall.minimum_film_temperature(saturated(7e6), 0.3) == pytest.approx(684.3, abs=0.1)
    below, above = (dry_wall.minimum_film_temperature(saturated(pressure), 0.3) for pressure in (8.999e6, 9.001e6))
    assert below == pytest.approx(above, abs=0.1)


def test_two_phase_mixing_peaks_once_and_has_no_pole():
    w = saturated(7e6)
    for mass_flux in (500.0, 2000.0, 2e4):
        factors = np.array([mixing.two_phase_mixing(w, x, mass_flux, 0.012, 5.0) for x in np.linspace(-0.1, 1.1, 2000)])
        assert factors.min() == 1 and 4.8 < factors.max() <= 5


def test_uranium_dioxide_meets_its_published_conductivity():
    assert solids.SOLIDS["uo2"].properties(np.array([1000.0]))[0] == pytest.approx(3.467, abs=2e-3)
