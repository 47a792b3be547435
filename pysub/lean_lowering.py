"""Writes less LLVM code than Numba would for a kernel's commonest operations. Their meaning is unchanged.

Numba builds each instruction in Python, and LLVM must then parse it and optimise it away.
"""

import operator
from collections import Counter
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.analysis import compute_cfg_from_blocks, compute_use_defs
from numba.core.datamodel import models
from numba.core.lowering import Lower
from numba.extending import register_model

_DATA, _SHAPE = 4, 5  # fields of Numba's `ArrayModel`


class _ByAddress(models.TupleModel):
    """A tuple of arrays is passed by its address, where Numba would pass every field of every array.

    Its value is a load that remembers that address. The memory never changes, so fields are loaded as they are needed.
    """

    def get_argument_type(self) -> Any:
        return self.get_value_type().as_pointer()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return (value if hasattr(value, "address") else _stored(builder, value)).address

    def from_argument(self, builder: Any, value: Any) -> Any:
        return _loaded(builder, value)


def _is_by_address(kind: Any) -> bool:
    is_ours = isinstance(kind, types.NamedTuple) and kind.instance_class.__module__.startswith("pysub.")
    return is_ours and any(isinstance(each, types.Array) or _is_by_address(each) for each in kind)


@register_model(types.NamedTuple)
def _tuple_model(manager: Any, kind: Any) -> Any:
    return (_ByAddress if _is_by_address(kind) else models.TupleModel)(manager, kind)


def _loaded(builder: Any, address: Any) -> Any:
    value = builder.load(address)
    value.address = address
    return value


def _stored(builder: Any, value: Any) -> Any:
    return _loaded(builder, _on_stack(builder, value))


def _on_stack(builder: Any, value: Any) -> Any:
    with builder.goto_entry_block():
        address = builder.alloca(value.type)
    builder.store(value, address)
    return address


