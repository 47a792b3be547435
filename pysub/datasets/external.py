"""Measurements whose terms of redistribution are unconfirmed. They are read from the folder that PYSUB_DATA names."""

from typing import Any

import yaml

from pysub.arrays import Array
from pysub.datasets.tubes import read_columns
from pysub.downloads import DataFile

_DESCRIPTIONS = {
    "kaeri": "KAERI set of non-uniformly heated tubes",
    "psbt_void": "PSBT subchannel void set",
    "psbt_mixing": "PSBT exit temperature set",
    "pnnl_blockage": "PNNL sleeve blockage set",
}


def read_table(folder: str, name: str) -> Array:
    return read_columns(DataFile(f"{folder}/{name}.csv", _DESCRIPTIONS[folder]).path())


def read_geometry(folder: str) -> dict[str, Any]:
    return yaml.safe_load(DataFile(f"{folder}/geometry.yaml", _DESCRIPTIONS[folder]).path().read_text(encoding="utf-8"))
