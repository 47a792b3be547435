"""Learned CHF models and generators, read from ONNX files and run by onnxruntime."""

from pathlib import Path

from pysub.chf.learned.model import LearnedModel
from pysub.chf.learned.onnx_file import OnnxFile
from pysub.chf.model import ChfModel

WEIGHTS = Path(__file__).with_name("weights")


def load_model(path: Path) -> ChfModel:
    """Return the CHF model in a file that `pysub train` wrote, named after the file."""
    return LearnedModel.read(OnnxFile.open(path)).as_chf_model()
