"""Distributions on a case's inputs, as its `uncertainty` section gives them."""

from typing import Any

from pysub.case.fields import Section


class Distribution(Section):
    """How one input departs from its value in the case: by a percentage of it, or by an amount with a unit.

    `normal` gives the standard deviation; `uniform` and `triangular` give the half-width.
    """

    one_of = (("normal", "uniform", "triangular"),)

    normal: Any = None
    uniform: Any = None
    triangular: Any = None

    @property
    def kind(self) -> str:
        return next(kind for kind in self.one_of[0] if getattr(self, kind) is not None)
