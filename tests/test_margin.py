"""The traps between a CHF model and a channel's DNBR, with every model."""

import shutil

import numpy as np
import pytest
from needs import EVERY_MODEL, FILM_MODELS, INPUTS, ROOT

import pysub
from pysub.chf.conditions import Conditions

# Conditions at which every model answers and is short of crisis. A film needs a lower flow and pressure.
TUBE = {"diameter": 0.01, "heated_length": 1.5, "pressure": 12e6, "mass_flux": 3000.0, "inlet_subcooling": 500e3}
ANNULAR = {"pressure": 5e6, "mass_flux": 1500.0}


def conditions_for(model):
    return TUBE | ANNULAR if model in FILM_MODELS else TUBE


@pytest.fixture
def tube(request):
    parameters = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    given = conditions_for(parameters.get("model"))
    return pysub.Case.from_dict(
        {
            "tube": {"diameter": "10 mm", "heated_length": "1.5 m"},
            "inlet": {"mass_flux": f"{given['mass_flux']} kg/m2/s", "subcooling": "500 kJ/kg"},
            "outlet": {"pressure": f"{given['pressure']} Pa"},
            "power": {"heat_flux": "1700 kW/m2"},
        }
    )


def coast_down(case, seconds, end):
    return case.replace(
        {
            "inlet.mass_flux": [["0 s", case.document.get("inlet.mass_flux")], [f"{seconds} s", "0 %"]],
            "time.end": f"{end} s",
        }
    )


@pytest.mark.parametrize("model", EVERY_MODEL)
def test_a_node_of_a_steady_uniform_tube_is_that_tube_cut_short(tube, model):
    result = pysub.run(tube, model)
    expected = pysub.predict_chf(model, **conditions_for(model) | {"heated_length": result.z[30:]}) / 1.7e6
    np.testing.assert_allclose(result.dnbr[30:], expected, rtol=0.01 if model in FILM_MODELS else 1e-4)
    if model == "sudo-kaminaga":  # its CHF falls no further once the water is saturated, so the last nodes tie
        assert result.summary["min_dnbr"] == pytest.approx(result.dnbr[-1])
    else:
        assert result.summary["min_dnbr_height"] == pytest.approx(1.5)


@pytest.mark.parametrize("model", EVERY_MODEL)
def test_critical_power_brings_the_dnbr_to_its_limit(tube, model):
    for shape, limit in (("uniform", 1.0), ("cosine", 1.3)):
        case = tube.replace({"power.shape": shape})
        found = pysub.critical_power(case, model, dnbr=limit).summary
        again = pysub.run(case.replace({"power.total": f"{found['critical_power']} W"}), model).summary
        assert again["min_dnbr"] == pytest.approx(limit, abs=1e-3) and again["min_dnbr_height"] == found["height"]
        assert found["power_ratio"] == pytest.approx(found["critical_heat_flux"] / 1.7e6)


@pytest.mark.parametrize("model", ["bowring", "w3", "ml"])
def test_the_two_methods_agree_at_the_crisis_and_nowhere_else(tube, model):
    powers = [
        pysub.critical_power(tube, model, method).summary["critical_power"] for method in ("heat-balance", "direct")
    ]
    assert powers[0] == pytest.approx(powers[1], rel=1e-3)
    balanced, direct = pysub.run(tube, model).summary, pysub.run(tube, model, "direct").summary
    assert direct["method"] == "direct" and direct["min_dnbr"] == pytest.approx(balanced["min_dnbr_direct"], rel=1e-4)
    assert direct["min_dnbr"] > 1.1 * balanced["min_dnbr"] > 1.1 and direct["min_dnbr_lower_95"] is None


