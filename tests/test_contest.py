"""Data sets and scores from Python, fitted coefficients, and contests on folds."""

import numpy as np
import pandas as pd
import pytest
from needs import NRC, data_file
from scipy import optimize, stats
from sklearn import metrics
from sklearn.neighbors import KNeighborsRegressor

import pysub
from pysub.chf.conditions import TUBE, Conditions
from pysub.chf.registry import LEARNED, get_model
from pysub.datasets.catalogue import DATASETS
from pysub.datasets.compiled_tubes import COMPILED_FILES
from pysub.downloads import MissingDataError
from pysub.metrics import benchmark_metrics, dnbr_limit, paired_difference

INPUTS = list(TUBE)


def all_tubes(test):
    for mark in (NRC, *(data_file(file.name) for file in COMPILED_FILES)):
        test = mark(test)
    return test


@pytest.fixture
def power_law():
    @pysub.chf_model("power-law", basis="inlet")
    def power_law(mass_flux, heated_length, level=1e6, flow_exponent=0.5, length_exponent=0):
        return level * (mass_flux / 1e3) ** flow_exponent * heated_length**length_exponent

    return power_law


def rigs(count, seed=0, rows=12):
    """A table of test series that each have a bias of their own."""
    rng = np.random.default_rng(seed)
    flow, length = rng.uniform(1e3, 4e3, count * rows), rng.uniform(1, 4, count * rows)
    noise = np.repeat(rng.normal(0, 0.03, count), rows) + rng.normal(0, 0.02, count * rows)
    columns = {"D [mm]": 10, "L [m]": length, "P [MPa]": 7, "G [kg/m2/s]": flow, "subcooling [kJ/kg]": 200}
    chf = 1.6e6 * (flow / 1e3) ** 0.35 * length**-0.45 * np.exp(noise)
    return pd.DataFrame(columns | {"CHF [W/m2]": chf, "series": np.repeat(np.arange(count), rows)})


@pytest.mark.parametrize("name", DATASETS)
def test_every_data_set_has_sources_splits_folds_and_a_reference(name):
    try:
        frame = pysub.load_dataset(name)
    except MissingDataError as error:
        pytest.skip(str(error))
    assert frame.groupby("source")["fold"].nunique().max() == 1
    assert set(frame["split"]) <= {"train", "validation", "test"} and frame.attrs["reference"]
    if "chf" in frame:
        balance = Conditions(**frame[INPUTS]).quality_at(frame["chf"].to_numpy())
        assert np.median(np.abs(balance - frame["outlet_quality"])) < 0.01


@NRC
def test_the_nrc_frame_has_the_published_split_and_cannot_alter_the_next():
    frame = pysub.load_dataset("nrc")
    assert frame["split"].value_counts().to_dict() == {"train": 19663, "test": 2458, "validation": 2458}
    assert frame.loc[frame["split"] == "test", "row"].sum() == 30538590
    frame.loc[:, "chf"] = 0.0
    assert pysub.load_dataset("nrc")["chf"].min() == 50e3


def test_a_slice_of_a_data_set_is_a_table_that_scores_as_the_suite_does(caplog, tmp_path):
    whole = pysub.validate("bennett", ["ml", "bowring"], output=tmp_path)
    some = pysub.validate(pysub.load_dataset("bennett")[::4], "ml").to_dataframe()
    np.testing.assert_allclose(some["ml_chf_W_m2"], whole.to_dataframe()["ml_chf_W_m2"][::4], rtol=1e-3)
    assert whole.scores.loc["bowring", "mape"] == pytest.approx(whole.summary["models"]["bowring"]["mean"])
    assert "OECD/NEA" in str(whole) and (tmp_path / "summary.json").exists() and "not used" not in caplog.text


@all_tubes
def test_the_annuli_are_the_same_to_predict_chf_and_as_a_table():
    annuli = pysub.load_dataset("annulus")[::40]
    chf = pysub.predict_chf("ml", **annuli[[*INPUTS, "hydraulic_diameter"]])
    np.testing.assert_allclose(pysub.validate(annuli, "ml").to_dataframe()["ml_chf_W_m2"], chf, rtol=1e-3)


