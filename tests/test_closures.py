import math

import fluids
import ht
import numpy as np
import pytest
from iapws import IAPWS97

from pysub.closures import choices, dry_wall, friction, mixing, solids, void, wet_wall
from pysub.water.lookup import Saturated, saturate
from pysub.water.tables import table


def saturated(pressure):
    water = Saturated.zeros(1).view(np.recarray)[0]
    saturate(table("saturation"), pressure, water)
    return water


@pytest.mark.parametrize("reynolds", [50, 2000, 3000, 1e4, 1e6])
@pytest.mark.parametrize("roughness", [0.0, 1e-3])
def test_darcy_factor(reynolds, roughness):
    assert friction.darcy_factor(float(reynolds), roughness, 1.0) == pytest.approx(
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
            choice, quality, mass_flux, diameter, 0.0, 1.0, liquid, vapour, w.surface_tension
        )
        assert found == pytest.approx(gradient, rel=0.015)


def test_the_drift_flux_law_against_fluids():
    assert void.slip(fluids.homogeneous(0.2, 740, 36), 740.0, 36.0, 1.0, 0.0).share == pytest.approx(0.2)
    # Rouhani's first correlation has C0 = 1 + 0.2 (1 - X), and a drift that an enormous flow makes negligible.
    for quality in (1e-4, 0.05, 0.6, 0.99):
        fraction = fluids.Rouhani_1(quality, 740, 36, 0.018, m=1e9, D=0.01)
        assert void.slip(fraction, 740.0, 36.0, 1.2, 0.0).share == pytest.approx(quality, rel=1e-6)
    # In bubbly flow nothing has faded yet.
    flow, diameter, quality = 0.01, 0.01, 1e-4
    fraction = fluids.Nicklin_Wilkes_Davidson(quality, 740, 36, flow, diameter)
    found = void.slip(fraction, 740.0, 36.0, 1.2, 0.35 * math.sqrt(choices.GRAVITY * diameter))
    assert found.share + found.drift / (flow / (math.pi / 4 * diameter**2)) == pytest.approx(quality, rel=1e-4)


def test_the_slips_slopes_are_its_derivatives():
    for fraction in (0.01, 0.5, 0.85, 0.99):
        share = void.slip(fraction, 950.0, 1.0, 1.19, 0.2).share
        below, here, above = (void.slip_at(share * scale, 950.0, 1.0, 1.19, 0.2) for scale in (1 - 1e-6, 1, 1 + 1e-6))
        assert here.void == pytest.approx(fraction, rel=1e-9)
        assert here.void_slope == pytest.approx((above.void - below.void) / (2e-6 * share), rel=1e-5)
        assert here.drift_slope == pytest.approx((above.drift - below.drift) / (2e-6 * share), rel=1e-5)


# The values below were worked by hand from steam tables at 7 MPa: rho_f 739.7 and rho_g 36.52 kg/m3, h_fg 1505 kJ/kg,
# sigma 0.01763 N/m, and for the liquid c_p 5400 J/kg/K and k 0.573 W/m/K.


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (choices.ISHII, (1.1556, 0.1722)),  # 1.2 - 0.2 x 0.2222; 1.41 x (0.01763 x 6896 / 739.7^2)^0.25
        (choices.BESTION, (1.1556, 0.2830)),  # 0.188 x (6896 x 0.012 / 36.52)^0.5
        (choices.ZUBER_FINDLAY, (1.13, 0.1722)),
        (choices.NO_SLIP, (1, 0)),
    ],
)
def test_drift_parameters_by_hand(choice, expected):
    assert void.drift_parameters(choice, saturated(7e6), 0.012) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("mass_flux", "expected"),
    [
        (2000.0, -0.05116),  # Pe = 226,000: -154 x 1e6 / (2000 x 1505e3)
        (300.0, -0.1653),  # Pe = 34,000: -0.0022 x 1e6 x 0.012 x 5400 / (0.573 x 1505e3)
        (0.0, -0.1653),
    ],
)
def test_onset_quality_by_hand(mass_flux, expected):
    assert void.onset_quality(saturated(7e6), 1e6, mass_flux, 0.012) == pytest.approx(expected, rel=5e-3)


def test_droplet_heating_by_hand():
    # Vapour of 30 kg/m3 and 0.06 W/m/K, 50 K above saturation, at a quality of 0.6, in 1000 kg/m2/s:
    # 6300 x (1 - 7 / 22.064)^2 = 2937; 600 x (0.012 / (30 x 0.01763))^0.5 = 90.38; 1 - void = 12 / (12 + 443.8).
    water = saturated(7e6)
    found = dry_wall.droplet_heating(water, 1000.0, 0.012, 0.6, (30.0, water.saturation_temperature + 50, 0.06))
    assert found == pytest.approx(2937 * 90.38 * 0.06 * 0.02633 * 50 / 0.012**2, rel=1e-3)


