"""The margin in a block of a transient's steps, allowing for flow that has been lost."""

import numpy as np

from pysub.analysis.system import LEAST_MASS_FLUX, System
from pysub.arrays import Records
from pysub.chf.margin import Margin, transient_margin
from pysub.chf.model import ChfModel
from pysub.solver.records import States

_LOST_FLOW = 1.002  # the ratio of an earlier flow to the present one that counts as a loss


def block_margin(system: System, model: ChfModel, method: str, block: States, boundaries: Records) -> Margin:
    channel, clock = system.conditions(block), block.clock[:, None, None]
    flows = np.maximum(block.cells["flow"], LEAST_MASS_FLUX * system.nodes["area"])
    flow, mass_flux = flows.sum(axis=1, keepdims=True), channel["mass_flux"]
    highest = np.interp(clock["time"], boundaries["time"], np.maximum.accumulate(boundaries["flow"]))
    remembered = None
    if (highest > _LOST_FLOW * flow).any():
        # A wet wall gives less heat for a moment as the flow falls, which must not read as margin either.
        supplied = np.minimum(clock["power"], boundaries["power"][0]) * system.flux_per_watt
        flux = np.maximum(channel["heat_flux"], supplied * (block.walls["dry"] == 0))
        # The flow at which a steady channel would turn that heat into this enthalpy rise, if it ever had as much.
        heat = np.cumsum((flux * system.perimeters).sum(axis=1, keepdims=True) * np.diff(system.edges), axis=-1)
        rise = (flows * (block.cells["enthalpy"] - block.cells["entry_enthalpy"])).sum(axis=1, keepdims=True) / flow
        ratio = np.minimum(heat / np.maximum(rise, 1e-3), highest) / flow
        if (lost := ratio > _LOST_FLOW).any():
            remembered = channel.replace(
                mass_flux=np.where(lost, ratio, 1) * mass_flux, heat_flux=np.where(lost, flux, channel["heat_flux"])
            )
    feed = np.minimum(clock["flow"] / flow, 1) * mass_flux * (mass_flux > LEAST_MASS_FLUX)
    return transient_margin(model, channel, method, remembered, feed, block.cells["void"][:, system.surface_channels])