def test_the_benchmarks_metrics_are_scikit_learns():
    measured, predicted = np.random.default_rng(0).uniform(1, 3, (2, 50))
    assert benchmark_metrics(predicted, measured) == pytest.approx(
        {
            "ratio_mean": np.mean(predicted / measured),
            "ratio_std": np.std(predicted / measured),
            "rmspe": 100 * metrics.root_mean_squared_error(np.ones(50), predicted / measured),
            "mape": 100 * metrics.mean_absolute_percentage_error(measured, predicted),
            "nrmse": 100 * metrics.root_mean_squared_error(measured, predicted) / measured.mean(),
            "q2": 1 - metrics.r2_score(measured, predicted),
        }
    )


def test_the_95_95_limit_holds_for_skewed_errors_where_owens_would_not():
    ratios = stats.gumbel_l(1, 0.03)
    samples = ratios.rvs((300, 200), random_state=0)
    limits, methods = zip(*(dnbr_limit(np.ones(200), sample) for sample in samples), strict=True)
    assert np.mean(np.array(methods) == "distribution-free") > 0.95
    assert np.mean(ratios.cdf(1 / np.array(limits)) <= 0.05) > 0.94
    assert np.mean(ratios.cdf(samples.mean(axis=1) - 1.837 * samples.std(axis=1)) <= 0.05) < 0.8


@pytest.mark.parametrize(("count", "rank"), [(58, None), (59, 1), (92, 1), (93, 2), (124, 3)])
def test_the_distribution_free_limit_takes_wilks_ranks(count, rank):
    ratios = 1 + np.geomspace(1e-4, 1, count)
    assert dnbr_limit(np.ones(count), ratios) == (rank and 1 / ratios[rank - 1], "distribution-free")


def test_the_paired_interval_covers_the_truth_although_errors_go_together_within_a_source():
    rng, source = np.random.default_rng(1), np.repeat(np.arange(8), 40)
    found = [
        paired_difference(1 + rng.normal(size=8)[source] + 0.2 * rng.normal(size=320), np.zeros(320), source)
        for _ in range(100)
    ]
    assert 0.88 <= np.mean([each["low"] <= 1 <= each["high"] for each in found]) < 1


def test_fitted_coefficients_and_their_errors_are_those_of_a_regression(power_law):
    table = rigs(10)
    fitted = pysub.fit_coefficients(power_law, table)
    expected, covariance = optimize.curve_fit(
        lambda rows, *values: np.log(power_law(*rows, *values)),
        table[["G [kg/m2/s]", "L [m]"]].to_numpy().T,
        np.log(table["CHF [W/m2]"]),
        (1e6, 0.5, -0.1),
    )
    assert list(fitted.coefficients.values()) == pytest.approx(expected, rel=1e-4)
    assert list(fitted.record["standard_errors"].values()) == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-2)
    found = pysub.validate(table, [power_law, fitted]).scores
    assert found["mean"].tolist() == pytest.approx(
        [fitted.record[key]["mean"] for key in ("before", "after")], rel=1e-3
    )
    assert found.loc["power-law-fitted", "trained_on"] == len(table)
    assert pysub.fit_coefficients(power_law, table, "level").coefficients["flow_exponent"] == 0.5


@pytest.mark.parametrize("method", ["heat-balance", "direct"])
def test_a_local_formula_recovers_the_coefficients_that_made_the_table(method):
    @pysub.chf_model("line")
    def line(mass_flux, quality, slope=3e6, dry=0.4):
        return slope * (dry * (mass_flux / 1e3) ** -0.3 - quality)

    table = rigs(3)
    tubes = dict(zip(INPUTS, (table.iloc[:, :5] * [1e-3, 1, 1e6, 1, 1e3]).to_numpy().T, strict=True))
    truth = pysub.chf_model("truth")(lambda mass_flux, quality: line(mass_flux, quality, 6e6, 0.7))
    table["CHF [W/m2]"] = pysub.predict_chf(truth, **tubes)
    fitted = pysub.fit_coefficients(line, table, method=method)
    assert fitted.coefficients == pytest.approx({"slope": 6e6, "dry": 0.7}, rel=1e-3)


