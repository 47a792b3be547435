import csv
import os
import signal
import subprocess
import sys
import time

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pytest
from needs import INPUTS

import pysub

CASE, PLUGIN = INPUTS / "bennett_001.yaml", INPUTS / "plugins" / "my_chf.py"
HEADER = "id,diameter_m,heated_length_m,pressure_Pa,mass_flux_kg_m2s,inlet_subcooling_J_kg,heat_flux_W_m2"
ROW = "0.012624,5.5626,6895000,1342.7,116300,729800"
# It marks each process's progress in the file "seen", and waits while "hold" exists once the flow passes 2,000.
GATED = """
import os, pathlib, time
import pysub

FOLDER = pathlib.Path({folder!r})

@pysub.chf_model("gated", basis="inlet")
def gated(mass_flux, heated_length):
    if mass_flux.max() > 2000:
        (FOLDER / "seen").write_text(str(os.getpid()))
        while (FOLDER / "hold").exists():
            time.sleep(0.02)
    return 3e3 * mass_flux / heated_length
"""
SWEEP = ("batch", CASE, "--sweep", "inlet.mass_flux=1000:3000:3000 kg/m2/s", "--plugin", "gated.py", "--model", "gated")


def read(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture
def gate(tmp_path):
    (tmp_path / "gated.py").write_text(GATED.format(folder=str(tmp_path)))
    (tmp_path / "hold").touch()
    yield tmp_path / "hold"
    (tmp_path / "hold").unlink(missing_ok=True)


def test_each_row_gets_its_own_status_in_order(cli, tmp_path):
    rows = [
        f"007,{ROW}",
        f"=1+1,{ROW.replace('6895000', '23e6')}",
        f"c,{ROW.replace('1342.7', '0')}",
        f"d,{ROW.replace('116300', '')}",
        f"e,{ROW}",
    ]
    (tmp_path / "cases.csv").write_text("\n".join([HEADER, *rows]))
    run = cli("batch", "cases.csv", "-o", "out.csv")
    out, single = read("out.csv"), cli("run", CASE, "--json").json
    assert run.code == 0 and [row["status"] for row in out] == ["ok", "invalid", "invalid", "invalid", "ok"]
    assert [row["id"] for row in out] == ["007", "'=1+1", "c", "d", "e"]
    assert (
        "row 3" in out[1]["reason"]
        and "outlet.pressure" in out[1]["reason"]
        and "inlet_subcooling_J_kg" in out[3]["reason"]
    )
    for key in ("min_dnbr", "min_dnbr_direct", "min_dnbr_lower_95", "exit_quality", "pressure_drop"):
        assert float(out[4][key]) == pytest.approx(single[key], rel=1e-4)
    assert sorted(os.listdir()) == ["cases.csv", "out.csv"]
    assert cli("batch", "cases.csv", "-o", "cases.csv").code == 2 and (tmp_path / "cases.csv").read_text().startswith(
        HEADER
    )

    assert cli("batch", "cases.csv", "-o", "out.xlsx").code == 0
    ids = [(cell.value, cell.data_type) for cell in openpyxl.load_workbook("out.xlsx").active["A"][1:3]]
    assert ids == [("007", "s"), ("=1+1", "s")]
    for name in ("out.csv", "out.xlsx"):
        assert cli("report", name).code == 0 and "2 of 5 cases have a result" in (tmp_path / "out.html").read_text()


def test_decimal_commas_give_the_same_output(cli, tmp_path):
    text = (INPUTS / "cases.csv").read_text()
    (tmp_path / "german.csv").write_text("Meine Fälle\n\n" + text.replace(",", ";").replace(".", ","))
    cli("batch", INPUTS / "cases.csv", "-o", "clean.csv")
    cli("batch", "german.csv", "-o", "typed.csv")
    assert read("typed.csv") == read("clean.csv")


def test_overrides_sweeps_and_models_side_by_side(bennett):
    table = pd.DataFrame({"P (bar)": [50, None], "power.shape": ["cosine", ""], "label": ["low", "base"]})
    frame = pysub.batch(
        table, base=bennett, sweep={"inlet.mass_flux": "1000, 2000 kg/m2/s"}, models=["bowring", "w3", "ml"]
    )
    assert (
        frame["label"].tolist() == ["low", "low", "base", "base"]
        and frame["inlet.mass_flux [kg/m2/s]"].tolist() == [1000, 2000] * 2
    )
    first = bennett.replace({"outlet.pressure": "5 MPa", "power.shape": "cosine", "inlet.mass_flux": "1000 kg/m2/s"})
    for model in ("bowring", "ml"):
        summary = pysub.run(first, model).summary
        assert frame[f"{model}_min_dnbr"][0] == pytest.approx(summary["min_dnbr"], rel=1e-5)
        assert frame[f"{model}_peak_wall_temperature"][0] == pytest.approx(summary["peak_wall_temperature"], rel=1e-5)
    assert (
        frame["w3_status"][2] == "no-result"
        and np.isnan(frame["w3_min_dnbr"][2])
        and frame["bowring_status"][2] == "ok"
    )


def test_arrays_find_critical_powers_without_a_power_column():
    tubes = {
        "diameter": 0.01,
        "heated_length": 2.0,
        "pressure": 7e6,
        "mass_flux": np.array([500.0, 1500, 4000]),
        "inlet_subcooling": 1e5,
    }
    headers = ("diameter_m", "heated_length_m", "pressure_Pa", "mass_flux_kg_m2s", "inlet_subcooling_J_kg")
    frame = pysub.batch(dict(zip(headers, tubes.values(), strict=True)), models="biasi", critical_power=True)
    np.testing.assert_allclose(frame["critical_heat_flux"], pysub.predict_chf("biasi", **tubes), rtol=1e-4)


@pytest.mark.parametrize("name", ["pwr_5x5", "pump_trip"])
def test_bundles_and_transients_sweep_too(name):
    case = pysub.load_case(INPUTS / f"{name}.yaml")
    frame = pysub.batch(base=case, sweep={"heated_length": ["3.66 m", "4 m"]}, models="bowring")
    assert (
        frame["min_dnbr"][0] == pytest.approx(pysub.run(case, "bowring").summary["min_dnbr"])
        and frame["min_dnbr"].is_monotonic_decreasing
    )


def test_a_model_that_raises_on_one_row_spares_the_rest(bennett):
    @pysub.chf_model("picky", basis="inlet")
    def picky(mass_flux):
        if np.isclose(mass_flux, 1300).any():
            raise ValueError("not this one")
        return 1e3 * mass_flux

    frame = pysub.batch(base=bennett, sweep={"inlet.mass_flux": "1000:1900:10 kg/m2/s"}, models="picky")
    assert frame["status"].tolist() == ["ok"] * 3 + ["failed"] + ["ok"] * 6 and "not this one" in frame["reason"][3]


def test_workers_get_the_callers_models_and_change_nothing(bennett):
    pysub.load_plugin(PLUGIN)
    onnx = str(INPUTS.parent / "pysub" / "chf" / "learned" / "weights" / "hybrid-bowring.onnx")
    study = {"base": bennett, "sweep": {"inlet.mass_flux": "800:3000:1100 kg/m2/s"}, "models": ["my-chf", onnx]}
    pd.testing.assert_frame_equal(pysub.batch(**study, workers=2), pysub.batch(**study, workers=1), check_exact=True)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("stop", "changed"), [("SIGKILL", False), ("SIGINT", True)])
