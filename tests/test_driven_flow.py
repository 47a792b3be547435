"""Flow that follows pressure: drops, loops, parallel channels, downflow and plates."""

import math

import numpy as np
import pytest
from fluids import Churchill_1977
from iapws import IAPWS97
from needs import INPUTS
from scipy.optimize import brentq

import pysub
from pysub.closures.friction import rectangle_friction
from pysub.results.wording import headline, tone
from validation.accidents import imbalance
from validation.driven_cases import EVENTS, random_driven
from validation.stability import PLATES, over_whittle_and_forgan

G = 9.80665
TUBE = {
    "tube": {"diameter": "12 mm", "heated_length": "3 m"},
    "inlet": {"mass_flux": "1200 kg/m2/s", "subcooling": "80 kJ/kg", "loss": 20},
    "outlet": {"pressure": "7 MPa", "loss": 3},
    "power": {"heat_flux": "400 kW/m2"},
}
PLATE = {
    "tube": {"gap": "2.23 mm", "width": "66.5 mm", "heated_width": "63 mm", "heated_length": "0.6 m"},
    "inlet": {"mass_flux": "3000 kg/m2/s", "temperature": "38 degC"},
    "outlet": {"pressure": "1.7 bar"},
    "power": {"heat_flux": "1000 kW/m2"},
}
AREA = math.pi / 4 * 0.012**2


def case_of(data, changes=None):
    return pysub.Case.from_dict(data).replace(changes or {})


def summary_of(data, changes=None, model="bowring"):
    return pysub.run(case_of(data, changes), model).summary


def drops_of(result):
    return result.fields["inlet_pressure"] - result.outlet_pressure[:, None]


@pytest.mark.parametrize("direction", ["up", "down"])
@pytest.mark.parametrize("flux", [600, 1200, 4000])
def test_the_drop_that_a_flow_needs_drives_that_flow(direction, flux):
    given = {"tube.direction": direction, "inlet.mass_flux": f"{flux} kg/m2/s"}
    imposed = summary_of(TUBE, given)
    driven = summary_of(TUBE, {"tube.direction": direction, "inlet.pressure_drop": f"{imposed['pressure_drop']} Pa"})
    assert driven["inlet_mass_flux"] == pytest.approx(flux, rel=2e-5)
    assert driven["min_dnbr"] == pytest.approx(imposed["min_dnbr"], rel=2e-5)


def test_the_parts_of_a_liquid_drop_against_fluids():
    water = IAPWS97(P=7, T=400)
    summary = summary_of(TUBE, {"power.heat_flux": "0 W/m2", "inlet.temperature": "400 K", "tube.direction": "down"})
    head = 1200**2 / (2 * water.rho)
    expected = {"friction": Churchill_1977(1200 * 0.012 / water.mu, 0) * 3 / 0.012 * head, "losses": 23 * head}
    expected |= {"gravity": -water.rho * G * 3, "inertia": 0, "acceleration": 0}
    assert summary["pressure_drop_parts"] == pytest.approx(expected, rel=3e-3, abs=1)
    assert sum(summary["pressure_drop_parts"].values()) == pytest.approx(summary["pressure_drop"])


