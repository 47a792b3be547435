"""The pressure drop that tubes demand as their flow varies."""

import numpy as np

from pysub.arrays import Array, Values
from pysub.closures.void import INVERSE_STANTON
from pysub.solver.flow_survey import plenum_drops
from pysub.solver.problem import Problem
from pysub.solver.solver import Solver
from pysub.solver.state import NO_FAILURE
from pysub.water.tables import Saturation


class Demand:
    """Steady states of independent tubes at given flows. Each solve starts from the one before."""

    def __init__(self, tubes: Problem) -> None:
        self.tubes, self.solver = tubes, Solver(tubes)
        self.states = self.solver.empty_states(len(tubes))
        self.boundaries = tubes.boundaries.copy()

    def drops(self, which: Array | None = None, **conditions: Values) -> Array:
        """Return the drops of all tubes, or of those at the indices `which`, with some of their conditions changed.

        A failed one's drop is NaN.
        """
        which = np.arange(len(self.tubes)) if which is None else which
        for name, values in conditions.items():
            self.boundaries[name][which] = values
        self.solver.settle_water(self.states, self.boundaries, self.tubes.flux_per_watt, which)
        drops = plenum_drops(self.tubes, self.states, which)
        failed = self.states.clock["failure"][which] != NO_FAILURE
        if failed.any():
            drops[failed] = np.nan
            self.forget(which[failed])
        return drops

    def forget(self, which: Array) -> None:
        """Have the tubes at some indices start their next solve afresh."""
        self.states.cells["density"][which], self.states.planes[which] = 0.0, 0


def subcooling_numbers(tubes: Problem) -> Array:
    """Return by how many times its own volume each inlet's water would swell, if its subcooling were to make vapour."""
    water = Saturation(tubes.boundaries["pressure"])
    subcooling = (water.liquid_enthalpy - tubes.boundaries["inlet_enthalpy"]) / water.latent_heat
    return subcooling * (water.liquid_density / water.vapour_density - 1)


def power_for_quality(tubes: Problem, quality: Values) -> Array:
    """Return the powers that bring the tubes' exits to an equilibrium quality."""
    rows, setup = tubes.boundaries, tubes.ducts.setup
    water, delivered = Saturation(rows["pressure"]), setup["solid_share"] * setup["delivery"] + setup["direct_share"]
    return rows["flow"] * (water.liquid_enthalpy + quality * water.latent_heat - rows["inlet_enthalpy"]) / delivered


def net_vapour_power(tubes: Problem) -> Array:
    """Estimate the powers at which net vapour generation reaches the exits, by equation (7) with the mean flux."""
    area = tubes.ducts.nodes["area"][..., 0].sum(axis=1)
    return power_for_quality(tubes, 0.0) / (1 + INVERSE_STANTON * area / tubes.heated_area)


def demand_curve(tube: Problem, flows: Array) -> tuple[Array, Array]:
    """Return one tube's drops at some flows, and what its loop would supply at them."""
    demand = Demand(tube.select(np.zeros(len(flows), int)))
    return demand.drops(flow=flows), demand.states.clock["loop_drop"].copy()
