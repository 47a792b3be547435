"""Write the shipped water tables from IAPWS-IF97: `python -m pysub.water.generate`.

iapws is under the GPL, so only this command and the tests import it.
"""

from typing import Any

import numpy as np
from iapws import IAPWS97

from pysub.arrays import Array
from pysub.water import layout


def _state(water: Any) -> list[float]:
    return [water.rho, water.T, water.mu, water.k, water.Prandt]


def table_row(pressure: float) -> tuple[list[float], Array]:
    """Return the saturation properties and the three state tables at one pressure in Pa."""
    mpa = pressure / 1e6
    liquid, vapour = IAPWS97(P=mpa, x=0), IAPWS97(P=mpa, x=1)
    liquid_span = liquid.h - IAPWS97(P=mpa, T=layout.COLDEST).h
    vapour_span = IAPWS97(P=mpa, T=layout.HOTTEST).h - vapour.h
    saturation = [
        *(liquid.T, 1e3 * liquid.h, 1e3 * (vapour.h - liquid.h), liquid.rho, vapour.rho, liquid.sigma),
        *(liquid.mu, vapour.mu, liquid.k, 1e3 * liquid.cp, 1e3 * liquid_span, 1e3 * vapour_span),
    ]
    states = np.empty((3, layout.POINTS, 5))
    states[:, 0] = _state(liquid), _state(vapour), _state(vapour)
    for point in range(1, layout.POINTS):
        distance = min((point / (layout.POINTS - 1)) ** 2, 1 - 1e-9)
        states[:, point] = (
            _state(IAPWS97(P=mpa, h=liquid.h - distance * liquid_span)),
            _state(IAPWS97(P=mpa, h=vapour.h + distance * vapour_span)),
            _state(IAPWS97(P=mpa, T=vapour.T + distance * (layout.HOTTEST - vapour.T))),
        )
    return saturation, states


def row_pressures() -> Array:
    return layout.POLE / (1 + np.exp(-layout.FIRST_ROW - layout.ROW_SPACING * np.arange(layout.ROWS)))


def main() -> None:
    saturation, states = zip(*map(table_row, row_pressures()), strict=True)
    np.savez(layout.FILE, saturation=np.array(saturation), states=np.stack(states, axis=1).astype(np.float32))


if __name__ == "__main__":
    main()
