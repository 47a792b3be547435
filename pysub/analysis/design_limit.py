"""Which rods are below a case's DNBR limit, or below 1 if it states none."""

import numpy as np

from pysub.arrays import Array
from pysub.chf.margin import Margin, clears
from pysub.chf.model import ChfModel
from pysub.chf.ranking import undecided
from pysub.solver.problem import Problem


def surfaces_below(problem: Problem, model: ChfModel, margin: Margin) -> Array:
    """Return which surfaces are below it in any row. Where the model abstains, one is unless shown not to be."""
    limit = problem.dnbr_limit or 1.0
    is_below = margin.dnbr < limit
    if (open_nodes := undecided(margin)).any():
        is_below[open_nodes] = ~clears(model, margin.nodes.select(open_nodes), limit)
    return np.asarray(is_below.any(axis=(0, 2)))


def count_rods(problem: Problem, surfaces: Array) -> int:
    """Count the rods that have any of some surfaces, each as the number that it stands for."""
    rods, counts = np.unique(problem.ducts.surfaces["rod"][0, surfaces]), problem.drawing.get("rod_counts")
    return len(rods) if counts is None else round(float(counts[rods].sum()))
