"""A table of cases, a sweep, or both."""

import hashlib
import json
import logging
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pysub import __version__
from pysub.analysis.critical_power import check_limit
from pysub.analysis.model_choice import model_reference
from pysub.arrays import Array
from pysub.case.document import Document
from pysub.case.loading import load_case
from pysub.case.schema import Case, own_key
from pysub.case.settings import read_method
from pysub.chf.registry import ModelChoice, distinct_models, get_model, listed, own_models, reference_to
from pysub.errors import InputError
from pysub.files import TABLE, StrPath, check_outputs
from pysub.progress import Progress, silent
from pysub.results.spreadsheet import EXCEL_ROWS
from pysub.results.table_file import write_table
from pysub.studies.evaluation import OWN_LIMIT, Question, chunk_size
from pysub.studies.job import REASONS_SHOWN, Chunk, Job
from pysub.studies.journal import journal_for
from pysub.studies.sweeps import read_sweeps
from pysub.studies.workers import Pool, map_chunks
from pysub.tables.block import Block
from pysub.tables.cells import texts
from pysub.tables.columns import OTHER_SECTIONS, RIVALS
from pysub.tables.sources import MAX_ROWS, with_sheet
from pysub.tables.table import Format, Table

if TYPE_CHECKING:
    import pandas as pd

Sweeps = Mapping[str, str | Sequence[object]]
_ROWS_AT_ONCE = 1000
_PADDED = re.compile(r"^0[0-9]", re.MULTILINE)


class Tally(NamedTuple):
    statuses: Counter[str]
    reasons: list[str]  # the first few
    resumed: int  # rows that an earlier attempt had finished