@pytest.mark.parametrize(("watts", "riser", "bore"), [(500, 0, 0), (3000, 2, 0.012), (6000, 5, 0.03)])
def test_single_phase_natural_circulation_against_its_closed_form(watts, riser, bore):
    """Buoyancy balances friction and losses, integrated here with iapws along the exact enthalpy."""
    cold, length = IAPWS97(P=7, T=350), 3.0

    def unbalanced(flow):
        def gradient(water, diameter):
            flux = flow / (math.pi / 4 * diameter**2)
            friction = Churchill_1977(flux * diameter / water.mu, 0) * flux**2 / (2 * water.rho * diameter)
            return friction - (cold.rho - water.rho) * G

        places, weights = np.polynomial.legendre.leggauss(6)
        core = [gradient(IAPWS97(P=7, h=cold.h + (x + 1) / 2 * watts / flow / 1e3), 0.012) for x in places]
        hot, flux = IAPWS97(P=7, h=cold.h + watts / flow / 1e3), flow / AREA
        total = length / 2 * weights @ core + 20 * flux**2 / (2 * cold.rho) + flux**2 * (1 / hot.rho - 1 / cold.rho)
        narrowness = (0.012 / bore) ** 2 if riser else 1.0
        exit_heads = (1 - narrowness) ** 2 + narrowness**2 - 1 + 3 * narrowness**2
        return total + exit_heads * flux**2 / (2 * hot.rho) + (riser * gradient(hot, bore) if riser else 0)

    changes = {"inlet.loop": {"downcomer": f"{length + riser} m"}, "inlet.temperature": "350 K"}
    changes |= {"power.total": f"{watts} W"} | (
        {"tube.riser": {"length": f"{riser} m", "diameter": f"{bore} m"}} if riser else {}
    )
    expected = brentq(unbalanced, watts / 8e5, 0.1, rtol=1e-5)
    assert summary_of(TUBE, changes)["inlet_mass_flux"] * AREA == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("speed", [1.0, 0.6])
def test_a_pump_works_on_its_curve_by_the_affinity_laws(speed):
    curve = [[f"{flow} kg/s", f"{200e3 - 2e6 * flow**2} Pa"] for flow in (0.05, 0.1, 0.3)]
    summary = summary_of(TUBE, {"inlet.loop": {"pump": curve, "pump_speed": speed, "loss": 4, "flow_area": "2 cm2"}})
    flow = summary["inlet_mass_flux"] * AREA
    lost = 4 * (flow / 2e-4) ** 2 / (2 * IAPWS97(P=7, h=IAPWS97(P=7, x=0).h - 80).rho)
    assert summary["pressure_drop"] == pytest.approx(200e3 * speed**2 - 2e6 * flow**2 - lost, rel=1e-4)


def test_a_column_of_liquid_coasts_down_as_its_inertia_says():
    """With only a loss K, L dG/dt = -K G^2 / (2 rho), so 1 / G grows linearly."""
    water, loop = IAPWS97(P=7, T=400), {"downcomer": "0.1 m", "length": "7 m", "flow_area": f"{AREA} m2"}
    loop |= {"pump": [["0 kg/s", "100 kPa"], ["1e4 kg/s", "99 kPa"]], "pump_speed": [["0 s", 1], ["1e-5 s", 0]]}
    changes = {"inlet.loop": loop, "inlet.temperature": "400 K", "inlet.loss": 200, "outlet.loss": 0}
    changes |= {"tube.heated_length": "0.1 m", "power.heat_flux": "0 W/m2", "time.end": "0.3 s"}
    flux = pysub.run(case_of(TUBE, changes), "bowring").inlet_flow / AREA
    assert 1 / flux[-1] - 1 / flux[0] == pytest.approx(200.2 / (2 * water.rho * 7.1) * 0.3, rel=0.01)


def test_a_held_drop_keeps_its_flow_until_something_changes():
    case = case_of(TUBE, {"inlet.hold": "pressure drop", "time.end": "12 s"})
    result = pysub.run(case.replace({"power.heat_flux": [["2 s", "400 kW/m2"], ["3 s", "110 %"]]}), "bowring")
    assert result.inlet_flow[result.time <= 2] == pytest.approx(1200 * AREA, rel=1e-5)
    assert drops_of(result) == pytest.approx(drops_of(result)[0, 0], rel=1e-3)
    settled = summary_of(TUBE, {"inlet.pressure_drop": f"{drops_of(result)[0, 0]} Pa", "power.heat_flux": "440 kW/m2"})
    assert result.summary["inlet_mass_flux"] == pytest.approx(settled["inlet_mass_flux"], rel=1e-3)
    assert settled["inlet_mass_flux"] < 0.98 * 1200


