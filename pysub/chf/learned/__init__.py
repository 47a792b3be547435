"""Learned CHF models and generators, read from ONNX files and run by onnxruntime."""

from pathlib import Path

from pysub.chf.learned.model import LearnedModel
from pysub.chf.learned.onnx_file import OnnxFile
from pysub.chf.model import ChfModel
from pysub.errors import InputError, unknown

_WEIGHTS = Path(__file__).with_name("weights")
DIFFUSION_MODELS = ("dm", "cdm", "cdm-quality")


def open_model_file(model: str) -> OnnxFile:
    """Open a shipped diffusion model by its name, or any model by its path."""
    if model.lower().endswith(".onnx"):
        return OnnxFile.open(Path(model))
    if model.lower() not in DIFFUSION_MODELS:
        raise InputError(unknown("diffusion model", model, DIFFUSION_MODELS))
    return OnnxFile.open(_WEIGHTS / f"{model.lower()}.onnx")


def load_model(path: Path) -> ChfModel:
    """Return the CHF model in a file that `pysub train` wrote, named after the file."""
    return LearnedModel.read(OnnxFile.open(path)).as_chf_model()
