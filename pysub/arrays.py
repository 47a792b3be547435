"""Type names for arrays."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# One element of a structured array. Kernels read and write its fields as attributes.
Record = Any
# An array of such elements.
Records = Any
