"""The correction from a round tube to a real cross-section, and the geometries in which a model is in range."""

from dataclasses import replace

import numpy as np
import pytest

import pysub
from pysub.chf.conditions import TUBE, Conditions, Section
from pysub.chf.distribution import LEVELS, LOWER_95, MEDIAN
from pysub.chf.heat_balance import local_chf, tube_chf
from pysub.chf.learned.coordinates import Tubes
from pysub.chf.learned.model import learned_part
from pysub.chf.model import ChfModel
from pysub.chf.ranges import in_range, range_warnings
from pysub.chf.registry import LEARNED, get_model
from pysub.chf.section import Correction, as_round_tubes
from pysub.errors import ModelError

FLOW = {"heated_length": [2.0], "pressure": 7e6, "mass_flux": 1500, "inlet_subcooling": 1e5}
ROUND = Conditions(diameter=0.01, **FLOW)
ANNULUS = Conditions(diameter=0.0223, hydraulic_diameter=0.0085, section=Section.ANNULUS, **FLOW)
PLATE = Conditions(diameter=0.005, hydraulic_diameter=0.0044, section=Section.OTHER, **FLOW)
BARE = ROUND.replace(diameter=0.012, pressure=15e6, mass_flux=3400, section=Section.BUNDLE, gap_ratio=0.33)
VANED = BARE.replace(mixing=0.05, spacer_distance=0.3)


def random_sections(count, seed=1):
    """Channels of every kind, most of them far from any measurement."""
    rng = np.random.default_rng(seed)

    def spread(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high), count))

    hydraulic = spread(1e-3, 0.06)
    diameter = hydraulic / np.minimum(spread(0.03, 2), 1)
    water = Conditions(pressure=spread(1e5, 21e6))
    return water.replace(
        diameter=diameter,
        hydraulic_diameter=hydraulic,
        heated_length=diameter * spread(2, 2000),
        mass_flux=spread(30, 1e4),
        inlet_subcooling=rng.uniform(-0.3 * water["latent_heat"], 0.9 * water["liquid_enthalpy"]),
        section=rng.integers(Section.ANNULUS, Section.BUNDLE + 1, count),
        gap_ratio=spread(0.005, 5),
        mixing=spread(1e-3, 0.5),
        spacer_distance=spread(1e-3, 10),
    )


def own_chf(model, tubes):
    return learned_part(model).chf(Tubes.of(tubes))


@pytest.mark.parametrize("name", LEARNED)
def test_a_round_tube_is_not_corrected_even_beside_an_annulus(name):
    model = get_model(name)
    assert tube_chf(model, ROUND) == own_chf(model, ROUND)
    both = Conditions(diameter=[0.01, 0.0223], hydraulic_diameter=[0.01, 0.0085], section=[0, 1], **FLOW)
    assert tube_chf(model, both) == pytest.approx([*own_chf(model, ROUND), *tube_chf(model, ANNULUS)], rel=1e-5)
    bounds = [model.evaluate(model.quantiles, each, LEVELS)[:, 0] for each in (both, ROUND)]
    assert bounds[0] == pytest.approx(bounds[1], rel=1e-4)


def test_a_cold_wall_sets_in_gradually():
    shares = np.linspace(1, 0.02, 2000)
    channels = ANNULUS.replace(diameter=0.0085 / shares, heated_length=2 / shares)
    fraction = tube_chf(get_model("ml"), channels) / channels["evaporation_flux"]
    tube = ROUND.replace(diameter=0.0085)
    assert fraction[0] == pytest.approx(tube_chf(get_model("ml"), tube) / tube["evaporation_flux"], rel=1e-5)
    assert np.abs(np.diff(np.log(fraction))).max() < 0.005
    assert fraction[-1] < 0.6 * fraction[0]


