import math

import numpy as np
import pytest
from iapws import IAPWS97
from needs import INPUTS, NRC
from scipy.optimize import brentq

import pysub
from pysub.datasets.bennett import load_bennett
from pysub.datasets.nrc import load_nrc
from pysub.suites.replay import tube_cases
from validation.accidents import accident, after_first_steps, imbalance

DECAY_TIME, END = 2.0, 2.0


def flow_decay(**changes):
    """Saturated water enters a wide tube with a negligible wall, and its flow decays exponentially."""
    history = [[f"{t} s", f"{1000 * math.exp(-t / DECAY_TIME)} kg/m2/s"] for t in np.linspace(0, END, 41)]
    case = {
        "tube": {"diameter": "40 mm", "heated_length": "1 m", "wall": {"thickness": "0.01 mm"}},
        "inlet": {"mass_flux": history, "quality": 0},
        "outlet": {"pressure": "7 MPa"},
        "power": {"heat_flux": "800 kW/m2"},
        "closures": {"void": "homogeneous", "subcooled_void": "none"},
        "time": {"end": f"{END} s"},
    }
    return pysub.Case.from_dict(case).replace(changes)


def exact_exit_quality(time):
    """By characteristics: a particle's volume grows as exp(rate t) while it moves at u_in + rate z."""
    f, g = IAPWS97(P=7, x=0), IAPWS97(P=7, x=1)
    rate, speed = 4 * 800e3 * (g.v - f.v) / (0.04 * 1e3 * (g.h - f.h)), 1000 * f.v

    def height(entry):
        before, after = min(entry, 0), max(entry, 0)
        steady = speed * math.exp(rate * time) * math.expm1(-rate * before) / rate
        fading = rate + 1 / DECAY_TIME
        return steady + speed * math.exp(rate * time) * (math.exp(-fading * after) - math.exp(-fading * time)) / fading

    return f.v / (g.v - f.v) * math.expm1(rate * (time - brentq(lambda entry: height(entry) - 1, -10, time)))


def test_a_flow_decay_matches_its_analytic_solution():
    result = pysub.run(flow_decay(), "bowring")
    exact = [exact_exit_quality(time) for time in result.time]
    np.testing.assert_allclose(result.fields["quality"][:, 0, -1], exact, rtol=5e-3)
    assert exact[-1] < 0.85 * exact[0] * math.exp(END / DECAY_TIME)  # far from a heat balance


def observed_order(cases):
    coarse, medium, fine = (pysub.run(case, "bowring").summary["exit_quality"] for case in cases)
    return math.log2((coarse - medium) / (medium - fine))


def test_first_order_in_space():
    assert observed_order(flow_decay(nodes=nodes, **{"time.step": "5 ms"}) for nodes in (40, 80, 160)) == pytest.approx(
        1, abs=0.1
    )


def test_second_order_in_time():
    ramp = {"inlet.mass_flux": [["0 s", "1000 kg/m2/s"], ["2 s", "40 %"]]}
    assert observed_order(
        flow_decay(**ramp, **{"time.step": f"{step} s"}) for step in (0.1, 0.05, 0.025)
    ) == pytest.approx(2, abs=0.25)


def test_the_default_tolerance_is_near_the_converged_answer():
    case = pysub.load_case(INPUTS / "power_pulse.yaml", {"time.end": "7 s"})
    usual, tight = (
        pysub.run(case.replace({"time.tolerance": tolerance}), "bowring").summary for tolerance in (1e-3, 1e-5)
    )
    assert usual["crisis_time"] == pytest.approx(tight["crisis_time"], abs=0.01)
    assert usual["min_dnbr"] == pytest.approx(tight["min_dnbr"], rel=1e-2)
    assert usual["peak_wall_temperature"] == pytest.approx(tight["peak_wall_temperature"], abs=5)


@pytest.mark.parametrize("kind", ["trip", "pressure", "stop"])
@pytest.mark.parametrize("load", [load_bennett, pytest.param(load_nrc, marks=NRC)])
def test_violent_transients_finish_and_conserve(kind, load):
    rows = load()
    for case in tube_cases(rows[np.random.default_rng(2).choice(len(rows), 15)]):
        errors, summary = imbalance(accident(case, kind))
        assert errors.max() < 1e-9 and summary["end_time"] == 3


def test_tiny_and_huge_first_steps_reach_the_same_steady_state(bennett):
    finals = []
    for step, steps in ((1e-6, 1000), (1.0, 5)):
        finals.append(after_first_steps(bennett, step, steps, 100.0).history.present.cells["enthalpy"][0, 0])
    np.testing.assert_allclose(finals, [pysub.run(bennett, "bowring").enthalpy] * 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("bennett_001", {"time": {"start": "cold", "end": "20.03 s", "step": "0.1 s"}}),
        ("bennett_001", {"time": {"start": "cold", "end": "900 s", "step": "0.07 s"}}),  # whose history is thinned
        ("bennett_001", {"power.heat_flux": [["0 s", "1 kW/m2"], ["0.33 s", "2 kW/m2"]], "time.step": "0.2 s"}),
        ("bennett_001", {"outlet.pressure": [["0 s", "7 MPa"], ["15 s", "7 MPa"], ["16 s", "6.9 MPa"]]}),
        ("pwr_hot_channel", {"time": {"start": "cold", "end": "150 s", "step": "0.5 s"}}),  # whose fuel is slow
    ],
)
def test_steps_that_are_repeated_at_rest_equal_those_that_are_solved(monkeypatch, name, changes):
    case = pysub.load_case(INPUTS / f"{name}.yaml", {"time": {"end": "40 s", "step": "0.1 s"}} | changes)
    repeated = pysub.run(case, "bowring")
    monkeypatch.setattr("pysub.analysis.rest._UNCHANGING", 0.0)
    solved = pysub.run(case, "bowring")
    assert (repeated.fields["enthalpy"][-1] != solved.fields["enthalpy"][-1]).any()
    np.testing.assert_allclose(repeated.time, solved.time, rtol=1e-14)
    for field in ("enthalpy", "pressure", "wall_temperature", "inner_temperature", "mass_flux"):
        np.testing.assert_allclose(repeated.fields[field], solved.fields[field], rtol=1e-6)
    for key in ("min_dnbr", "pressure_drop", "end_time", "steady"):
        assert repeated.summary[key] == pytest.approx(solved.summary[key], rel=1e-5)


