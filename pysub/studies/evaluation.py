"""Solves many cases together, so that one that fails does not stop the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pysub.analysis.critical_power import at_start, search
from pysub.analysis.run import model_and_method, solve
from pysub.analysis.steady import NOT_SETTLED, judge_steady
from pysub.analysis.system import system_for
from pysub.case.meshing import layout_key
from pysub.case.schema import Case
from pysub.chf.model import ChfModel
from pysub.downloads import MissingDataError
from pysub.errors import InputError, PysubError
from pysub.solver.records import States

OK, NO_RESULT, INVALID, FAILED = "ok", "no-result", "invalid", "failed"
_NODES_AT_ONCE = 40_000


class Question(NamedTuple):
    models: tuple[str | None, ...] = (None,)  # None is each case's own
    method: str | None = None
    dnbr_limit: float | None = None  # if given, find the power that reaches it


class Answer(NamedTuple):
    status: str
    reason: str = ""
    summary: dict[str, Any] = {}  # noqa: RUF012 (never changed)
    checksum: str = ""


def chunk_size(case: Case | None, question: Question) -> int:
    """Return how many cases like this take a fraction of a second. Results depend on it, never on the workers."""
    if case and (case.bundle or (case.is_transient and question.dnbr_limit is None)):
        return 2 if case.bundle else 10
    return max(1, 30_000 // (case.nodes if case else 60) // (1 if question.dnbr_limit is None else 2))


def answer_all(cases: Sequence[Case | InputError], question: Question) -> list[list[Answer]]:
    """Return an answer a case and model. An error that stands in for a case is passed on as its reason."""
    answers: list[list[Answer]] = [[] for _ in cases]
    groups: dict[Any, tuple[list[tuple[ChfModel, str]], list[tuple[int, Case]]]] = {}
    for index, case in enumerate(cases):
        try:
            if isinstance(case, InputError):
                raise case
            case = case if question.dnbr_limit is None else at_start(case)
            key = index if case.bundle or case.is_transient else (layout_key(case), case.chf.model, case.chf.method)
            if key not in groups:
                groups[key] = [model_and_method(case, model, question.method) for model in question.models], []
            groups[key][1].append((index, case))
        except InputError as error:
            answers[index] = [Answer(INVALID, str(error).replace("\n", "; "))] * len(question.models)
    for choices, members in groups.values():
        size = max(_NODES_AT_ONCE // members[0][1].nodes, 1)
        for first in range(0, len(members), size):
            indices, alike = zip(*members[first : first + size], strict=True)
            for index, found in zip(indices, _answer_alike(alike, choices, question.dnbr_limit), strict=True):
                answers[index] = found
    return answers


def _answer_alike(
    cases: Sequence[Case], choices: list[tuple[ChfModel, str]], limit: float | None
) -> list[list[Answer]]:
    system = system_for(cases)
    # A wet wall does not depend on CHF, so all the models share one solve.
    shared = system.settle() if limit is None and not (cases[0].is_transient or cases[0].bundle) else None
    by_model: list[list[Answer]] = []
    for model, method in choices:
        try:
            if shared:
                own = (
                    shared
                    if len(choices) == 1
                    else shared._replace(states=States(*(part.copy() for part in shared.states)))
                )
                outcome = judge_steady(system, own, model, method)
            elif limit is None:
                outcome = solve(system, model, method)
            else:  # a search changes its system's power, so each later model needs a new one
                outcome = search(system_for(cases) if by_model else system, model, method, limit)
        except MissingDataError:
            raise
        except PysubError as error:
            by_model.append(_isolate(cases, (model, method), limit, error))
            continue
        by_model.append(
            [
                Answer(NO_RESULT if verdict.problem else OK, verdict.problem or "", summary, model.checksum)
                if converged
                else Answer(FAILED, NOT_SETTLED)
                for summary, verdict, converged in zip(
                    outcome.summaries, outcome.verdicts, outcome.converged, strict=True
                )
            ]
        )
    return [list(answers) for answers in zip(*by_model, strict=True)]


def _isolate(
    cases: Sequence[Case], choice: tuple[ChfModel, str], limit: float | None, error: PysubError
) -> list[Answer]:
    """Halve a group until the cases on which a model raises stand alone."""
    if len(cases) == 1:
        return [Answer(FAILED, str(error))]
    middle = len(cases) // 2
    return [answer for half in (cases[:middle], cases[middle:]) for (answer,) in _answer_alike(half, [choice], limit)]
