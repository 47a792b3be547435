"""The liquid film: against its own equations solved another way, against measurements, and on awkward cases."""

import subprocess
import sys

import numpy as np
import pytest
from iapws import IAPWS97
from needs import FILM_MODELS, INPUTS
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

import pysub
from pysub.chf.conditions import Conditions
from pysub.chf.correlations.film import RATES
from pysub.chf.films import with_films
from pysub.chf.registry import get_model
from validation.flow_decay import decay

FLOWS = ("film_flow", "cold_film_flow", "droplet_flow", "vapour_flow")


def tube(**changes):
    case = pysub.Case.from_dict(
        {
            "tube": {"diameter": "12 mm", "heated_length": "3.66 m"},
            "inlet": {"mass_flux": "1500 kg/m2/s", "subcooling": "100 kJ/kg"},
            "outlet": {"pressure": "7 MPa"},
            "power": {"heat_flux": "700 kW/m2"},
        }
    )
    return case.replace({name.replace("__", "."): value for name, value in changes.items()})


def bundle(**changes):
    lattice = {"rods_per_side": 3, "pitch": "16.2 mm", "rod_diameter": "12.3 mm"}
    return pysub.Case.from_dict(
        {
            "bundle": {"square": lattice, "heated_length": "3.7 m", "mixing": 0.01} | changes,
            "inlet": {"mass_flux": "1200 kg/m2/s", "subcooling": "50 kJ/kg"},
            "outlet": {"pressure": "7 MPa"},
            "power": {"total": "900 kW"},
        }
    )


def manuals_film(pressure, mass_flux, diameter, flux, subcooling, length):
    """Return the film's share of the flow at the exit, by the equations as the manual prints them."""
    f, g = (IAPWS97(P=pressure / 1e6, x=x) for x in (0, 1))
    latent, k = 1e3 * (g.h - f.h), RATES
    capillary, evaporation = np.sqrt(f.sigma / (9.80665 * (f.rho - g.rho))), flux / latent

    def exchange(x, film):
        vapour, droplets, reynolds = x * mass_flux / g.rho, mass_flux * (1 - x) - film, film * diameter / f.mu
        c = droplets / (droplets / f.rho + vapour)
        turbulence = k.turbulent_deposition * (mass_flux**2 * diameter / (f.rho * f.sigma)) ** k.turbulent_exponent
        deposition = k.deposition * np.sqrt(c * f.sigma / capillary) * (f.rho / g.rho) ** k.density_exponent
        deposition += turbulence * droplets
        smooth = film / f.rho / vapour / 4 * np.sqrt(max(16 / reynolds, 0.005) * f.rho / g.rho)
        depth = brentq(lambda t: t - smooth / np.sqrt(0.005 * (1 + 300 * t)), 0, 1)
        dense = 1 + k.dense_gain / (1 + (f.rho / (k.dense_ratio * g.rho)) ** k.dense_exponent)
        shear = 0.005 * (1 + 300 * depth) * g.rho * vapour**2 * depth * diameter / f.sigma
        return deposition - k.entrainment * dense * f.rho * shear * f.rho / g.rho * (1 - 320 / reynolds)

    wallis = 0.6 + 0.4 * np.sqrt(9.80665 * diameter * f.rho * (f.rho - g.rho)) / mass_flux
    onset, slope = 0.85 * wallis / (0.6 + np.sqrt(f.rho / g.rho)), 4 * evaporation / (mass_flux * diameter)
    start = brentq(lambda film: exchange(onset, film), 10, 0.999 * mass_flux * (1 - onset))
    boiling = evaporation * (evaporation**2 * capillary / (f.sigma * f.rho * k.boiling_weber)) ** k.boiling_exponent
    solution = solve_ivp(
        lambda x, film: 4 / diameter * (exchange(x, film[0]) - boiling - evaporation) / slope,
        (onset, slope * length - subcooling / latent),
        [start],
        rtol=1e-6,
    )
    return solution.y[0, -1] / mass_flux