@pytest.mark.parametrize("model", EVERY_MODEL)
def test_losing_flow_never_raises_the_margin_and_brings_the_crisis(tube, model):
    times = []
    for seconds in (0.01, 0.5, 4):
        result = pysub.run(coast_down(tube, seconds, seconds + 0.3), model)
        times.append(result.summary["crisis_time"])
        assert result.problem or (result.summary["min_dnbr_direct"] or 0) <= 1
        before = result.time < times[-1]
        least = np.fmin.reduce(result.fields["dnbr"][before], axis=(1, 2))
        assert np.all(least <= least[0] * 1.002)
    assert times == sorted(times)


@pytest.mark.parametrize("model", ["bowring", "biasi", "ml"])
def test_a_flow_stop_at_high_quality_does_not_ride_the_inverse_flow_effect(bennett, model):
    result = pysub.run(coast_down(bennett.replace({"power.heat_flux": "400 kW/m2"}), 0.01, 3), model)
    least = np.fmin.reduce(result.fields["dnbr"], axis=(1, 2))
    assert least.max() <= least[0] * 1.002 and result.summary["crisis_time"] < 1.5


@pytest.mark.parametrize("model", ["bowring", "ml"])
def test_decay_heat_in_still_water_is_no_crisis_and_steady_low_flow_keeps_its_model(bennett, model):
    low = bennett.replace({"inlet.mass_flux": "50 kg/m2/s", "power.heat_flux": "20 kW/m2"})
    steady, held = (
        pysub.run(low, model),
        pysub.run(low.replace({"power.heat_flux": [["0 s", "20 kW/m2"], ["1 s", "100.01 %"]]}), model),
    )
    assert held.summary["min_dnbr"] == pytest.approx(steady.summary["min_dnbr"], rel=1e-3)
    still = coast_down(bennett.replace({"power.heat_flux": "5 kW/m2"}), 1, 20)
    assert pysub.run(still, model).summary["min_dnbr"] > 2


@pytest.mark.parametrize("model", EVERY_MODEL)
def test_unheated_nodes_have_no_dnbr_and_an_inlet_step_breaks_nothing(tube, model):
    changes = {
        "power.shape": {"steps": [1, 0, 1]},
        "tube.unheated_inlet": "0.2 m",
        "power.heat_flux": "1 MW/m2",
        "time.end": "1 s",
    }
    result = pysub.run(
        tube.replace(changes | {"inlet.subcooling": [["0 s", "500 kJ/kg"], ["0.01 s", "250 kJ/kg"]]}), model
    )
    heated = ((result.z > 1e-9) & (result.z < 0.501)) | (result.z > 1.001)
    dnbr = result.fields["dnbr"][:, 0]
    assert np.isnan(dnbr[:, ~heated]).all() and (dnbr[:, -1] > 1).all() and result.summary["min_dnbr"] > 1


@pytest.mark.parametrize("method", ["heat-balance", "direct"])
def test_a_node_with_no_liquid_is_in_crisis_whatever_the_model_says(bennett, method):
    pysub.chf_model("lavish")(lambda quality: np.full_like(quality, 1e7))
    result = pysub.run(bennett.replace({"power.heat_flux": "1400 kW/m2"}), "lavish", method)
    assert 0 < result.summary["min_dnbr"] < 1 and (result.dry == (result.quality > 1)).all()


def test_past_the_critical_quality_the_direct_dnbr_is_a_crisis_not_a_negative(bennett):
    summary = pysub.run(bennett.replace({"power.heat_flux": "1100 kW/m2"}), "bowring", "direct").summary
    assert 0 < summary["min_dnbr"] < 1


def test_there_is_no_result_where_an_abstaining_node_could_limit(bennett):
    result = pysub.run(bennett, "w3")
    assert np.isfinite(result.dnbr).any(), "a minimum over these nodes would be unsafe"
    assert result.summary["min_dnbr"] is None and result.summary["peak_wall_temperature"] is None
    assert "w3" in result.problem and np.isnan(result.wall_temperature[-1])
    assert pysub.critical_power(bennett, "w3").summary["critical_power"] is None