def test_a_study_that_is_cut_short_resumes_unless_it_has_changed(cli, tmp_path, gate, stop, changed):
    (tmp_path / "out.csv").write_text("earlier")
    study = start(
        "pysub",
        *SWEEP,
        "-o",
        "out.csv",
        "--workers",
        1,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_for((tmp_path / "seen").exists)
    rival = cli(*SWEEP, "-o", "out.csv")
    assert rival.code == 2 and "another study is writing" in rival.err
    study.send_signal(getattr(signal, stop))
    assert "Traceback" not in study.communicate()[1] and (tmp_path / "out.csv").read_text() == "earlier"
    gate.unlink()
    if changed:
        (tmp_path / "gated.py").write_text((tmp_path / "gated.py").read_text().replace("3e3", "4e3"))
    assert cli(*SWEEP, "-o", "out.csv", "--json").json["resumed"] == (0 if changed else 1500)
    cli(*SWEEP, "-o", "fresh.csv")
    assert read("out.csv") == read("fresh.csv") and not (tmp_path / "out.csv.partial").exists()


def test_workers_leave_when_their_study_is_killed(tmp_path, gate):
    study = start("pysub", *SWEEP, "-o", "out.csv", "--workers", 2, cwd=tmp_path)
    wait_for((tmp_path / "seen").exists)
    children = psutil.Process(study.pid).children(recursive=True)
    study.kill()
    study.communicate(timeout=15)  # each child holds the study's stderr open for as long as it lives
    assert len(children) >= 2 and study.returncode


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_study_that_runs_out_of_disk_keeps_its_rows(cli, gate):
    import resource

    gate.unlink()
    study = start(
        "pysub",
        *SWEEP,
        "-o",
        "out.csv",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
    )
    assert "rows it holds are kept" in study.communicate()[1] and study.returncode == 2
    resumed = cli(*SWEEP, "-o", "out.csv", "--json").json
    assert resumed["resumed"] >= 500 and resumed["statuses"] == {"ok": 3000}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_dask_cluster_waits_for_workers_runs_plugins_and_survives_losing_one(cli, tmp_path, gate):
    pytest.importorskip("distributed")
    quiet, local = (
        {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL},
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    dask, contact = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    processes = [subprocess.Popen([*dask, "scheduler", *local, "--port", "0", "--scheduler-file", contact], **quiet)]
    try:
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = pd.read_json(contact, typ="series")["address"]
        worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
        processes.append(study := start("pysub", *SWEEP, "-o", "cluster.csv", "--scheduler", address))
        assert "has no workers" in study.stderr.readline()
        processes += [subprocess.Popen(worker, cwd=INPUTS, **quiet) for _ in range(2)]  # where the plugin is not
        wait_for(lambda: (tmp_path / "seen").exists() and (tmp_path / "seen").read_text())
        victim = int((tmp_path / "seen").read_text() or processes[2].pid)
        next(process for process in processes[2:] if process.pid == victim).kill()
        gate.unlink()
        assert study.wait(120) == 0
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    cli(*SWEEP, "-o", "local.csv")
    assert read("cluster.csv") == read("local.csv")


def test_a_batch_that_is_refused_before_it_starts_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(pysub.InputError, match='"cluster" extra'):
        pysub.batch(base=CASE, sweep={"nodes": [9, 10]}, output=tmp_path / "out.csv", scheduler="unused")
    assert not list(tmp_path.iterdir())


def test_floats_give_the_rows_that_their_text_does(tmp_path):
    floats = {"P [MPa]": np.array([6.895, np.nan, np.inf, -1.0, 7.0]), "nodes": np.array([20, 30, 20, 20, np.nan])}
    text = {"P [MPa]": ["6.8950", "", "inf", "-1.0", "7.0"], "nodes": ["20.0", "30.0", "20.0", "20.0", ""]}
    frames = [pysub.batch(table, base=CASE, models="bowring") for table in (floats, text)]
    pd.testing.assert_frame_equal(*frames)
    assert frames[0]["status"].tolist() == ["ok", "ok", "invalid", "invalid", "ok"]
    for name, table in (("floats.csv", floats), ("text.csv", text)):
        pysub.batch(table, base=CASE, models="bowring", output=tmp_path / name)
    assert read(tmp_path / "floats.csv") == read(tmp_path / "text.csv")


def test_every_row_meets_every_point_in_order_across_chunks():
    fluxes, peakings = np.linspace(1000, 2000, 61), [0.5, 0.6, 0.7]
    base = pysub.load_case(CASE, {"nodes": 500})  # so that a chunk has 60 cases
    frame = pysub.batch({"G [kg/m2/s]": fluxes}, base=base, sweep={"power.peaking": peakings}, models="bowring")
    assert frame["inlet_mass_flux"].tolist() == pytest.approx(np.repeat(fluxes, 3))
    assert frame["power.peaking"].tolist() == peakings * 61
    assert (frame["min_dnbr"] * frame["power.peaking"]).to_numpy().reshape(-1, 3).std(axis=1).max() < 0.01
