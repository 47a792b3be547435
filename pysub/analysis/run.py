"""Runs a case."""

from pathlib import Path
from typing import Any

from pysub.analysis.fields import result_of
from pysub.analysis.steady import NOT_SETTLED, Outcome, judge_steady
from pysub.analysis.system import System, system_for
from pysub.case.document import Document
from pysub.case.schema import METHODS, Case, read_method
from pysub.chf.default import DEFAULT_MODEL
from pysub.chf.margin import steady_margin
from pysub.chf.model import ChfModel
from pysub.chf.registry import get_model
from pysub.errors import InputError, NoResultError
from pysub.files import StrPath
from pysub.results.result import Result

BUNDLE_KEYS = ("limiting_rod", "limiting_channel", "min_dnbr_epri1")
ModelChoice = StrPath | ChfModel | None


def run(case: Case, model: ModelChoice = None, method: str | None = None) -> Result:
    """Solve a case and find its margin to the boiling crisis. `model` and `method` override the case's own.

    If the model abstains where the minimum could lie, `min_dnbr` is None and `problem` says why.
    """
    chosen, method = model_and_method(case, model, method)
    system = system_for([case])
    outcome = solve(system, chosen, method)
    if not outcome.converged[0]:
        raise NoResultError(NOT_SETTLED)
    return result_of(system, chosen, method, outcome)


def solve(system: System, model: ChfModel, method: str) -> Outcome:
    """Solve steady cases together, or one transient."""
    case = system.cases[0]
    if case.is_transient:
        from pysub.analysis.transient import follow

        outcome = follow(system, model, method)
    else:
        outcome = judge_steady(system, system.settle(), model, method)
    if case.bundle:
        outcome.summaries[0].update(bundle_figures(system, outcome))
    return outcome


def model_and_method(case: Case, model: ModelChoice, method: str | None) -> tuple[ChfModel, str]:
    if not isinstance(case, Case):
        raise InputError("expected a Case; make one with pysub.load_case(path) or pysub.Case.from_dict(data)")
    if model is None:
        try:
            model = get_model(model_reference(case.chf.model, case.document))
        except InputError as error:
            raise InputError(case.document.message("chf.model", str(error))) from None
    return get_model(model), read_method(method) if method else case.chf.method


def model_reference(named: str | None, document: Document) -> str:
    """Return what `get_model` takes for the model that a case names. A file is looked for beside the case."""
    if named and named.lower().endswith(".onnx"):
        return str((document.path or Path()).parent / named)
    return named or DEFAULT_MODEL


def bundle_figures(system: System, outcome: Outcome) -> dict[str, Any]:
    """Return the limiting rod and channel, and EPRI-1's minimum DNBR at the same moment for comparison."""
    bundle, verdict, states = system.cases[0].bundle, outcome.verdicts[0], outcome.history()[0]
    assert bundle is not None
    if not verdict.summary:
        return dict.fromkeys(BUNDLE_KEYS)
    surface = bundle.heated_surfaces[verdict.surface]
    nearest = int(abs(states.clock["time"] - (outcome.summaries[0]["min_dnbr_time"] or 0.0)).argmin())
    channel = system.conditions(states.between(nearest, nearest))
    comparison = steady_margin(get_model("epri1"), channel, METHODS[0]).dnbr
    valid = comparison[comparison > 0]
    return {
        "limiting_rod": int(bundle.layout.surface_rods[surface]) + 1,
        "limiting_channel": int(bundle.layout.surface_channels[surface]) + 1,
        "min_dnbr_epri1": float(valid.min()) if valid.size else None,
    }
