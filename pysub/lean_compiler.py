"""Numba's compiler, without the work that kernels do not need."""

import gc
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import ir, typed_passes, types, untyped_passes
from numba.core.base import BaseContext
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.errors import TypingError
from numba.core.types.functions import BaseFunction
from numba.extending import intrinsic

from pysub.lean_lowering import LeanLower

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000  # with the usual 700, collecting garbage is a fifth of the compilation


def _extreme(is_beyond: Callable[[Any, Any], bool]) -> Any:
    """Return `min` or `max` of two numbers. As in Python, the first is kept if either is NaN."""

    @intrinsic
    def extreme(typing_context: Any, first: Any, second: Any) -> Any:
        kind = typing_context.unify_types(types.unliteral(first), types.unliteral(second))

        def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = context.get_function(is_beyond, types.boolean(kind, kind))
            return builder.select(compare(builder, values[::-1]), values[1], values[0])

        return kind(kind, kind), write

    return extreme


_EXTREMES = {min: _extreme(operator.lt), max: _extreme(operator.gt)}


@register_pass(mutates_CFG=False, analysis_only=False)
class _PlainExtremes(FunctionPass):
    """Numba would compile a function for each pair of types or constants that `min` and `max` are given."""

    _name = "pysub_plain_extremes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for call in block.find_exprs("call"):
                callee, *others = state.func_ir._definitions[call.func.name]
                if isinstance(callee, ir.Global) and len(call.args) == 2 and not others:
                    callee.value = _EXTREMES.get(callee.value, callee.value)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _LeanLowering(typed_passes.NativeLowering):
    _name = "pysub_lowering"
    lowering_class = LeanLower


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.InlineInlinables,
    _PlainExtremes,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    _LeanLowering,
    typed_passes.NoPythonBackend,
)


class LeanCompiler(Compiler):
    """Leaves out the passes for closures, `with`, `raise` and array expressions, and for freeing variables."""

    def define_pipelines(self) -> list[Any]:
        if self.state.flags.nrt:
            return super().define_pipelines()
        manager = PassManager("kernel")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


def _remembering(owner: Any, name: str, key: Callable[..., Any]) -> tuple[Any, str, Any]:
    """Return where one of Numba's functions lives, and a twin of it that works out each answer or refusal once."""
    original, answers = getattr(owner, name), {}

    def twin(*arguments: Any) -> Any:
        question = key(*arguments)
        if question not in answers:
            try:
                answers[question] = original(*arguments)
            except TypingError as refusal:
                answers[question] = refusal
        answer = answers[question]
        if isinstance(answer, TypingError):
            raise answer.with_traceback(None)
        return answer

    return owner, name, twin


_TWINS = (
    _remembering(BaseFunction, "get_call_type", lambda function, _, args, kws: (function, *args, *dict(kws).items())),
    _remembering(BaseContext, "get_abi_sizeof", lambda _, kind: str(kind)),
    _remembering(types.Record, "__repr__", lambda kind: kind._code),
)


@contextmanager
def hastened() -> Iterator[None]:
    """Put the twins in place, and collect less garbage. Numba's lock keeps any other compilation out meanwhile."""
    thresholds, previous = gc.get_threshold(), [(owner, name, getattr(owner, name)) for owner, name, _ in _TWINS]
    try:
        gc.set_threshold(thresholds[0] and max(thresholds[0], _OBJECTS_BETWEEN_COLLECTIONS), *thresholds[1:])
        for owner, name, twin in _TWINS:
            setattr(owner, name, twin)
        yield
    finally:
        gc.set_threshold(*thresholds)
        for owner, name, function in previous:
            setattr(owner, name, function)