def test_the_correction_keeps_a_tube_models_trends():
    """CISE-4 has its trends by construction, where a network has them only nearly."""
    channels = random_sections(20_000)

    def chf(channels):
        correction = Correction(channels)
        tubes = correction.tubes
        return correction.to_section(tube_chf(get_model("cise4"), tubes))

    here, longer = chf(channels), chf(channels.replace(heated_length=1.02 * channels["heated_length"]))
    colder = chf(channels.replace(inlet_subcooling=channels["inlet_subcooling"] + 1e4))
    answered = ~np.isnan(here + longer + colder)
    assert answered.mean() > 0.7
    here, longer, colder = here[answered], longer[answered], colder[answered]
    assert np.all((longer < here) & (1.02 * longer >= here * (1 - 1e-12)) & (colder > here))


@pytest.mark.parametrize("name", LEARNED)
def test_far_from_the_data_the_chf_and_its_quantiles_stay_physical(name):
    model, channels = get_model(name), random_sections(1500)
    chf, quantiles = tube_chf(model, channels), model.evaluate(model.quantiles, channels, LEVELS)
    assert np.all((chf > 0) & (chf <= channels["evaporation_flux"]))
    assert quantiles[MEDIAN] == pytest.approx(chf, rel=1e-3)
    assert np.all((np.diff(quantiles, axis=0) >= 0) & (quantiles[:-1] > 0))


@pytest.mark.parametrize("name", LEARNED)
def test_the_direct_form_has_the_same_correction(name):
    model = get_model(name)
    chf = tube_chf(model, ANNULUS)
    assert local_chf(model, ANNULUS.replace(quality=ANNULUS.quality_at(chf))) == pytest.approx(chf, rel=1e-3)


@pytest.mark.parametrize("channel", [ANNULUS, VANED])
def test_a_learned_base_is_not_corrected_twice(channel):
    model = get_model("ml")
    learned = learned_part(model)
    adds_nothing = replace(
        learned,
        networks=lambda name, features: np.zeros((1, features.shape[1])),
        encoder=replace(learned.encoder, base=model),
    )
    assert tube_chf(adds_nothing.as_chf_model(), channel) == pytest.approx(tube_chf(model, channel), rel=1e-3)


def test_a_hybrids_parts_add_up_in_an_annulus():
    model = get_model("hybrid-bowring")
    parts = model.call(model.parts, ANNULUS)
    assert parts["base"] == pytest.approx(tube_chf(get_model("bowring"), ANNULUS))
    assert parts["base"] + parts["correction"] == pytest.approx(tube_chf(model, ANNULUS))


def test_a_measurement_goes_to_its_round_tube_and_back():
    model, channels = get_model("ml"), random_sections(500)
    tubes, chf = as_round_tubes(channels, tube_chf(model, channels))
    assert chf == pytest.approx(pysub.predict_chf("ml", **{name: tubes[name] for name in TUBE}), rel=1e-4)
    assert np.isnan(as_round_tubes(ANNULUS, 0.99 * ANNULUS["evaporation_flux"])[1])


def test_the_interval_widens_with_unfamiliar_geometry():
    model = get_model("ml")

    def width(channel):
        quantiles = model.evaluate(model.quantiles, channel, LEVELS)[:, 0]
        return 1 - quantiles[LOWER_95] / quantiles[MEDIAN]

    tube_heated = ANNULUS.replace(diameter=0.0105)
    assert width(ROUND) < width(ANNULUS) < min(width(tube_heated), width(PLATE))


@pytest.mark.parametrize(
    ("name", "channel", "reason"),
    [
        ("bowring", ANNULUS, "tested on round tubes, not on annuli"),
        ("biasi", PLATE, "not on other sections"),
        ("epri1", ROUND, "rod bundles, not on round tubes"),
        ("ml", PLATE, "not on other sections"),
        ("ml", ANNULUS.replace(diameter=0.0138), "heated share 0.6159 (range 0.22 to 0.42 in annuli)"),
        ("ml", ANNULUS.replace(pressure=1e6), "pressure 1 MPa"),
    ],
)
def test_an_untested_geometry_is_out_of_range_and_says_why(name, channel, reason):
    model, point = get_model(name), channel.replace(quality=0.2, heat_flux=1e6)
    assert not in_range(model, point).any()
    assert reason in range_warnings(model, point)[0]


