"""One chunk of a batch: from rows of a table to changes of the base case, and from their answers to its output."""

import json
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from pysub import __version__
from pysub.analysis.critical_power import LEADING_KEYS
from pysub.analysis.places import CORE_KEYS
from pysub.analysis.stability import STABILITY_KEYS
from pysub.analysis.summary import BUNDLE_KEYS, KEYS
from pysub.arrays import Array
from pysub.case import columns as case_columns
from pysub.case.document import Document
from pysub.case.schema import own_key
from pysub.errors import InputError
from pysub.results.table_file import csv_text
from pysub.studies.evaluation import INVALID, OK, PARTIAL, Answer, Question, answer_variants
from pysub.studies.sweeps import Sweep
from pysub.studies.variants import Setting, Variants
from pysub.tables.block import Block
from pysub.tables.cells import Cells, as_text, texts
from pysub.tables.format import Column, Format, case_value
from pysub.tables.numbers import plain_numbers

_NESTED = ("min_dnbr_quantiles", "chf_parts", "pressure_drop_parts")
REASONS_SHOWN = 3


class Chunk(NamedTuple):
    """For each case, a row of the table and a figure from each sweep."""

    rows: Block
    figures: list[list[str]]  # by sweep


class Job(NamedTuple):
    base: Document
    table: Format
    sweeps: list[Sweep]  # for their headings alone
    question: Question
    labels: list[str]  # by which several models' columns are told apart
    is_long: bool = False  # each model has a row of its own, in place of columns

    @property
    def keys(self) -> list[str]:
        critical, core = self.question.dnbr_limit is not None, "core" in self.base.data
        places = (*BUNDLE_KEYS * (core or "bundle" in self.base.data), *CORE_KEYS * core)
        keys = (*LEADING_KEYS * critical, *STABILITY_KEYS * self.question.stability, *KEYS, *places)
        return [key for key in dict.fromkeys(keys) if key not in _NESTED]

    def header(self) -> list[str]:
        own = [*self.keys, "model_checksum"]
        if len(self.labels) > 1 and not self.is_long:
            own = [f"{label}_{key}" for key in ("status", *own) for label in self.labels]
        outputs = ["status", "reason", *own, "pysub_version"]
        inputs = [*self.table.titles, *(sweep.title for sweep in self.sweeps)]
        return [*(f"input_{title}" if title.lower() in outputs else title for title in inputs), *outputs]

    def arrays(self, chunk: Chunk) -> list[Array]:
        """Return the columns of the output. All but those of floats hold Python's objects."""
        inputs, outputs = self._columns(chunk)
        return [
            *(np.array(cells, object) if isinstance(cells, list) else cells for cells in inputs),
            *map(_array, outputs),
        ]

    def text(self, chunk: Chunk) -> tuple[str, str]:
        """Return the rows as CSV, and as JSON how many have each status, with the first few reasons."""
        inputs, outputs = self._columns(chunk)
        statuses, reasons = outputs[:2]
        shown = [reason for status, reason in zip(statuses, reasons, strict=True) if status != OK][:REASONS_SHOWN]
        return csv_text(zip(*map(texts, inputs), *outputs, strict=True)), json.dumps([Counter(statuses), shown])

    def _columns(self, chunk: Chunk) -> tuple[list[Cells], list[list[Any]]]:
        """Return the inputs, spelled plainly, and the outputs."""
        inputs = chunk.rows._replace(columns=[*(cells.copy() for cells in chunk.rows.columns), *chunk.figures])
        by_model = [list(answers) for answers in zip(*self._answers(inputs), strict=True)]
        if self.is_long and self.labels:
            inputs = inputs.take([row for row in range(len(inputs.numbers)) for _ in self.labels])
            outputs = self._outputs([answer for answers in zip(*by_model, strict=True) for answer in answers])
            outputs[2 + self.keys.index("model")] = self.labels * len(chunk.rows.numbers)
        elif len(by_model) == 1:
            outputs = self._outputs(by_model[0])
        else:
            statuses, reasons, *figures = zip(*map(self._outputs, by_model), strict=True)
            outputs = [
                list(map(_joint_status, zip(*statuses, strict=True))),
                ["; ".join(dict.fromkeys(filter(None, own))) for own in zip(*reasons, strict=True)],
                *(column for side_by_side in (statuses, *figures) for column in side_by_side),
            ]
        return inputs.columns, [*outputs, [__version__] * len(inputs.numbers)]

    def _answers(self, inputs: Block) -> list[list[Answer]]:
        """Return an answer a row and model. The columns of `inputs` are the table's, and then the sweeps'."""
        numbers = inputs.numbers
        errors = {row: self.table.too_wide(numbers[row]) for row, is_wide in enumerate(inputs.is_too_wide) if is_wide}
        settings = {each.heading.key: self._read(inputs, each, errors) for each in self.table.columns.values()}
        for sweep, figures in zip(self.sweeps, inputs.columns[len(self.table.titles) :], strict=True):
            key, unit = sweep.heading.key, sweep.heading.unit
            values = {figure: case_value(key, figure, unit) for figure in set(figures)}
            settings[key] = Setting.of(key, [values[figure] for figure in figures])
        if self.base.data.keys() & {"bundle", "core"}:
            settings = {own_key(self.base, key): setting for key, setting in settings.items()}
        variants = Variants([row for row in range(len(numbers)) if row not in errors], settings)
        answers = answer_variants(self.base, variants, self.question)
        for row, found in answers.items():
            if found[0].status == INVALID and self.table.name:
                place = f"{self.table.name}, row {numbers[row]}"
                answers[row] = [answer._replace(reason=f"{place}: {answer.reason}") for answer in found]
        answers |= {row: [Answer(INVALID, str(error))] * len(self.question.models) for row, error in errors.items()}
        return [answers[row] for row in range(len(numbers))]

    def _read(self, inputs: Block, column: Column, errors: dict[int, InputError]) -> Setting:
        """Return what a column changes in the base, and spell its cells plainly. `errors` keeps each row's first."""
        cells, key, count = inputs.columns[column.position], column.heading.key, len(inputs.numbers)
        numbers = plain_numbers(cells, self.table.decimal_mark) if key in case_columns.KEYS else np.full(count, np.nan)
        setting = Setting(numbers, [column.heading.unit] * count)
        is_needed = column.heading.quantities and not self.base.data and not self.table.may_omit(column)
        for row in np.flatnonzero(np.isnan(numbers)).tolist():
            cell, setting.words[row] = as_text(cells[row]), None  # an empty cell keeps the base case's value
            if row in errors or not (cell or is_needed):
                continue
            try:
                figure, unit = self.table.read_cell(cell, inputs.numbers[row], column)
            except InputError as error:
                errors[row] = error
                continue
            setting.put(key, row, case_value(key, figure, unit))
            if isinstance(cells, list):
                cells[row] = figure if unit == column.heading.unit else f"{figure} {unit}".strip()
        return setting

    def _outputs(self, answers: list[Answer]) -> list[list[Any]]:
        """Return one model's columns, the status and the reason first."""
        statuses, reasons, summaries, checksums = zip(*answers, strict=True)
        figures = {key: [summary.get(key) for summary in summaries] for key in self.keys}
        figures["warnings"] = ["; ".join(warnings or ()) for warnings in figures["warnings"]]
        return [list(statuses), list(reasons), *figures.values(), [checksum[:16] for checksum in checksums]]


def _joint_status(statuses: tuple[str, ...]) -> str:
    return OK if set(statuses) == {OK} else PARTIAL if OK in statuses else statuses[0]


def _array(values: list[Any]) -> Array:
    return np.array(values, float if set(map(type, values)) - {type(None)} == {float} else object)
