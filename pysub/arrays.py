"""Type names for arrays, and typed records for the structured arrays that kernels work on."""

from typing import Any, ClassVar, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeAliasType

Array = NDArray[Any]
# One number, or an array of them with one for each of many cases.
Values = Any


class Record:
    """One element of a structured array. A subclass lists its fields, `float` or `int`, as annotations.

    No instance is ever made: a kernel is handed an element of `zeros`, and uses its fields as attributes.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        fields = [(name, kind) for name, kind in get_type_hints(cls).items() if name != "dtype"]
        cls.dtype = np.dtype(fields, align=True)

    @classmethod
    def zeros(cls, *shape: int) -> Any:
        return np.zeros(shape, cls.dtype)


_Element = TypeVar("_Element", bound=Record)
# The type of a NumPy array of records, as in `Records[Cell]`. NumPy's own types cannot name its fields.
Records = TypeAliasType("Records", Any, type_params=(_Element,))


def copy_of(records: Any) -> Any:
    """Copy records as raw bytes, as `repeat` does. `copy` goes field by field, which is many times slower."""
    return records.repeat(1, axis=0)
