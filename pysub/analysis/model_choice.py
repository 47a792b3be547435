"""Which CHF model and method a case is judged by."""

from pathlib import Path

from pysub.case.document import Document
from pysub.case.schema import Case
from pysub.case.settings import read_method
from pysub.chf.default import DEFAULT_MODEL, PLATE_MODEL
from pysub.chf.model import ChfModel
from pysub.chf.registry import ModelChoice, get_model
from pysub.errors import InputError


def model_and_method(case: Case, model: ModelChoice, method: str | None) -> tuple[ChfModel, str]:
    if not isinstance(case, Case):
        raise InputError("expected a Case; make one with pysub.load_case(path) or pysub.Case.from_dict(data)")
    if model is None and case.chf.model:
        try:
            model = get_model(model_reference(case.chf.model, case.document))
        except InputError as error:
            raise InputError(case.document.message("chf.model", str(error))) from None
    elif model is None:
        model = _default_for(is_plate=bool(case.tube and case.tube.gap))
    return get_model(model), read_method(method) if method else case.chf.method


def model_reference(named: str | None, document: Document) -> str:
    """Return what `get_model` takes for the model that a case names. A file is looked for beside the case."""
    if named and named.lower().endswith(".onnx"):
        return str((document.path or Path()).parent / named)
    return named or _default_for(is_plate=bool(document.get("tube.gap")))


def _default_for(is_plate: bool) -> str:
    return PLATE_MODEL if is_plate else DEFAULT_MODEL
