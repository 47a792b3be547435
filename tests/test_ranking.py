"""The nodes that a verdict looks at, and those that a batch leaves out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pysub
from pysub.chf.conditions import Conditions
from pysub.chf.margin import Margin, steady_margin
from pysub.chf.ranking import ranking, undecided
from pysub.chf.registry import get_model
from pysub.chf.sparse_margin import sparse_margin
from validation.sparse_margin import differences, uniform_channels


def random_margin(seed):
    rng, shape = np.random.default_rng(seed), (3, 2, 12)
    flux = rng.choice([0.0, 1e6, 1.0005e6, 2e6, 3e6], shape)
    nodes = Conditions(heat_flux=flux, quality=np.cumsum(rng.uniform(-0.05, 0.25, shape), axis=-1))
    dnbr = np.where((flux > 0) & (rng.random(shape) < 0.8), rng.uniform(1, 2, shape), np.nan)
    return Margin(nodes, nodes, flux > 0, dnbr)


def could_limit(margin, node, may_stand):
    *line, i = node
    flux, quality = (margin.nodes[name][*line] for name in ("heat_flux", "quality"))
    standing = [j for j in range(i + 1, len(flux)) if may_stand[*line, j] and quality[j] >= quality[:j].max() - 0.01]
    return margin.heated[node] and all(flux[i] > 1.001 * flux[j] for j in standing)


@pytest.mark.parametrize("seed", range(10))
def test_the_ranking_follows_its_definition(seed):
    margin = random_margin(seed)
    dnbr, found, nodes = margin.dnbr, ranking(margin), list(np.ndindex(margin.dnbr.shape))
    least, is_known = np.nanmin(dnbr, axis=(1, 2)), np.isfinite(dnbr)
    contenders = [
        place
        for place, node in enumerate(nodes)
        if dnbr[node] == least[node[0]] or (dnbr[node] <= 1.25 * least[node[0]] and could_limit(margin, node, is_known))
    ]
    assert found.places.tolist() == contenders
    assert found.least.tolist() == dnbr.take(found.places[found.chosen]).tolist() == least.tolist()
    assert found.firsts.tolist() == np.searchsorted(contenders, [0, 24, 48]).tolist()
    has_liquid = is_known & (margin.nodes["quality"] < 1)
    expected = [not is_known[node] and could_limit(margin, node, has_liquid) for node in nodes]
    assert undecided(margin).ravel().tolist() == expected


@pytest.mark.parametrize("places", [[4], [0, 5, 2]])
def test_taken_conditions_are_those_of_their_places(places):
    given = Conditions(pressure=[[5e6], [7e6]], diameter=0.01, heated_length=[1.0, 2.0, 3.0], quality=np.eye(2, 3))
    taken = given.take(np.array(places))
    for name in ("latent_heat", "length_ratio", "quality"):
        assert taken.full(name).tolist() == pytest.approx(given.full(name).take(places).tolist(), rel=1e-14)


@pytest.mark.parametrize("name", ["ml", "hybrid-biasi", "hybrid-bowring"])
def test_a_sparse_margin_has_the_minimum_and_the_dry_nodes_of_the_whole(name):
    other_minimum, other_dry_nodes, spared = differences(name, uniform_channels(1000, seed=1000))
    assert other_minimum == other_dry_nodes == 0 and spared > 300


def test_a_users_model_is_asked_at_every_node_even_under_a_shipped_name():
    model, channels = replace(get_model("ml")), uniform_channels(20, seed=0)
    whole = steady_margin(model, channels, "heat-balance").dnbr
    np.testing.assert_array_equal(sparse_margin(model, channels, "heat-balance", 1.0).dnbr, whole)


def test_a_batch_gives_the_figures_of_single_runs(bennett):
    fluxes = np.linspace(400, 1500, 12)
    frame = pysub.batch(pd.DataFrame({"heat_flux_W_m2": 1e3 * fluxes}), base=bennett, workers=1)
    assert 3 < frame["dryout_height"].count() < 10
    for flux, row in zip(fluxes, frame.to_dict("records"), strict=True):
        summary = pysub.run(bennett.replace({"power.heat_flux": f"{flux} kW/m2"})).summary
        for key in ("min_dnbr", "min_dnbr_direct", "min_dnbr_lower_95", "dryout_height", "peak_wall_temperature"):
            expected = np.nan if summary[key] is None else summary[key]
            assert row[key] == pytest.approx(expected, rel=1e-5, nan_ok=True)
