"""`pysub generate` as a user runs it."""

import numpy as np
import pytest
from iapws import IAPWS97

from pysub import predict_chf
from pysub.cli.main import invoke
from pysub.datasets.tubes import read_columns

GEOMETRY = "D [mm];L [m];P [bar];G [kg/m2/s]"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inlet.csv").write_text(f"{GEOMETRY};Subcooling [kJ/kg]\n10;2;70;2000;200\n50;2;70;2000;200\n")
    (tmp_path / "outlet.csv").write_text(f"{GEOMETRY};x\n10;2;70;2000;0,38\n")
    (tmp_path / "steam.csv").write_text(f"{GEOMETRY};x\n10;2;70;2000;0,38\n10;2;70;2000;1,2\n")
    (tmp_path / "ice.csv").write_text(f"{GEOMETRY};Subcooling [kJ/kg]\n10;2;1;2000;900\n")
    (tmp_path / "bare.csv").write_text(f"{GEOMETRY}\n10;2;70;2000\n")
    return tmp_path


def generate(*options):
    assert invoke(["generate", "-o", "out.csv", *options]) == 0
    return read_columns("out.csv")


def assert_heat_balance(rows):
    for row in rows[:10]:
        liquid, vapour = (IAPWS97(P=row["pressure_Pa"] / 1e6, x=x).h * 1e3 for x in (0, 1))
        rise = 4 * row["chf_W_m2"] * row["heated_length_m"] / (row["mass_flux_kg_m2s"] * row["diameter_m"])
        assert (rise - row["inlet_subcooling_J_kg"]) / (vapour - liquid) == pytest.approx(
            row["outlet_quality"], abs=1e-3
        )
        assert row["inlet_subcooling_J_kg"] <= 1.001 * liquid


def test_rows_are_repeatable_physical_and_marked():
    rows = generate("-n", "3000")
    assert len(rows) == 3000 and set(rows["synthetic"]) == {"true"}
    assert all((rows[name] > 0).all() for name in (*rows.dtype.names[:4], "chf_W_m2"))
    assert (rows["outlet_quality"] <= 1).all()
    assert_heat_balance(rows)
    assert np.array_equal(rows, generate("-n", "3000"))
    assert not np.array_equal(rows, generate("-n", "3000", "--seed", "1"))


def test_draws_at_inlet_conditions_scatter_about_the_model_and_are_flagged_outside_its_data(capsys):
    rows = generate("--conditions", "inlet.csv", "-n", "400")
    assert "400 rows lie away from the training data" in capsys.readouterr().err
    assert np.array_equal(rows["condition"], np.repeat([1, 2], 400))
    assert np.array_equal(rows["in_range"] == "true", rows["condition"] == 1)
    chf = rows["chf_W_m2"][:400]
    median = predict_chf("cdm", diameter=0.01, heated_length=2, pressure=7e6, mass_flux=2000, inlet_subcooling=2e5)
    assert np.median(chf) == pytest.approx(median, rel=0.01)
    assert 0.005 < chf.std() / median < 0.1
    assert_heat_balance(rows)


@pytest.mark.parametrize("sampler", ["ddim", "ancestral"])
def test_an_outlet_quality_picks_the_other_model(sampler):
    rows = generate("--conditions", "outlet.csv", "-n", "200", "--sampler", sampler)
    assert (rows["outlet_quality"] == 0.38).all()
    assert np.median(rows["chf_W_m2"]) == pytest.approx(1.95e6, rel=0.2)
    assert_heat_balance(rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "cdm"], "--conditions"),
        (["--model", "ml"], "unknown diffusion model"),
        (["--model", "dm", "--conditions", "inlet.csv"], "draws its own conditions"),
        (["--model", "cdm", "--conditions", "outlet.csv"], "inlet_subcooling"),
        (["--conditions", "bare.csv"], "outlet_quality"),
        (["--conditions", "steam.csv"], "condition 2 has an outlet quality above 1"),
        (["--conditions", "ice.csv"], "freezing"),
        (["--conditions", "out.csv"], "would be overwritten"),
        (["-n", "1000000000"], "limit"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_output_alone(capsys, folder, options, message):
    (folder / "out.csv").write_text("mine")
    assert invoke(["generate", "-o", "out.csv", *options]) == 2
    assert message in capsys.readouterr().err
    assert (folder / "out.csv").read_text() == "mine"
