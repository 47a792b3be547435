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
_SEAL_KEY = "pysub_sha256"
# How protobuf encodes one more entry of ModelProto.metadata_props (field 14, 80 bytes), up to its 64-character value.
_SEAL_START = b"\x72\x50\x0a\x0c" + _SEAL_KEY.encode() + b"\x12\x40"
_SEAL_LENGTH = len(_SEAL_START) + 64


def sealed(content: bytes) -> bytes:
    """Return an ONNX file that ends with the SHA-256 of all before it, as metadata that any ONNX reader accepts.

    ONNX has no checksum of its own, and damaged weights give plausible numbers. A sealed file is returned as it is.
    """
    if _has_seal(content):
        return content
    return content + _seal_of(content)


def _seal_of(content: bytes) -> bytes:
    return _SEAL_START + hashlib.sha256(content).hexdigest().encode()


def _has_seal(content: bytes) -> bool:
    return content[-_SEAL_LENGTH:].startswith(_SEAL_START)


def open_session(content: bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers bring their own threads
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def read_content(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"the model file {path} does not exist")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is larger than {_MAX_BYTES >> 20} MB, the limit for a model file")
    return path.read_bytes()


class OnnxFile:
    """Each network maps the input of its name, shaped (features, points), to `<name>_output`, (outputs, points)."""

    def __init__(self, name: str, content: bytes) -> None:
        # Release 0.1.0 sealed nothing, so a file with no seal is read as it is.
        if _has_seal(content) and content[-_SEAL_LENGTH:] != _seal_of(content[:-_SEAL_LENGTH]):
            raise InputError(f'the model file "{name}" is damaged: it does not match its own checksum')
        self.name, self.content = name, content
        with self.reading():
            self._session = open_session(content)
            metadata = self._session.get_modelmeta().custom_metadata_map
            if _SEAL_KEY in metadata and not _has_seal(content):
                raise InputError(f'the model file "{name}" is damaged: it was changed after it was written')
            if METADATA_KEY not in metadata:
                raise InputError(
                    f'the model file "{name}" is damaged, or was not written by pysub train. Any other ONNX file needs '
                    "its input columns and units: give them to pysub.wrap_model, in Python or in a plugin"
                )
            self.description: dict[str, Any] = json.loads(metadata[METADATA_KEY])
            if self.description["format_version"] > FORMAT_VERSION:
                raise InputError(f'the model file "{name}" was written by a newer pysub; upgrade pysub to read it')
            self._no_points = {each.name: np.empty((each.shape[0], 0), "f4") for each in self._session.get_inputs()}
            self.kind: str = self.description["kind"]

    @classmethod
    def open(cls, path: Path) -> "OnnxFile":
        return cls(path.stem, read_content(path))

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
        if (count := features.shape[1]) > _CHUNK:
            chunks = [self.run(network, features[:, start : start + _CHUNK]) for start in range(0, count, _CHUNK)]
            return np.concatenate(chunks, axis=1)
        return self.run_together({network: features})[0]

    def run_together(self, features: dict[str, Array]) -> list[Array]:
        """Evaluate some networks in one call, which on a few points costs as much as their arithmetic."""
        inputs = {network: np.ascontiguousarray(values, np.float32) for network, values in features.items()}
        return self._session.run([f"{network}_output" for network in features], self._no_points | inputs)