def test_a_simulation_changes_between_flow_and_drop_and_writes_an_input_that_loads():
    simulation = pysub.Simulation(case_of(TUBE), "bowring")
    drop = simulation.result().summary["pressure_drop"]
    simulation.advance(1.0, pressure_drop=0.8 * drop)
    saved = simulation.snapshot()
    simulation.advance(10.0)
    first = simulation.result()
    simulation.restore(saved)
    simulation.advance(10.0)
    np.testing.assert_array_equal(simulation.result().inlet_flow, first.inlet_flow)
    again = pysub.run(pysub.Case.from_document(pysub.case.document.Document.parse(first.input_text)), "bowring")
    assert again.inlet_flow[-1] == pytest.approx(first.inlet_flow[-1], rel=1e-4)
    simulation.advance(1.0, mass_flow=1200 * AREA)
    result = simulation.result()
    ramp = np.interp(result.time, [11, 12], [first.inlet_flow[-1], 1200 * AREA])
    assert result.inlet_flow[result.time > 11] == pytest.approx(ramp[result.time > 11])
    simulation.settle(pressure_drop=0.8 * drop)
    assert simulation.result().inlet_flow[0] == pytest.approx(first.inlet_flow[-1], rel=1e-3)
    with pytest.raises(pysub.InputError, match="not both"):
        simulation.settle(pressure_drop=drop, mass_flow=0.1)


@pytest.mark.parametrize(
    "changes", [{}, {"inlet.loss": 0}, {"inlet.mass_flux": [["0 s", "1400 kg/m2/s"], ["2 s", "50 %"]]}]
)
def test_channels_that_no_gap_joins_share_their_plena(changes):
    result = pysub.run(pysub.load_case(INPUTS / "orificed_channels.yaml", changes), "bowring")
    drops = drops_of(result)
    assert (np.ptp(drops, axis=1) < 1e-3 * drops.mean(axis=1)).all()
    assert result.mass_flux[:, -1].mean() == pytest.approx(result.summary["inlet_mass_flux"], rel=1e-3)
    assert result.mass_flux[0, 0] < result.mass_flux[1, 0]


def test_each_parallel_channel_is_the_tube_that_has_its_drop():
    bundle = pysub.run(pysub.load_case(INPUTS / "orificed_channels.yaml", {"bundle.spacers": []}), "bowring")
    tube = {"flow_area": "85 mm2", "wetted_perimeter": "32.24 mm", "heated_length": "3.71 m"}
    inlet = {"pressure_drop": f"{bundle.summary['pressure_drop']} Pa", "subcooling": "50 kJ/kg", "loss": 180}
    power = {"linear_rate": "5.5 kW/m", "shape": {"cosine": 1.4}}
    alone = summary_of({"tube": tube, "inlet": inlet, "outlet": {"pressure": "7.1 MPa", "loss": 1}, "power": power})
    assert bundle.mass_flux[2, 0] == pytest.approx(alone["inlet_mass_flux"], rel=1e-3)


def test_a_stated_split_is_kept():
    case = pysub.load_case(INPUTS / "orificed_channels.yaml", {"inlet.loss": 0, "bundle.inlet_flow": [1, 1, 1]})
    assert pysub.run(case, "bowring").mass_flux[:, 0] == pytest.approx(1400)


@pytest.mark.parametrize("losses", [[5, 25, 45], [1, 10, 1]])
def test_orifices_divide_the_flow_of_joined_channels(losses):
    bundle = {"square": {"rods_per_side": 2, "pitch": "13 mm", "rod_diameter": "10 mm"}, "heated_length": "3 m"}
    data = {key: value for key, value in TUBE.items() if key != "tube"} | {"bundle": bundle}
    drops = drops_of(pysub.run(case_of(data, {"inlet.loss": [losses] * 3}), "bowring"))
    assert np.ptp(drops) < 1e-3 * drops.mean()
    with pytest.raises(pysub.InputError, match="at least 1"):
        pysub.run(case_of(data, {"inlet.loss": [[0, *losses[1:]]] * 3}))