def test_a_simulation_goes_on_from_steps_that_were_repeated(bennett):
    ends = []
    for rest in (0.0, 50.0):
        simulation = pysub.Simulation(bennett.replace({"time": {"end": "1 s", "step": "0.1 s"}}), "bowring")
        simulation.advance(rest + 0.1)
        simulation.advance(1.0, mass_flow=0.15)
        ends.append(simulation.result().fields["enthalpy"][-1])
    np.testing.assert_allclose(*ends, rtol=1e-6)


def test_a_start_up_takes_its_fixed_steps_and_ends_at_the_steady_state(bennett):
    result, steady = (
        pysub.run(bennett.replace({"time": {"start": "cold", "end": "20 s", "step": "0.1 s"}}), "bowring"),
        pysub.run(bennett, "bowring"),
    )
    np.testing.assert_allclose(result.time, np.arange(201) / 10, atol=1e-9)
    assert result.summary["steady"] and result.summary["min_dnbr"] == pytest.approx(
        steady.summary["min_dnbr"], rel=1e-5
    )
    early = pysub.run(bennett.replace({"time": {"start": "cold", "end": "0.5 s"}}), "bowring").summary
    assert not early["steady"] and any("before it was steady" in warning for warning in early["warnings"])


@pytest.mark.parametrize("final", ["1800 kg/m2/s", "60 kg/m2/s"])
def test_without_an_end_a_history_runs_to_its_new_steady_state(bennett, final):
    case = bennett.replace({"power.heat_flux": "40 kW/m2"})
    result = pysub.run(case.replace({"inlet.mass_flux": [["0 s", "1342.7 kg/m2/s"], ["3 s", final]]}), "bowring")
    steady = pysub.run(case.replace({"inlet.mass_flux": final}), "bowring")
    assert result.summary["steady"]
    np.testing.assert_allclose(result.dnbr, steady.dnbr, rtol=2e-3)


def test_a_flat_history_starts_steady_and_stays_so(bennett):
    flat = bennett.replace({"inlet.mass_flux": [["0 s", "1342.7 kg/m2/s"], ["1 s", "100 %"]], "time.end": "0.5 s"})
    history = pysub.run(flat, "bowring").fields["dnbr"][:, 0, -1]
    np.testing.assert_allclose(history, pysub.run(bennett, "bowring").summary["min_dnbr"], rtol=1e-5)


@pytest.mark.parametrize(("seconds", "chokes"), [(0.01, True), (5, False)])
def test_a_depressurisation_that_would_choke_is_flagged(bennett, seconds, chokes):
    falling = bennett.replace({"outlet.pressure": [["0 s", "6.895 MPa"], [f"{seconds} s", "4 MPa"]]})
    assert any("chokes" in warning for warning in pysub.run(falling).summary["warnings"]) == chokes


def test_a_wall_rewets_by_its_temperature_not_because_its_flux_fell():
    result = pysub.run(pysub.load_case(INPUTS / "power_pulse.yaml"), "bowring")
    summary, dry, wall = result.summary, result.fields["dry"][:, 0, -1], result.fields["wall_temperature"][:, 0, -1]
    assert 1 < summary["crisis_time"] < 3 and summary["rewet_time"] > 10  # the power is down from 7 s
    assert wall[~dry].max() < 600 and summary["peak_wall_temperature"] > 750
    assert result.fields["dnbr"][dry, 0, -1].max() > 2 and not result.dry.any()


def test_a_front_cannot_rewet_a_hot_wall_near_its_critical_power():
    pulse = [["0 s", "620 kW/m2"], ["1 s", "150 %"], ["8 s", "150 %"], ["9 s", "100 %"]]
    summary = pysub.run(pysub.load_case(INPUTS / "power_pulse.yaml", {"power.heat_flux": pulse}), "bowring").summary
    assert summary["rewet_time"] is None and not any("quench" in warning for warning in summary["warnings"])


def test_a_fuel_rods_stored_heat_outlasts_the_scram():
    result = pysub.run(pysub.load_case(INPUTS / "pump_trip.yaml"), "bowring")
    flux, at_six = result.fields["heat_flux"].mean(axis=(1, 2)), np.searchsorted(result.time, 6)
    assert result.power[at_six] / result.power[0] < 0.08 and flux[at_six] / flux[0] > 0.4
    assert 2.5 < result.summary["min_dnbr_time"] < 5


def test_a_long_run_stores_a_bounded_history_but_finds_its_extremes(bennett):
    spike = [["0 s", "500 kW/m2"], ["10 s", "100 %"], ["10.01 s", "200 %"], ["10.02 s", "100 %"]]
    result = pysub.run(bennett.replace({"power.heat_flux": spike, "time": {"end": "20 s", "step": "1 ms"}}), "bowring")
    assert 2000 < len(result.time) <= 5001 and result.time[0] == 0 and result.time[-1] == 20
    assert np.all(np.diff(result.time) > 0)
    assert result.summary["min_dnbr"] <= np.nanmin(result.fields["dnbr"]) * (1 + 1e-6)