def test_abstaining_near_a_cold_inlet_does_not_matter():
    result = pysub.run(pysub.load_case(INPUTS / "pwr_hot_channel.yaml", {"inlet.temperature": "270 degC"}), "w3")
    assert np.isnan(result.dnbr[0]) and result.summary["min_dnbr"] > 1 and result.problem is None


def test_range_warnings_concern_the_limiting_node_alone(tube, bennett):
    inside = pysub.run(tube, "bowring")
    assert not inside.in_range[0] and inside.summary["in_range"] and inside.summary["warnings"] == []
    (warning,) = pysub.run(bennett, "bowring").summary["warnings"]
    assert "5.563 m" in warning and "3.7 m" in warning


def test_the_bound_is_wider_under_shaped_power_and_absent_where_nothing_calibrates_it(tube):
    def relative_bound(changes):
        summary = pysub.run(tube.replace(changes)).summary
        return summary["min_dnbr_lower_95"] and summary["min_dnbr_lower_95"] / summary["min_dnbr"]

    assert 0.7 < relative_bound({"power.shape": "cosine"}) < relative_bound({}) - 0.02 < 0.97
    assert relative_bound({"tube.unheated_inlet": "0.3 m"}) == pytest.approx(relative_bound({}), rel=1e-3)
    assert relative_bound({"time.end": "5 s"}) is None
    assert relative_bound({"tube.rod_diameter": "4 mm"}) < relative_bound({}) - 0.02


def test_nodes_share_their_error(tube):
    def quantiles(levels, heated_length):
        from scipy.stats import lognorm

        return lognorm(0.1).ppf(levels)[:, None] * 1.87e6 * np.ones_like(heated_length)

    pysub.chf_model("flat", basis="inlet", quantiles=quantiles)(
        lambda heated_length: np.full_like(heated_length, 1.87e6)
    )
    result = pysub.run(tube, "flat")
    # Sixty nodes at DNBR 1.1 drawn independently would be in crisis almost surely.
    assert result.summary["crisis_probability"] == pytest.approx(0.170, abs=0.002)
    assert result.summary["min_dnbr_lower_95"] == pytest.approx(1.1 * np.exp(-0.16449), rel=1e-3)
    np.testing.assert_allclose(result.dnbr_mean, 1.1 * np.exp(0.005), rtol=1e-3)
    np.testing.assert_allclose(result.dnbr_std, 0.1108, rtol=0.02)


@pytest.mark.parametrize("name", ["ml", "hybrid-biasi", "hybrid-bowring", "cdm"])
def test_a_model_files_name_does_not_change_the_margin_under_shaped_power(tube, tmp_path, name):
    shaped = tube.replace({"power.shape": "cosine"})
    copy = shutil.copy(ROOT / "pysub/chf/learned/weights" / f"{name}.onnx", tmp_path / "renamed.onnx")
    assert pysub.run(shaped, copy).summary["min_dnbr"] == pysub.run(shaped, name).summary["min_dnbr"]


def test_what_is_found_for_some_tubes_is_reused_for_the_same_tubes_alone():
    tubes, asked = Conditions(diameter=0.01, heated_length=np.array([1.0, 2.0, 3.0]), quality=0.2), []

    def length_ratios(conditions):
        return conditions.of_tubes("key", lambda c: asked.append(c) or c.full("length_ratio")).tolist()

    assert length_ratios(tubes) == length_ratios(tubes.replace(quality=0.5, heat_flux=1e6)) == [100, 200, 300]
    assert length_ratios(tubes.select(np.array([True, False, True]))) == [100, 300]
    assert length_ratios(tubes.select(slice(1, 2))) == [200]
    assert asked == [tubes]
    assert length_ratios(tubes.replace(diameter=0.02)) == [50, 100, 150]
    assert length_ratios(tubes.replace(quality=np.zeros((2, 1)))) == [[100, 200, 300]] * 2
