"""Finds CHF models by name: built in, decorated, installed under the `pysub.chf` entry-point group, or in a file."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pysub.chf.default import DEFAULT_MODEL
from pysub.chf.model import Basis, ChfModel, Formula
from pysub.errors import InputError, ModelError, unknown
from pysub.files import StrPath

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "pysub.chf"
PLUGIN_MODULE = "pysub_plugin_"  # how the name of a module loaded from a file begins
CORRELATIONS = ("biasi", "bowring", "w3", "lut2006", "cise4", "epri1", "katto-ohno", "hall-mudawar", "film")
LEARNED = ("ml", "hybrid-biasi", "hybrid-bowring", "cdm")
BUILT_IN = (*CORRELATIONS, *LEARNED)

_models: dict[str, ChfModel] = {}


def chf_model(name: str, *, basis: Basis = "local", **data: Any) -> Callable[[Formula], Formula]:
    """Register the decorated function as a CHF model. `data` are further fields of `ChfModel`."""

    def register(function: Formula) -> Formula:
        model = ChfModel(name, function, basis, **data)
        home = function.__module__
        if name in BUILT_IN and not home.startswith("pysub.chf."):
            raise model.error("is built in; give yours another name")
        # The same module may register again, as a notebook cell does each time it runs.
        if name in _models and _models[name].function.__module__ != home:
            raise model.error(f"is defined twice, in {_models[name].function.__module__} and in {home}")
        _models[name] = model
        return function

    return register


def get_model(model: "StrPath | ChfModel | None" = None) -> ChfModel:
    """Return the model with a name or in an ONNX file, loading it on first use; without either, the default."""
    if isinstance(model, ChfModel):
        return model
    name = str(model or DEFAULT_MODEL)
    name = name.lower() if name.lower() in BUILT_IN else name
    if name in _models:
        return _models[name]
    if name.lower().endswith(".onnx"):
        if not Path(name).is_file():
            raise InputError(f"the model file {name} does not exist")
        return _load_onnx(Path(name).resolve(), Path(name).stat().st_mtime_ns)
    if name in CORRELATIONS:
        importlib.import_module(f"pysub.chf.correlations.{name.replace('-', '_')}")
    elif name in LEARNED:
        _models[name] = _load_onnx(Path(__file__).parent / "learned" / "weights" / f"{name}.onnx")
    elif name in _installed():
        _load_installed(name)
    else:
        raise InputError(unknown("CHF model", name, model_names()))
    return _models[name]


def model_names() -> list[str]:
    """Return every name that `get_model` knows, built-ins first, without loading any model."""
    return list(dict.fromkeys([*BUILT_IN, *_installed(), *_models]))


def own_models() -> dict[str, ChfModel]:
    """Return the registered models that are not built in."""
    return {name: model for name, model in _models.items() if name not in BUILT_IN}


def adopt(name: str, model: ChfModel) -> None:
    """Make a model that another process registered answer to a name here."""
    _models[name] = model


def load_plugin(path: StrPath) -> list[str]:
    """Run a Python file, or load an ONNX file, and return the names of the models it registers."""
    file = Path(path).resolve()
    if not file.is_file():
        raise InputError(f"the plugin file {path} does not exist")
    if file.suffix.lower() == ".onnx":
        if file.stem in BUILT_IN:
            raise InputError(f'{path} would hide the built-in "{file.stem}"; rename it, or pass it as the model')
        _models[file.stem] = get_model(file)
        return [file.stem]
    module_name = f"{PLUGIN_MODULE}{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(module_name, file)
    if spec is None:
        raise InputError(f"the plugin {path} is neither a .py nor an .onnx file")
    # Numba's cache finds a function through sys.modules, so the module must be there before it runs.
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))  # never stale bytecode, never a __pycache__
    except (Exception, SystemExit) as problem:
        raise ModelError(f"the plugin {path} failed to load: {type(problem).__name__}: {problem}") from problem
    names = [name for name, model in _models.items() if model.function.__module__ == module_name]
    if not names:
        raise ModelError(f'the plugin {path} registers no model; decorate a function with @pysub.chf_model("name")')
    return names


@lru_cache(maxsize=32)
def _load_onnx(path: Path, _modified: int = 0) -> ChfModel:
    from pysub.chf.learned import load_model

    return load_model(path)


@cache
def _installed() -> "dict[str, list[EntryPoint]]":
    from importlib.metadata import entry_points

    offers: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        offers.setdefault(entry.name, []).append(entry)
    return offers


def _load_installed(name: str) -> None:
    entry, *rivals = _installed()[name]
    if rivals:
        raise ModelError(f'CHF model "{name}" is installed twice, as {entry.value} and {rivals[0].value}')
    try:
        entry.load()
    except (Exception, SystemExit) as problem:
        raise ModelError(
            f'the installed CHF model "{name}" ({entry.value}) failed to load: {type(problem).__name__}: {problem}'
        ) from problem
    if name not in _models:
        raise ModelError(f'the entry point {entry.value} does not register "{name}" with @pysub.chf_model')