@pytest.mark.parametrize("seed", [*range(2 * len(EVENTS)), 70, 443, 828])  # the last three collapse their steam
def test_random_driven_transients_conserve_mass_and_energy(seed):
    assert imbalance(random_driven(seed))[0].max() < 1e-9


def test_a_pool_reactor_reverses_into_the_natural_circulation_of_an_upright_channel():
    changes = {"power.heat_flux": [["0 s", "450 kW/m2"], ["1 s", "4 %"]], "time.end": "120 s", "inlet.loss": 1}
    case = pysub.load_case(INPUTS / "plate_pump_stop.yaml", changes)
    turned = pysub.run(case)
    steady = {"tube.direction": "up", "inlet.loop.pump_speed": [["0 s", 0]], "power.heat_flux": [["0 s", "18 kW/m2"]]}
    upright = pysub.run(case.replace(steady | {"time": {}}))
    assert turned.summary["inlet_mass_flux"] == pytest.approx(-upright.summary["inlet_mass_flux"], rel=0.02)
    assert np.nanmin(turned.dnbr) == pytest.approx(upright.summary["min_dnbr"], rel=0.02)
    assert np.nanargmin(turned.dnbr) == pytest.approx(len(upright.z) - 1 - np.nanargmin(upright.dnbr), abs=1)


def test_an_upflow_model_is_out_of_range_only_in_slow_downflow():
    slow, fast = (
        summary_of(TUBE, {"tube.direction": "down", "inlet.mass_flux": f"{flux} kg/m2/s"}) for flux in (600, 2500)
    )
    assert fast["in_range"] and not slow["in_range"] and "slow downflow" in slow["warnings"][0]
    assert summary_of(TUBE, {"inlet.mass_flux": "600 kg/m2/s"})["in_range"]


@pytest.mark.parametrize("aspect", [0.01, 0.1, 0.5, 1.0])
def test_laminar_friction_in_a_rectangle_against_the_exact_series(aspect):
    series = sum(math.tanh(n * math.pi / (2 * aspect)) / n**5 for n in range(1, 99, 2))
    assert 64 * rectangle_friction(aspect) == pytest.approx(
        96 / ((1 + aspect) ** 2 * (1 - 192 * aspect / math.pi**5 * series)), rel=1e-3
    )


def test_a_plate_channel_has_its_own_friction_fuel_and_model():
    result, water = pysub.run(case_of(PLATE)), IAPWS97(P=0.17, T=311.15)
    assert result.summary["model"] == "sudo-kaminaga" and "unvalidated" in result.summary["warnings"][0]
    across = 1e6 * (0.38e-3 / 167 + 0.255e-3 / (2 * 50))
    assert result.inner_temperature - result.wall_temperature == pytest.approx(across, rel=1e-3)
    slow = summary_of(PLATE, {"inlet.mass_flux": "100 kg/m2/s", "power.heat_flux": "0 W/m2"})
    diameter = 2 * 2.23e-3 * 66.5e-3 / 68.73e-3
    poiseuille = 32 * rectangle_friction(2.23 / 66.5) * water.mu * 100 * 0.6 / (water.rho * diameter**2)
    assert slow["pressure_drop_parts"]["friction"] == pytest.approx(poiseuille, rel=5e-3)