@pytest.mark.parametrize("seed", range(4))
def test_the_march_solves_the_manuals_equations(seed):
    rng = np.random.default_rng(seed)
    pressure, mass_flux, diameter = rng.uniform([3e6, 700, 0.008], [9e6, 1500, 0.015])
    flux, length = 650e3 * mass_flux * diameter / 12, 3.0
    channel = Conditions(
        pressure=pressure,
        mass_flux=mass_flux,
        diameter=diameter,
        inlet_subcooling=1e5,
        heat_flux=flux,
        heated_length=np.linspace(0, length, 61)[None, None, 1:],
        node_length=length / 60,
        flow_area=1.0,
        perimeter=4 / diameter,
    )
    channel = with_films(RATES, channel.replace(quality=channel.quality_at(flux)), np.zeros(1, int))
    found = (channel["film_share"] * (1 - channel["quality"]))[0, 0, -1]
    assert found == pytest.approx(manuals_film(pressure, mass_flux, diameter, flux, 1e5, length), rel=5e-3)


def test_film_flows_match_adamssons_and_wurtzs():
    scores = pysub.validate("film", models=["film"]).summary["models"]["film"]
    assert (scores["adamsson"]["points"], scores["wurtz"]["points"]) == (153, 21)
    assert scores["adamsson"]["mean"] < 1.5 and scores["wurtz"]["mean"] < 15
    assert pysub.load_dataset("film").groupby("source")["film_flow"].count().to_dict() == {"Adamsson": 153, "Würtz": 21}


@pytest.mark.parametrize("model", FILM_MODELS)
@pytest.mark.parametrize("name", ["film_dryout", "bwr_bundle"])
def test_the_three_fields_add_up_to_each_channels_flow(name, model):
    case = pysub.load_case(INPUTS / f"{name}.yaml")
    fields = pysub.run(case, model).fields
    total = fields["cold_film_flow"] + fields["droplet_flow"] + fields["vapour_flow"]
    channels = fields.get("surface_channels", np.ones(1, int)) - 1
    np.add.at(total.swapaxes(0, 1), channels, fields["film_flow"].swapaxes(0, 1))
    assert all(fields[name].min() >= 0 for name in FLOWS)
    if name == "film_dryout":
        np.testing.assert_allclose(total, fields["mass_flux"] * np.pi / 4 * 0.012**2, rtol=1e-9)
    else:
        np.testing.assert_allclose(total[0].sum(axis=0), fields["inlet_flow"][0], rtol=1e-8)


@pytest.mark.parametrize("model", FILM_MODELS)
def test_the_wall_is_dry_where_the_film_has_ruptured(model):
    result = pysub.run(tube(power__heat_flux="1200 kW/m2"), model)
    assert 0 < result.dry.sum() < 30
    evaporated = get_model(model).film_rates.rupture_length * np.pi * 0.012**2 * 1200e3 / 1505e3
    np.testing.assert_array_equal(result.film_flow < evaporated, result.dnbr < 1)
    assert result.film_flow[-1] == 0


def test_a_cold_wall_keeps_its_liquid_while_the_rod_dries():
    annulus = tube(tube__diameter="22 mm", tube__rod_diameter="12 mm", inlet__mass_flux="800 kg/m2/s")
    critical = pysub.critical_power(annulus, "film").summary["critical_power"]
    result = pysub.run(annulus.replace({"power.total": f"{1.001 * critical} W"}), "film")
    assert result.dry[-1] and result.film_flow[-1] < 0.03 * result.inlet_flow < 0.3 * result.cold_film_flow[-1]
    assert not pysub.run(tube(), "film").cold_film_flow.any()


def test_a_hot_rod_has_the_thinnest_film_and_grids_feed_it():
    powers = {"radial_power": {"factors": [1, 1, 1, 1, 1.2, 1, 1, 1, 1]}}
    bare = pysub.run(bundle(**powers), "film")
    grids = pysub.run(bundle(**powers, spacers=[{"coefficient": 0.8, "heights": ["2.5 m", "3 m", "3.5 m"]}]), "film")
    in_one_channel = bare.fields["surface_channels"] == 6
    films, rods = bare.film_flow[in_one_channel, -1], bare.fields["surface_rods"][in_one_channel]
    assert rods[films.argmin()] == 5 and films.min() < 0.9 * films.max()
    assert grids.summary["min_dnbr"] > 1.02 * bare.summary["min_dnbr"]


def test_there_is_no_result_where_the_crisis_comes_before_annular_flow():
    result = pysub.run(pysub.load_case(INPUTS / "pwr_hot_channel.yaml"), "film")
    assert result.summary["min_dnbr"] is None and "before annular flow" in result.problem
    assert np.isnan(
        pysub.predict_chf("film", diameter=0.01, heated_length=0.5, pressure=15e6, mass_flux=4e3, inlet_subcooling=5e5)
    )