def film_coefficient(choice, mass_flux, quality, fraction, wall, vapour):
    states, water = table("states"), saturated(7e6)
    return dry_wall.film_coefficient(choice, states, water, mass_flux, 0.012, quality, fraction, wall, vapour)


def test_film_coefficients_of_dispersed_flow_from_iapws_properties():
    liquid, vapour, wall = IAPWS97(P=7, x=0), IAPWS97(P=7, x=1), IAPWS97(P=7, T=800)
    reynolds = 1000 * 0.012 / vapour.mu * (0.6 + 0.4 * vapour.rho / liquid.rho)
    dougall_rohsenow = ht.turbulent_Dittus_Boelter(reynolds, vapour.Prandt) * vapour.k / 0.012
    droplets = 1 - 0.1 * ((liquid.rho / vapour.rho - 1) * 0.4) ** 0.4
    groeneveld = 0.00327 * reynolds**0.901 * wall.Prandt**1.32 * droplets**-1.5 * vapour.k / 0.012
    for choice, expected in ((choices.DOUGALL_ROHSENOW, dougall_rohsenow), (choices.GROENEVELD, groeneveld)):
        assert film_coefficient(choice, 1000.0, 0.6, 0.95, 800.0, vapour.T) == pytest.approx(expected, rel=3e-3)

    hot, film = IAPWS97(P=7, T=640), IAPWS97(P=7, T=720)
    reynolds = 1000 * 0.012 / film.mu * (0.6 + 0.4 * hot.rho / liquid.rho)
    expected = 0.008348 * reynolds**0.8774 * film.Prandt**0.6112 * film.k / 0.012
    assert film_coefficient(choices.SAHA, 1000.0, 0.6, 0.95, 800.0, 640.0) == pytest.approx(expected, rel=3e-3)


def test_the_film_coefficient_round_a_still_liquid_core_is_bromleys():
    liquid, vapour = IAPWS97(P=7, x=0), IAPWS97(P=7, x=1)
    film = IAPWS97(P=7, T=liquid.T + 200)
    buoyancy = 9.80665 * (liquid.rho - film.rho)
    wavelength = 2 * math.pi * math.sqrt(liquid.sigma / buoyancy)
    group = film.k**3 * film.rho * buoyancy * 1e3 * (vapour.h - liquid.h) / (film.mu * 400 * wavelength)
    found = film_coefficient(choices.SAHA, 1.0, 0.01, 0.2, liquid.T + 400, liquid.T)
    assert found == pytest.approx(0.62 * group**0.25, rel=3e-3)


def test_weismans_factor_meets_its_other_published_form():
    assert wet_wall.lattice_factor(1.2, square=True) == pytest.approx(1.826 * 1.2 - 1.043, abs=1e-3)


def test_convection_against_ht():
    expected = ht.turbulent_Dittus_Boelter(2000 * 0.01 / 1e-4, 0.9) * 0.57 / 0.01
    assert wet_wall.convection(2000.0, 0.01, 1e-4, 0.57, 0.9, 1.0, 4.364) == pytest.approx(expected)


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
    for quality in (0.3, -0.1):
        below, above = (dry_wall.minimum_film_temperature(saturated(p), quality) for p in (8.999e6, 9.001e6))
        assert below == pytest.approx(above, abs=0.1)
    # The subcooling term is 1000 / 13.8 K at 9 MPa, and half of that is left half way to the critical point.
    subcooled, boiling = (dry_wall.minimum_film_temperature(saturated(15.532e6), x) for x in (-0.1, 0.3))
    assert subcooled - boiling == pytest.approx(36.2, abs=0.1)


def test_two_phase_mixing_peaks_once_and_has_no_pole():
    w = saturated(7e6)
    for mass_flux in (500.0, 2000.0, 2e4):
        factors = np.array([mixing.two_phase_mixing(w, x, mass_flux, 0.012, 5.0) for x in np.linspace(-0.1, 1.1, 2000)])
        assert factors.min() == 1 and 4.8 < factors.max() <= 5


def test_uranium_dioxide_meets_its_published_conductivity():
    assert solids.SOLIDS["uo2"].properties(np.array([1000.0]))[0] == pytest.approx(3.467, abs=2e-3)