@pytest.mark.parametrize(("name", "channel"), [("bowring", ROUND), ("ml", ROUND), ("ml", ANNULUS)])
def test_a_tested_geometry_is_in_range(name, channel):
    assert in_range(get_model(name), channel).all()


def test_a_plugin_states_its_cross_sections():
    def flat(pressure):
        return np.full_like(pressure, 1e6)

    model = ChfModel("flat", flat, "local", valid={"pressure": (1e6, 1e7)}, sections="annulus")
    assert [in_range(model, each).item() for each in (ROUND, ANNULUS, PLATE)] == [False, True, False]
    with pytest.raises(ModelError, match='did you mean "bundle"'):
        ChfModel("flat", flat, "local", sections=["bundel"])


def test_a_bare_lattice_lies_below_its_tube_and_vanes_raise_it():
    def chf(channel, **changes):
        return tube_chf(get_model("ml"), channel.replace(**changes)).item()

    bare, vaned = chf(BARE), chf(VANED)
    assert 0.75 * chf(BARE, section=Section.TUBE) < bare < 0.95 * chf(BARE, section=Section.TUBE)
    assert 1.1 * bare < vaned < 1.6 * bare
    assert chf(BARE, section=Section.LATTICE_CELL, gap_ratio=np.inf) == pytest.approx(bare, rel=1e-4)
    assert chf(BARE, gap_ratio=0.05) < chf(BARE, gap_ratio=0.15) < 0.98 * bare
    assert chf(VANED, mixing=0.5, spacer_loss=1000) == vaned
    assert chf(VANED, spacer_distance=np.inf) == chf(VANED, mixing=0.005) == bare
    assert chf(VANED, mass_flux=500) == chf(BARE, mass_flux=500)


def test_only_a_vaned_pwr_bundle_is_in_range():
    model = get_model("ml")
    channels = (VANED, BARE, VANED.replace(mass_flux=800), VANED.replace(gap_ratio=0.1), VANED.replace(pressure=7e6))
    assert [in_range(model, each).item() for each in channels] == [True, False, False, False, False]


def bundle(**keys):
    lattice = {"square": {"rods_per_side": 2, "pitch": "12.6 mm", "rod_diameter": "9.5 mm"}, "heated_length": "3 m"}
    return pysub.Case.from_dict(
        {
            "bundle": lattice | keys,
            "inlet": {"mass_flux": "3400 kg/m2/s", "temperature": "290 degC"},
            "outlet": {"pressure": "15.5 MPa"},
            "power": {"heat_flux": "900 kW/m2"},
            "nodes": 12,
        }
    )


def grids(coefficient):
    return [{"coefficient": coefficient, "heights": [f"{0.5 * grid} m" for grid in range(1, 6)]}]


def test_mixing_follows_from_the_grids_unless_it_is_stated():
    def mixing(**keys):
        return bundle(**keys).bundle.mixing_coefficient

    assert mixing() == mixing(spacers=grids(0)) == 0.005
    assert mixing(spacers=grids(0.5)) < 0.015 < 0.03 < mixing(spacers=grids(1.1)) < mixing(spacers=grids(20)) == 0.06
    assert mixing(spacers=grids(1.1), mixing=0) == 0
    by_default, stated = bundle(spacers=grids(1.1)), bundle(spacers=grids(1.1), mixing=mixing(spacers=grids(1.1)))
    assert pysub.run(by_default).summary["min_dnbr"] == pysub.run(stated).summary["min_dnbr"]


@pytest.mark.parametrize("name", ["ml", "bowring", "w3", "epri1"])
def test_rod_bow_lowers_every_models_margin_and_leaves_the_water_alone(name):
    straight, half, contact = (pysub.run(bundle(rod_bow=bow), model=name) for bow in (0, "50 %", "100 %"))
    dnbr = [each.summary["min_dnbr"] for each in (straight, half, contact)]
    assert 0.7 * dnbr[0] < dnbr[2] < dnbr[1] < 0.99 * dnbr[0]
    assert np.array_equal(contact.enthalpy, straight.enthalpy)
    assert np.array_equal(contact.heat_flux, straight.heat_flux)