def test_a_transient_starts_and_ends_at_the_steady_films():
    start, end = (pysub.run(tube(inlet__mass_flux=f"{flux} kg/m2/s"), "film") for flux in (1500, 1100))
    result = pysub.run(
        tube(inlet__mass_flux=[["0 s", "1500 kg/m2/s"], ["1 s", "1100 kg/m2/s"]], time__end="15 s"), "film"
    )
    np.testing.assert_allclose(result.fields["film_flow"][0, 0], start.film_flow, rtol=1e-4)
    np.testing.assert_allclose(result.film_flow, end.film_flow, rtol=2e-3)


def test_the_films_own_store_delays_dryout_after_a_step_in_power():
    """With a wall that stores no heat, the film must last at least as long as it takes to evaporate."""
    changes = {"power.heat_flux": [["0 s", "400 kW/m2"], ["0.001 s", "1300 kW/m2"]], "tube.wall.thickness": "0.01 mm"}
    times = [
        pysub.run(tube().replace(changes | {"time": {"end": "1 s", "step": f"{step} s"}}), "film").summary[
            "crisis_time"
        ]
        for step in (0.004, 0.002)
    ]
    assert 0.1 < times[1] < 1 and times[0] == pytest.approx(times[1], rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_the_film_and_the_default_model_delay_the_crisis_of_a_flow_decay_alike(seed):
    found = decay(seed)
    assert found.times["film"] > found.steady_time + 0.15
    assert found.times["film"] == pytest.approx(found.times["ml"], abs=0.2)


def test_a_snapshot_holds_the_films():
    simulation = pysub.Simulation(tube(), model="film")
    simulation.advance(0.5, mass_flow=0.12)
    saved, films = simulation.snapshot(), []
    for _ in range(2):
        simulation.restore(saved)
        simulation.advance(0.5, mass_flow=0.1)
        films.append(simulation.result().fields["film_flow"])
    np.testing.assert_array_equal(*films)


def test_the_flows_are_saved_and_drawn(tmp_path):
    result = pysub.run(tube(), "film")
    result.save(tmp_path / "film.h5")
    again = pysub.load_result(tmp_path / "film.h5")
    assert all(np.array_equal(again.fields[name], result.fields[name]) for name in FLOWS)
    (panel,) = [axes for axes in again.plot().axes if axes.get_title().startswith("The three flows")]
    assert [layer.get_label() for layer in panel.collections] == ["film", "droplets", "vapour"]


def test_other_models_neither_load_the_film_nor_report_it():
    script = (
        f"import sys, pysub; result = pysub.run(pysub.load_case({str(INPUTS / 'film_dryout.yaml')!r}), 'bowring');"
        "print('film_flow' in result.fields, 'pysub.film' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False False\n"


@pytest.mark.parametrize("model", FILM_MODELS)
def test_a_film_is_out_of_range_under_shaped_power_alone(model):
    tilted = tube(power__shape=[["0 %", 1.02], ["100 %", 0.98]])
    for case in (tube(), tilted, tube(tube__unheated_inlet="0.5 m"), pysub.load_case(INPUTS / "film_dryout.yaml")):
        assert pysub.run(case, model).summary["in_range"]
    shaped = pysub.run(tube(power__shape={"cosine": 1.4}), model)
    assert shaped.summary["in_range"] is False and "shaped power" in shaped.summary["warnings"][0]
    assert not shaped.fields["in_range"][0, np.nanargmin(shaped.dnbr)]


@pytest.mark.parametrize("model", FILM_MODELS)
def test_a_tiny_change_of_flow_hardly_moves_the_dryout(model):
    rng = np.random.default_rng(0)
    spans = {"diameter": (6e-3, 14e-3), "heated_length": (1, 5), "pressure": (3e6, 17e6), "mass_flux": (1000, 6000)}
    tubes = {name: rng.uniform(*span, 400) for name, span in spans.items()} | {"inlet_subcooling": 1e5}
    first, second = (
        pysub.predict_chf(model, **tubes | {"mass_flux": tubes["mass_flux"] * scale}) for scale in (1, 1 + 1e-7)
    )
    assert np.isfinite(first).sum() > 200
    np.testing.assert_allclose(first, second, rtol=3e-3)