class LeanLower(Lower):
    """Each method handles the plain case, and leaves the rest to Numba."""

    def pre_lower(self) -> None:
        super().pre_lower()
        if self.fndesc.inline:
            return
        self.function.attributes.add("noinline")  # LLVM's time grows faster than a function's length
        for kind, value in zip(self.fndesc.argtypes, self.fnargs, strict=True):
            if _is_by_address(kind):  # so that LLVM may load a field ahead of a loop
                value.address.add_attribute("noalias")
                value.address.attributes.dereferenceable = self.context.get_abi_sizeof(value.type)

    def _find_singly_assigned_variable(self) -> None:
        """Name the variables that need no memory. Numba names only those that stay within one block."""
        blocks = self.func_ir.blocks
        uses, dominators = compute_use_defs(blocks), compute_cfg_from_blocks(blocks).dominators()
        assignments = Counter(each.target.name for block in blocks.values() for each in block.find_insts(ir.Assign))
        home = {name: label for label, names in uses.defmap.items() for name in names if assignments[name] == 1}
        for label, names in uses.usemap.items():
            for name in names & home.keys():
                if not (home[name] < label and home[name] in dominators[label]):  # blocks are lowered in order
                    del home[name]
        self._singly_assigned_vars: set[str] = set(home)
        self._blk_local_varmap: dict[str, Any] = {}

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op == "getattr" and _is_by_address(kind := self.typeof(expr.value.name)):
            value, field = self.loadvar(expr.value.name), kind.fields.index(expr.attr)
            if hasattr(value, "address"):
                value = _loaded(self.builder, cgutils.gep_inbounds(self.builder, value.address, 0, field))
                return self.context.cast(self.builder, value, kind[field], resty)
        if expr.op == "getiter" and self._is_range_by_ones(expr.value):
            return self._start_range(self.loadvar(expr.value.name))
        if expr.op == "iternext" and self.typeof(expr.value.name) == types.range_iter64_type:
            return self._next_in_range(self.loadvar(expr.value.name))
        if expr.op in ("pair_first", "pair_second"):
            return self.builder.extract_value(self.loadvar(expr.value.name), int(expr.op == "pair_second"))
        value = super().lower_expr(resty, expr)
        return _stored(self.builder, value) if expr.op == "call" and _is_by_address(resty) else value

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """Numba first looks three times for a form that takes constants, which only powers have."""
        if op in (operator.pow, operator.ipow):
            return super().lower_binop(resty, expr, op)
        signature, typing_context = self.fndesc.calltypes[expr], self.context.typing_context
        function = typing_context.resolve_value_type(op)
        write = self.context.get_function(function, function.get_call_type(typing_context, signature.args, {}))
        value = write(self.builder, tuple(map(self._cast_var, (expr.lhs, expr.rhs), signature.args)))
        return self.context.cast(self.builder, value, signature.return_type, resty)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        if self._calls(expr, len) and isinstance(self.typeof(expr.args[0].name), types.Array):
            return self.builder.extract_value(self.loadvar(expr.args[0].name), [_SHAPE, 0])
        return super().lower_call(resty, expr)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        kind, index_kind = signature.args
        if not self._names_one_element(kind, index_kind):
            return super().lower_getitem(resty, expr, value, index, signature)
        element = self.context.unpack_value(self.builder, kind.dtype, self._element_address(value, index, signature))
        return self.context.cast(self.builder, element, kind.dtype, resty)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> None:
        kind, index_kind, _ = signature.args
        if not self._names_one_element(kind, index_kind):
            super().lower_setitem(target_var, index_var, value_var, signature)
            return
        address, value = self._element_address(target_var, index_var, signature), self._cast_var(value_var, kind.dtype)
        if isinstance(kind.dtype, types.Record):  # which Numba would copy byte by byte
            cgutils.raw_memcpy(self.builder, address, value, cgutils.intp_t(1), kind.dtype.size)
        else:
            self.context.pack_value(self.builder, kind.dtype, value, address)

    def _names_one_element(self, array: Any, index: Any) -> bool:
        if not (isinstance(array, types.Array) and array.is_c_contig and array.aligned):
            return False
        return (
            list(getattr(index, "types", [index])) == [types.intp] * array.ndim and not self.context.enable_boundscheck
        )

    def _element_address(self, array_var: Any, index_var: Any, signature: Any) -> Any:
        builder, offset = self.builder, None
        array, index = map(self._cast_var, (array_var, index_var), signature.args)
        for axis, each in enumerate([index] if index.type == cgutils.intp_t else cgutils.unpack_tuple(builder, index)):
            length = builder.extract_value(array, [_SHAPE, axis])
            wrapped = builder.select(builder.icmp_signed("<", each, each.type(0)), builder.add(each, length), each)
            offset = wrapped if offset is None else builder.add(builder.mul(offset, length), wrapped)
        return builder.gep(builder.extract_value(array, _DATA), [offset])

    def _calls(self, expr: Any, function: Any) -> bool:
        is_plain_call = isinstance(expr, ir.Expr) and expr.op == "call" and not expr.vararg
        return is_plain_call and getattr(self.typeof(expr.func.name), "typing_key", None) is function

    def _is_range_by_ones(self, variable: Any) -> bool:
        is_range = self.typeof(variable.name) == types.range_state64_type
        sources = self.func_ir._definitions[variable.name]
        return is_range and len(sources) == 1 and self._calls(sources[0], range) and len(sources[0].args) < 3

    def _start_range(self, limits: Any) -> Any:
        """Return what Numba's `RangeIteratorType` holds: the next index, the stop, the step, and how many are left."""
        builder = self.builder
        start, stop = builder.extract_value(limits, 0), builder.extract_value(limits, 1)
        index, left = _on_stack(builder, start), _on_stack(builder, builder.sub(stop, start))
        return cgutils.pack_struct(builder, [index, stop, start.type(1), left])

    def _next_in_range(self, iterator: Any) -> Any:
        """Return the index, and whether it is within the range."""
        builder = self.builder
        index, step, left = (builder.extract_value(iterator, field) for field in (0, 2, 3))
        value, count = builder.load(index), builder.load(left)
        builder.store(builder.add(value, step, flags=["nsw"]), index)
        builder.store(builder.sub(count, count.type(1), flags=["nsw"]), left)
        return cgutils.pack_struct(builder, [value, builder.icmp_signed(">", count, count.type(0))])
