"""Solves many cases together, so that one that fails does not stop the others."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pysub.analysis.limit_search import search
from pysub.analysis.model_choice import model_and_method
from pysub.analysis.outcome import Outcome
from pysub.analysis.stability import STABILITY_KEYS, judge_stability
from pysub.analysis.stepper import Stepper
from pysub.arrays import Array
from pysub.case.document import Document
from pysub.case.meshing import problem_of
from pysub.case.schema import Case
from pysub.chf.model import ChfModel
from pysub.downloads import MissingDataError
from pysub.errors import InputError, PysubError
from pysub.solver.problem import Problem, joined
from pysub.studies.variants import Meshed, Refused, Variants, mesh_variants

OK, NO_RESULT, INVALID, FAILED = "ok", "no-result", "invalid", "failed"
PARTIAL = "partial"  # of a row on which only some of several models are OK
OWN_LIMIT = np.inf  # in place of a DNBR limit: each case's own, or else 1
_NODES_AT_ONCE = 40_000


class Question(NamedTuple):
    models: tuple[str | None, ...] = (None,)  # None is each case's own
    method: str | None = None
    dnbr_limit: float | None = None  # if given, find the power that reaches it
    margin_only: bool = False  # if so, a transient's walls are not followed past the crisis
    stability: bool = False  # whether to add the figures of `pysub.stability`
    early_limits: bool = True  # whether to find the ratios to the onset of boiling and to flow excursion


class Answer(NamedTuple):
    status: str
    reason: str = ""
    summary: dict[str, Any] = {}  # noqa: RUF012 (never changed)
    checksum: str = ""


Choice = tuple[ChfModel, str]  # a model and a method


def chunk_size(case: Case | None, question: Question) -> int:
    """Return how many cases like this take a fraction of a second. Results depend on it, never on the workers."""
    problem = case and problem_of(case)
    if question.stability:
        return 20
    if problem and problem.kind is None:
        return 2 if problem.gaps or question.dnbr_limit else 10
    return max(1, 30_000 // (case.nodes if case else 60) // (1 if question.dnbr_limit is None else 2))


def answer_all(cases: Sequence[Case], question: Question) -> list[list[Answer]]:
    """Return an answer a case and model."""
    meshed = (Meshed([row], case, problem_of(case)) for row, case in enumerate(cases))
    answers = _answer(meshed, question, None)
    return [answers[row] for row in range(len(cases))]


def answer_variants(
    base: Document, variants: Variants, question: Question, chf_factors: Array | None = None
) -> dict[int, list[Answer]]:
    """Return an answer a model for each variant of a case, by its row. `chf_factors` multiply each row's CHF."""
    return _answer(mesh_variants(base, variants), question, chf_factors)


def _answer(
    parts: Iterable[Meshed | Refused], question: Question, chf_factors: Array | None
) -> dict[int, list[Answer]]:
    answers: dict[int, list[Answer]] = {}
    waiting: dict[Hashable, list[Meshed]] = defaultdict(list)

    def refuse(rows: list[int], error: InputError) -> None:
        answers.update(dict.fromkeys(rows, [Answer(INVALID, str(error).replace("\n", "; "))] * len(question.models)))

    def solve(group: list[Meshed]) -> None:
        rows, problem = [row for part in group for row in part.rows], joined([part.problem for part in group])
        try:
            choices = [model_and_method(group[0].case, model, question.method) for model in question.models]
        except InputError as error:
            return refuse(rows, error)
        size = max(_NODES_AT_ONCE // problem.flux_per_watt[0].size, 1)
        for first in range(0, len(rows), size):
            some = slice(first, first + size)
            factors = None if chf_factors is None else chf_factors[rows[some]]
            found = _answer_problem(problem.select(some), choices, question, factors)
            if question.stability:
                found = [_with_stability(problem.select(np.array([first + k])), each) for k, each in enumerate(found)]
            answers.update(zip(rows[some], found, strict=True))

    for part in parts:
        if isinstance(part, Refused):
            refuse([part.row], part.error)
        elif (kind := part.problem.kind) is None:
            solve([part])
        else:
            waiting[kind, part.case.chf.model, part.case.chf.method].append(part)
    for group in waiting.values():
        solve(group)
    return answers


def outcomes(
    problem: Problem,
    choices: Sequence[Choice],
    question: Question,
    chf_factors: Array | None = None,
    summaries_only: bool = False,
) -> Iterator[Outcome | PysubError]:
    """Yield each choice's outcome, or the error that stopped it."""
    shared = Stepper(problem, *choices[0], chf_factors)
    is_one_steady_solve = question.dnbr_limit is None and problem.timing is None
    early = None
    if is_one_steady_solve:  # a wet wall does not depend on CHF, so all the models share the water
        shared.settle_water(problem.boundaries)
        early = shared.early_limits() if question.early_limits else [{"warnings": []}] * len(problem)
    for choice in choices:
        stepper = shared.judged_by(*choice)
        try:
            if question.dnbr_limit is not None:
                limit = (problem.dnbr_limit or 1.0) if question.dnbr_limit == OWN_LIMIT else question.dnbr_limit
                yield search(stepper, limit)
                continue
            if is_one_steady_solve:
                stepper.settle_solids(stepper.summary_margin() if summaries_only else None)
            else:
                stepper.run(follows_dry_walls=not question.margin_only)
            yield stepper.outcome(early)
        except PysubError as error:
            yield error


def _answer_problem(
    problem: Problem, choices: list[Choice], question: Question, chf_factors: Array | None
) -> list[list[Answer]]:
    """Return an answer a duct and choice."""
    by_choice: list[list[Answer]] = []
    found = outcomes(problem, choices, question, chf_factors, summaries_only=True)
    for choice, outcome in zip(choices, found, strict=True):
        if isinstance(outcome, MissingDataError):
            raise outcome
        if isinstance(outcome, PysubError):
            by_choice.append(_isolate(problem, choice, question, chf_factors, outcome))
        else:
            by_choice.append(answers_of(outcome))
    return [list(answers) for answers in zip(*by_choice, strict=True)]


def _with_stability(duct: Problem, answers: list[Answer]) -> list[Answer]:
    try:
        found = judge_stability(duct)[0]
    except PysubError as error:
        found = {"warnings": [str(error)]}
    figures = {key: found.get(key) for key in STABILITY_KEYS}
    return [
        each._replace(summary=each.summary | figures | {"warnings": each.summary["warnings"] + found["warnings"]})
        if each.summary
        else each
        for each in answers
    ]


def answers_of(outcome: Outcome) -> list[Answer]:
    return [
        Answer(FAILED, failure)
        if failure
        else Answer(NO_RESULT if why else OK, why or "", summary, outcome.model.checksum)
        for summary, why, failure in zip(outcome.summaries, outcome.problems, outcome.failures, strict=True)
    ]


def _isolate(
    problem: Problem, choice: Choice, question: Question, chf_factors: Array | None, error: PysubError
) -> list[Answer]:
    """Halve a problem until the ducts on which a model raises stand alone."""
    if len(problem) == 1:
        return [Answer(FAILED, str(error))]
    return [
        answer
        for half in np.array_split(np.arange(len(problem)), 2)
        for (answer,) in _answer_problem(
            problem.select(half), [choice], question, None if chf_factors is None else chf_factors[half]
        )
    ]