def test_coefficients_that_cannot_be_fitted_are_named(power_law):
    with pytest.raises(pysub.NoResultError, match="do not determine level and length_exponent"):
        pysub.fit_coefficients(power_law, rigs(2).assign(**{"L [m]": 2.0}))
    with pytest.raises(pysub.InputError, match='did you mean "level"'):
        pysub.fit_coefficients(power_law, rigs(2), ["levle"])
    with pytest.raises(pysub.InputError, match="has no coefficients"):
        pysub.fit_coefficients("ml", rigs(2))


def test_a_contest_on_a_table_gives_a_memory_no_credit_and_the_right_formula_the_win(power_law):
    fits = {
        "memory": lambda rows: KNeighborsRegressor(1).fit(rows[INPUTS], rows.chf),
        "formula": lambda rows: pysub.fit_coefficients(power_law, rows),
    }
    contest = pysub.validate(rigs(10), "bowring", fit=fits)
    assert contest.scores.loc["memory", "mean"] > 10 > 5 > contest.scores.loc["formula", "mean"]
    assert contest.summary["models"]["formula"]["against"]["memory"]["high"] < 0
    assert contest.verdict.startswith("Out of fold, formula") and contest.verdict.endswith("it is better")
    assert "too few to rank" in pysub.validate(rigs(3), "bowring", fit=fits["formula"]).verdict


@all_tubes
@pytest.mark.parametrize(("suite", "group", "count"), [("nrc", "nrc", 22121), ("tubes", "zhao", 1513)])
def test_a_fit_never_sees_the_fold_that_it_predicts_and_the_shipped_models_never_did(suite, group, count):
    folds_seen = []

    def fit(rows):
        folds_seen.append(set(rows["fold"]))
        (missing,) = set(range(6)) - folds_seen[-1]
        return lambda pressure: np.full_like(pressure, 1e6 + missing)

    contest = pysub.validate(suite, LEARNED, fit=fit)
    rows = contest.to_dataframe()
    assert len(folds_seen) == 5 and len(rows) == count and (rows["fit_chf"] == 1e6 + rows["fold"]).all()
    rows = rows[rows["source"] <= 104]  # the NRC's and Zhao's
    for name in LEARNED:
        recorded = get_model(name).record["cross_validation"]["groups"][group]["mean"]
        assert 100 * np.mean(np.abs(rows[f"{name}_chf"] / rows["chf"] - 1)) == pytest.approx(recorded, abs=0.002)


@all_tubes
def test_a_direct_contest_tells_no_model_the_inlet():
    def heat_balance(rows):
        return lambda quality, latent_heat, inlet_subcooling, mass_flux, length_ratio: (
            1.001 * mass_flux * (quality * latent_heat + inlet_subcooling) / (4 * length_ratio)
        )

    scores = pysub.validate("nrc", "ml", fit=heat_balance, method="direct").scores
    assert scores.loc["heat_balance", "mean"] > 50 and 10 < scores.loc["ml", "mean"] < 16
    with pytest.raises(pysub.InputError, match="leave it out of the contest"):
        pysub.validate("nrc", "ml-local", fit=heat_balance)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ("benett", {}, 'did you mean "bennett"'),
        ("bennett", {"split": "train"}, "split would have no effect"),
        ("void", {"models": "ml"}, "model would have no effect"),
        ("bennett", {"fit": print}, "has no folds"),
        (rigs(5), {"fit": lambda rows: None, "models": "ml"}, "must return the model"),
        (rigs(5), {"fit": KNeighborsRegressor()}, "fit is a function"),
    ],
)
def test_what_validate_cannot_do_is_refused(data, options, words):
    with pytest.raises(pysub.InputError, match=words):
        pysub.validate(data, **options)