@pytest.mark.parametrize(
    ("flux", "direction", "regime"), [(8000, "down", 4), (600, "down", 2), (600, "up", 1), (5, "down", 3)]
)
def test_sudo_kaminaga_in_each_of_its_regimes(flux, direction, regime):
    liquid, vapour = IAPWS97(P=0.17, x=0), IAPWS97(P=0.17, x=1)
    latent, buoyancy = 1e3 * (vapour.h - liquid.h), G * (liquid.rho - vapour.rho)
    wavelength = math.sqrt(liquid.sigma / buoyancy)
    scale, ratio = math.sqrt(wavelength * vapour.rho * buoyancy), 2.23 * 66.5 / (126 * 600)
    changes = {"inlet.mass_flux": f"{flux} kg/m2/s", "tube.direction": direction, "power.heat_flux": "2 kW/m2"}
    found = 2e3 * summary_of(PLATE, changes, None)["min_dnbr"] / (latent * scale)
    star, inlet = flux / scale, (liquid.h - IAPWS97(P=0.17, T=311.15).h) * 1e3 / latent
    expected = {
        1: 0.005 * star**0.611,
        2: ratio * star * inlet,
        3: 0.7 * ratio * math.sqrt(66.5e-3 / wavelength) * (1 + inlet) / (1 + (vapour.rho / liquid.rho) ** 0.25) ** 2,
        4: 0.005 * star**0.611 * (1 + 5000 * (inlet - found / (ratio * star)) / star),
    }
    assert found == pytest.approx(expected[regime], rel=5e-3)


@pytest.mark.parametrize("data", [PLATE, TUBE])
def test_at_the_onset_of_boiling_the_wall_has_bergles_and_rohsenows_superheat(data):
    ratio = summary_of(data, {"outlet.loss": 0})["onset_of_boiling_ratio"]
    result = pysub.run(case_of(data, {"power.peaking": ratio, "outlet.loss": 0}), "bowring")
    assert result.summary["onset_of_boiling_ratio"] == pytest.approx(1, abs=2e-3)
    bar, flux = result.pressure[-1] / 1e5, result.heat_flux[-1]
    superheat = (flux / (1082 * bar**1.156)) ** (bar**0.0234 / 2.16) / 1.8
    assert result.wall_temperature[-1] == pytest.approx(IAPWS97(P=bar / 10, x=0).T + superheat, abs=0.3)


@pytest.mark.parametrize(("gap", "length"), PLATES)
@pytest.mark.parametrize(("bar", "celsius", "flux"), [(1.17, 35, 4000), (1.17, 55, 900), (1.72, 65, 8000)])
def test_flow_excursion_against_whittle_and_forgan(gap, length, bar, celsius, flux):
    assert over_whittle_and_forgan(gap, length, bar, celsius, flux) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("flux", [300, 500, 700])
def test_the_excursion_is_where_the_slope_turns_although_it_leaps_there(flux):
    short = {"tube.heated_length": "0.3 m", "power.heat_flux": f"{0.3 * flux} kW/m2"}
    ratio = summary_of(PLATE, short | {"inlet.mass_flux": f"{flux} kg/m2/s"})["flow_excursion_ratio"]

    def drop(power, flow):
        changes = {"power.peaking": power * ratio, "inlet.mass_flux": f"{flow * flux} kg/m2/s"}
        return summary_of(PLATE, short | changes)["pressure_drop"]

    assert drop(0.997, 0.985) < drop(0.997, 1.015) and drop(1.003, 0.985) > drop(1.003, 1.015)


@pytest.mark.parametrize("direction", ["up", "down"])
@pytest.mark.parametrize("levels", [(1, 1, 1, 1, 1), (1, 9, 1, 2, 0), (1, 2, 1, 3, 1)])
def test_the_onset_of_boiling_does_not_depend_on_the_power_that_it_is_sought_from(direction, levels):
    shape = {"tube.direction": direction, "power.shape": [[f"{25 * k} %", level] for k, level in enumerate(levels)]}
    onsets = [
        peaking * summary_of(PLATE, shape | {"power.peaking": peaking})["onset_of_boiling_ratio"]
        for peaking in (0.1, 1, 2)
    ]
    assert onsets == pytest.approx([onsets[0]] * 3, rel=3e-4)


