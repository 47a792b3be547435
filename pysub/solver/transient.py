"""Advances one channel through a block of time steps."""

from pysub.arrays import Records
from pysub.kernel import entry_point
from pysub.solver.channel import set_channel_pressure, step_channel
from pysub.solver.records import Channels, States, Tables
from pysub.solver.stepping import SHORTEST_STEP, Control, accept_step, plan_step, step_error

_LOOSENESS = 1e-3


@entry_point
def advance(
    tables: Tables,
    channels: Channels,
    boundaries: Records,
    control: Control,
    frames: States,
    local: Records,
    steps: int,
) -> int:
    """Take up to `steps` steps from frames 0 (older) and 1 (old) into those after them, and return how many.

    Fewer are taken on reaching `control.stop`, or where even the shortest step fails.
    """
    setup, nodes, mesh = channels.setup[0], channels.nodes[0], channels.mesh[0]
    clock, cells, walls, _ = frames
    old, pressure = 1, 0.0
    while old <= steps and clock[old].time < control.stop and clock[old].next_step >= SHORTEST_STEP:
        before, now = clock[old], clock[old + 1]
        stencil = plan_step(boundaries, control, before, now)
        if now.pressure != pressure:
            pressure = now.pressure
            set_channel_pressure(tables, setup, nodes, pressure, local)
        courant = step_channel(tables, setup, nodes, mesh, local, frames, (old - 1, old, old + 1), stencil, _LOOSENESS)
        old += accept_step(control, step_error(control, clock, cells, walls, old), courant, before, now)
    return old - 1
