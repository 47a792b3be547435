import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from pysub import downloads
from pysub.chf.correlations import lut2006
from pysub.datasets import nrc
from pysub.downloads import DataFile, MissingDataError
from pysub.errors import InputError


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file on a local server, on a machine with an empty cache and no PYSUB_DATA."""
    monkeypatch.delenv("PYSUB_DATA", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(downloads, "_cache", lambda: str(tmp_path / "cache"))
    (tmp_path / "table.txt").write_text("1 2 3")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield DataFile(
            "table.txt",
            "table",
            f"http://127.0.0.1:{server.server_port}/table.txt",
            hashlib.sha256(b"1 2 3").hexdigest(),
        )
        server.shutdown()


def test_a_file_is_downloaded_once(served, tmp_path):
    assert not served.is_at_hand() and served.path().read_text() == "1 2 3"
    (tmp_path / "table.txt").unlink()
    assert served.is_at_hand() and served.path().read_text() == "1 2 3"


def test_a_wrong_file_is_never_used(served, tmp_path, monkeypatch):
    (tmp_path / "table.txt").write_text("1 2 4")
    with pytest.raises(MissingDataError, match="wrong checksum"):
        served.path()
    assert not served.is_at_hand()
    monkeypatch.setenv("PYSUB_DATA", str(tmp_path))
    with pytest.raises(InputError, match="not the published table"):
        served.path()


def test_without_the_data_commands_say_what_to_put_where(served, cli, monkeypatch):
    for module, name, cached in ((nrc, "NRC_FILE", nrc._all_rows), (lut2006, "TABLE_FILE", lut2006._table)):
        monkeypatch.setattr(module, name, replace(getattr(module, name), url=served.url + ".gone"))
        cached.cache_clear()
    missing = cli("validate", "--suite", "nrc")
    assert missing.code == 2 and "as chf_public.csv in a folder, and set PYSUB_DATA" in missing.err
    bennett = cli("validate", "--suite", "bennett", "--no-plots", "--json")
    assert bennett.code == 0 and "lut2006" not in bennett.json["models"] and "lut2006 is skipped" in bennett.err
    assert "Put kaeri/runs.csv" in cli("validate", "--suite", "nonuniform").err
