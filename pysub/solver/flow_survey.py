"""The hydraulic figures of a whole duct, from its state. A bundle's are means over its channels."""

import numpy as np

from pysub.arrays import Array, Record, Records
from pysub.kernel import entry_point
from pysub.solver.problem import Node, Problem
from pysub.solver.state import INLET, Cell, Clock, States
from pysub.water.lookup import Saturated, saturate
from pysub.water.tables import table


class Flow(Record):
    exit_quality: float  # of the mixed flow
    exit_void: float
    inlet_mass_flux: float
    pressure_drop: float  # between the plena


def survey_flow(problem: Problem, states: States, rows: Array | None = None) -> Records[Flow]:
    """Return the figures of each row of some states, or of those at the indices `rows`."""
    rows = np.arange(len(states.clock)) if rows is None else rows
    flows, nodes = Flow.zeros(len(rows)), problem.ducts.nodes
    _survey(table("saturation"), Saturated.zeros(1), nodes, states.clock, states.cells, states.ends, rows, flows)
    return flows


def plenum_drops(problem: Problem, states: States, rows: Array | None = None) -> Array:
    return survey_flow(problem, states, rows)["pressure_drop"]


@entry_point
def _survey(
    saturation: Array,
    scratch: Records[Saturated],
    nodes: Records[Node],
    clock: Records[Clock],
    cells: Records[Cell],
    ends: Records[Cell],
    rows: Array,
    flows: Records[Flow],
) -> None:
    last, water = cells.shape[2] - 1, scratch[0]
    for place in range(len(rows)):
        row, flow = rows[place], flows[place]
        duct = row if len(nodes) > 1 else 0  # all the times of a transient have one duct
        inlet_area = exit_area = exit_flow = force = vapour_area = energy_flow = 0.0
        for c in range(cells.shape[1]):
            drop, top = 0.0, cells[row, c, last]
            for i in range(last + 1):
                drop += cells[row, c, i].pressure_drop
            inlet_area += nodes[duct, c, 0].area
            force += nodes[duct, c, 0].area * (drop + ends[row, c, INLET].pressure_drop)
            exit_area += nodes[duct, c, last].area
            vapour_area += nodes[duct, c, last].area * top.void
            weight = abs(top.flow) + 1e-30
            exit_flow += weight
            energy_flow += weight * top.enthalpy
        saturate(saturation, clock[row].pressure, water)
        flow.exit_quality = (energy_flow / exit_flow - water.liquid_enthalpy) / water.latent_heat
        flow.exit_void, flow.pressure_drop = vapour_area / exit_area, force / inlet_area
        flow.inlet_mass_flux = clock[row].flow / inlet_area