def batch(
    table: Any = None,
    *,
    sheet: str | None = None,
    base: Case | StrPath | None = None,
    sweep: Sweeps | None = None,
    models: ModelChoice | Sequence[ModelChoice] = (),
    method: str | None = None,
    critical_power: bool = False,
    dnbr: float | None = None,
    stability: bool = False,
    long: bool = False,
    output: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.DataFrame | Tally":
    """Run every row of a table (a file, a DataFrame or a dict of columns) at every point of a sweep, over a base case.

    Return a DataFrame of the input columns, `status`, `reason` and each run's figures. With an `output` file, write
    them there instead, resuming if an earlier attempt was cut short, and return how many rows have each status.
    With `long`, each of several models has a row of its own in place of columns of its own. With `stability`,
    the rows also have the decay ratio, its frequency and the two thresholds.
    """
    study = Study(
        table=with_sheet(table, sheet),
        base=base,
        sweep=sweep or {},
        models=listed(models),
        method=method,
        limit=dnbr_limit(critical_power, dnbr),
        is_long=long,
        stability=stability,
    )
    pool = Pool(workers, scheduler)
    return study.frame(pool) if output is None else study.write(Path(output), pool)


def dnbr_limit(critical_power: bool, dnbr: float | None) -> float | None:
    """Return the minimum DNBR whose power is sought, or None if each case runs at its own power."""
    if dnbr is not None:
        return check_limit(dnbr)
    return OWN_LIMIT if critical_power else None


class Study:
    def __init__(
        self,
        table: Any,
        base: Case | StrPath | None,
        sweep: Sweeps,
        models: Sequence[ModelChoice],
        method: str | None,
        limit: float | None,
        is_long: bool = False,
        stability: bool = False,
    ) -> None:
        if stability and limit is not None:
            raise InputError("stability is studied at each case's own power, so it cannot go with a critical power")
        self.base = base if base is None or isinstance(base, Case) else load_case(base)
        self.sweeps = read_sweeps(sweep)
        if table is None and not (self.base and self.sweeps):
            raise InputError("a batch needs a table of cases, or a base case and a sweep")
        self.table = None if table is None else Table(table)
        self._index = getattr(table, "index", None) if hasattr(table, "columns") else None  # a DataFrame's
        self._table_file = table if isinstance(table, str | os.PathLike) else None
        self._check_each_key_has_one_source(bool(models), bool(method))
        self.size = math.prod([self.table.size if self.table else 1, *(len(each.figures) for each in self.sweeps)])
        if self.size > MAX_ROWS:
            raise InputError(f"this makes {self.size:,} cases, and the limit is {MAX_ROWS:,}")
        document = self.base.document if self.base else Document({})
        if self.table and not self.base:
            document = self._check_complete(self.table, limit is not None)
        question = Question(
            tuple({get_model(each): reference_to(each) for each in models}.values()) or (None,),
            method and read_method(method),
            limit,
            stability=stability,
        )
        self.models = {name: get_model(name) for name in self._model_references(question, document)}
        labels = [model.name for model in distinct_models(models)]
        form = self.table.format if self.table else Format("", [], {}, ".")
        self.job = Job(document, form, [each._replace(figures=()) for each in self.sweeps], question, labels, is_long)
        self.row_count = self.size * (len(question.models) if is_long else 1)
        self.chunk = chunk_size(self.base, question)
        self.chunks = -(-self.size // self.chunk)

    @property
    def unused_columns(self) -> list[str]:
        return self.table.unused if self.table else []

    def frame(self, pool: Pool) -> "pd.DataFrame":
        import pandas as pd

        header = self.job.header()
        parts = map_chunks(self.job.arrays, self._chunks(0), self.chunks, pool, self.models)
        columns, inputs = map(np.concatenate, zip(*parts, strict=True)), header.index("status")
        frame = pd.DataFrame({k: _typed(values, k < inputs) for k, values in enumerate(columns)}, copy=True)
        frame.columns = pd.Index(header)  # in which a title may come twice
        if self._index is not None and self.table:
            rows = self._index[len(self._index) - self.table.size :]  # less any row of units
            if not self.sweeps and self.row_count == self.size:
                frame.index = rows
            elif not self._index.equals(pd.RangeIndex(len(self._index))):  # mere row numbers are not worth repeating
                frame.index = rows.repeat(self.row_count // self.table.size)
        frame.attrs["unused_columns"] = self.unused_columns
        return frame

    def write(self, output: Path, pool: Pool, progress: Progress = silent) -> Tally:
        check_outputs([(output, TABLE)], [self._table_file, *self.job.base.files])
        if output.suffix.lower() == ".xlsx" and self.row_count >= EXCEL_ROWS:
            raise InputError(f"{self.row_count:,} rows do not fit in a worksheet; write a .csv file")
        with journal_for(output, self._fingerprint()) as journal:
            done = len(journal)
            resumed = min(done * self.chunk, self.size)
            if resumed:
                logging.getLogger("pysub").warning(f"Resuming after {resumed:,} finished rows.")
            for index, outputs in enumerate(
                map_chunks(self.job.text, self._chunks(done), self.chunks - done, pool, self.models), done + 1
            ):
                journal.add(*outputs)
                progress("Solving", min(index * self.chunk, self.size), self.size)
            tallies = [json.loads(chunk.tally) for chunk in journal.read()]
            statuses: Counter[str] = sum((Counter(counts) for counts, _ in tallies), Counter())
            if statuses.total() != self.row_count:
                raise InputError(f"{self.job.table.name} changed during the study; the same command starts again")
            write_table(output, self.job.header(), (chunk.text for chunk in journal.read()))
        reasons = list(islice((reason for _, some in tallies for reason in some), REASONS_SHOWN))
        return Tally(statuses, reasons, resumed)

    def _check_each_key_has_one_source(self, names_models: bool, names_method: bool) -> None:
        """Of a column, a sweep and an option that set the same key, all but one would be ignored."""
        columns = self.table.format.columns.values() if self.table else ()
        given = [(column.heading.key, f'the column "{column.title}"') for column in columns]
        given += [(sweep.heading.key, f"the sweep of {sweep.title}") for sweep in self.sweeps]
        if names_models:
            given.append(("chf.model", "the choice of models"))
        if names_method:
            given.append(("chf.method", "the choice of method"))
        sources: dict[str, str] = {}
        for key, source in given:
            shared = own_key(self.base.document, key) if self.base else key
            if shared in sources:
                raise InputError(f"{sources[shared]} and {source} both set {key}; leave one out")
            sources[shared] = source

    def _check_complete(self, table: Table, finds_power: bool) -> Document:
        """Without a base case the columns and sweeps must make whole cases. Return what stands in for the base."""
        given = {each.heading.name for each in self.sweeps} | table.format.columns.keys()
        needs = (("diameter", *OTHER_SECTIONS), ("heated_length",), ("pressure",), *RIVALS[: 2 if finds_power else 3])
        table.require(*(group for group in needs if not given & set(group)))
        return Document({} if given & set(RIVALS[2]) else {"power": {"total": "0 W"}})

    def _model_references(self, question: Question, base: Document) -> set[str]:
        """Return every model that some case will use."""
        if question.models != (None,):
            return set(map(str, question.models))
        named = {
            base.get("chf.model"),
            *(figure for each in self.sweeps if each.heading.name == "model" for figure in each.figures),
        }
        if self.table and (column := self.table.format.columns.get("model")):
            named |= {
                cell for block in self.table.blocks(_ROWS_AT_ONCE) for cell in texts(block.columns[column.position])
            }
        return {model_reference(name or None, base) for name in named}

    def _chunks(self, first: int) -> Iterator[Chunk]:
        return islice(self._all_chunks(), first, None)

    def _all_chunks(self) -> Iterator[Chunk]:
        """A block of as many rows as a chunk has cases makes a whole number of chunks, one for each point."""
        counts = [len(each.figures) for each in self.sweeps]
        for block in self.table.blocks(self.chunk) if self.table else [Block([0], [], [False])]:
            shape = (len(block.numbers), *counts)
            size = math.prod(shape)
            for start in range(0, size, self.chunk):
                rows, *points = np.unravel_index(np.arange(start, min(start + self.chunk, size)), shape)
                figures = [
                    [each.figures[k] for k in own.tolist()] for each, own in zip(self.sweeps, points, strict=True)
                ]
                yield Chunk(block.take(rows.tolist()), figures)

    def _fingerprint(self) -> str:
        checksums = sorted((name, model.checksum) for name, model in (own_models() | self.models).items())
        digest = hashlib.sha256(
            repr((__version__, self.job[1:], self.job.base.data, self.sweeps, self.chunk, checksums)).encode()
        )
        for values in self.job.base.files.values():
            digest.update(values.tobytes())
        if self._table_file:
            with open(self._table_file, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        elif self.table:
            for numbers, columns, is_too_wide in self.table.blocks(_ROWS_AT_ONCE):
                cells = [each if isinstance(each, list) else each.tobytes() for each in columns]
                digest.update(repr((numbers, cells, is_too_wide)).encode())
        return digest.hexdigest()


def _typed(values: Array, is_input: bool) -> Any:
    """Return a column as numbers if all of it is numbers that survive the trip, so that an ID like 007 stays text."""
    import pandas as pd

    if values.dtype == float:
        return values
    if is_input:
        is_empty = values == ""
        if not _PADDED.search("\n".join(values)):
            with suppress(ValueError, TypeError):
                return pd.to_numeric(np.where(is_empty, np.nan, values))
        return pd.Series(values).mask(is_empty)
    column = pd.Series(values.tolist())
    return column.astype(float) if column.dtype == object and column.isna().all() else column