def test_the_verdict_leads_with_flow_excursion_where_the_demand_falls():
    unstable = summary_of(PLATE, {"inlet.mass_flux": "1500 kg/m2/s"}, "ml")
    assert unstable["min_dnbr"] > 1 and headline(unstable).startswith("Flow excursion") and tone(unstable) == "bad"
    at_limit = {"power.peaking": unstable["flow_excursion_ratio"]}
    drops = [
        summary_of(PLATE, at_limit | {"inlet.mass_flux": f"{flux} kg/m2/s"})["pressure_drop"]
        for flux in (1430, 1500, 1570)
    ]
    assert drops[1] < min(drops[0], drops[2])
    assert headline(summary_of(PLATE)).startswith("Minimum") and summary_of(TUBE)["flow_excursion_ratio"] is None


def test_of_several_steady_states_the_highest_is_reported_and_the_others_named():
    drop = summary_of(PLATE)["pressure_drop"]
    driven = summary_of(PLATE, {"inlet.pressure_drop": f"{drop} Pa"})
    assert driven["inlet_mass_flux"] == pytest.approx(3000, rel=1e-5)
    (warning,) = (each for each in driven["warnings"] if "several steady states" in each)
    other = float(warning.split("near ")[1].split()[0])
    either_side = [
        summary_of(PLATE, {"inlet.mass_flux": f"{other * k} kg/m2/s"})["pressure_drop"] for k in (0.93, 1.07)
    ]
    assert either_side[0] > drop > either_side[1]


def test_a_hot_channel_past_flow_excursion_loses_its_flow_to_the_others():
    rods = [{"diameter": "40 mm", "channels": [[channel, 1]]} for channel in (1, 2, 3)]
    bundle = {"channels": [{"area": "148 mm2", "wetted_perimeter": "137 mm"}] * 3, "rods": rods}
    bundle |= {"radial_power": {"relative": [1.3, 1, 0.7]}, "heated_length": "0.6 m"}
    data = {key: value for key, value in PLATE.items() if key != "tube"} | {"bundle": bundle}
    result = pysub.run(case_of(data, {"inlet.mass_flux": "2100 kg/m2/s"}), "bowring")
    assert result.mass_flux[0, 0] < 100 and result.summary["min_dnbr"] < 1
    assert result.summary["warnings"][-1].startswith("in channel 1, flow excursion has taken place")


@pytest.mark.parametrize("direction", ["up", "down"])
def test_at_a_fixed_drop_the_critical_power_is_that_at_which_the_flow_collapses(direction):
    case = case_of(PLATE, {"inlet.pressure_drop": "20 kPa", "tube.direction": direction})
    summary = pysub.critical_power(case).summary
    assert summary["min_dnbr"] > 1.1 and any("flow excursion sets" in each for each in summary["warnings"])
    assert summary["flow_excursion_ratio"] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"inlet.pressure_drop": "1 barg"}, "pressure_drop"),
        ({"inlet.loop": {}}, "a pump, a downcomer"),
        ({"inlet.loop": {"downcomer": "3 m", "loss": 2}}, "flow_area"),
        ({"inlet.loop": {"pump": [["0 kg/s", "1 kPa"], ["1 kg/s", "5 kPa"]]}}, "must fall"),
        ({"inlet.pressure_drop": "50 kPa", "inlet.hold": "pressure-drop"}, "give mass_flux"),
        ({"inlet.loss": [1, 2]}, "2 values for 1 channel"),
        ({"tube.direction": "down", "tube.riser": {"length": "1 m", "diameter": "2 cm"}}, "upward"),
        ({"tube.width": "60 mm"}, "needs gap"),
        ({"tube.gap": "2 mm"}, "needs width"),
        ({"tube.gap": "60 mm", "tube.width": "2 mm"}, "cannot exceed"),
    ],
)
def test_bad_input_is_named(changes, words):
    with pytest.raises(pysub.InputError, match=words):
        summary_of(TUBE, changes)


def test_a_drop_that_cannot_lift_the_water_has_no_result():
    with pytest.raises(pysub.NoResultError, match="no forward flow"):
        summary_of(TUBE, {"inlet.pressure_drop": "10 kPa", "power.heat_flux": "0 W/m2"})
