"""A model file: an ONNX graph of named networks, with a JSON description in its metadata."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pysub.arrays import Array
from pysub.errors import InputError, PysubError

# The coordinates, features and samplers of this package are part of the format: a file means nothing without them.
FORMAT_VERSION = 1
METADATA_KEY = "pysub"
KINDS = {
    "chf": "a CHF model",
    "quality": "a generator of CHF at a given outlet quality",
    "joint": "a generator of whole measurements",
}
_CHUNK = 512  # points a call: the hidden layers then stay in the processor's cache
_MAX_BYTES = 256 << 20


class OnnxFile:
    """Each network maps the input of its name, shaped (features, points), to `<name>_output`, (outputs, points)."""

    def __init__(self, name: str, content: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the caller imported it first
        self.name, self.content = name, content
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers bring their own threads
        options.log_severity_level = 4
        with self.reading():
            self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
            self.description: dict[str, Any] = json.loads(
                self._session.get_modelmeta().custom_metadata_map[METADATA_KEY]
            )
            if self.description["format_version"] > FORMAT_VERSION:
                raise InputError(f'the model file "{name}" was written by a newer pysub; upgrade pysub to read it')
            self._no_points = {each.name: np.empty((each.shape[0], 0), "f4") for each in self._session.get_inputs()}
            self.kind: str = self.description["kind"]

    @classmethod
    def open(cls, path: Path) -> "OnnxFile":
        if not path.is_file():
            raise InputError(f"the model file {path} does not exist")
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is larger than {_MAX_BYTES >> 20} MB, the limit for a model file")
        return cls(path.stem, path.read_bytes())

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @contextmanager
    def reading(self, kind: str | None = None) -> Iterator[None]:
        """Check the file's kind, and blame the file for whatever fails while it is being interpreted."""
        try:
            if kind and kind != self.kind:
                raise InputError(f'the model file "{self.name}" holds {KINDS[self.kind]}, not {KINDS[kind]}')
            yield
        except PysubError:
            raise
        except Exception as problem:  # onnxruntime's errors share no narrower base
            raise InputError(f'the model file "{self.name}" is damaged, or was not written by pysub train') from problem

    def run(self, network: str, features: Array) -> Array:
        """Evaluate one network. The others are given no points, so they cost nothing."""
        outputs = [f"{network}_output"]
        chunks = [
            self._session.run(
                outputs, self._no_points | {network: np.ascontiguousarray(features[:, start : start + _CHUNK], "f4")}
            )[0]
            for start in range(0, max(features.shape[1], 1), _CHUNK)
        ]
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks, axis=1)
