"""A CHF model of your own. The formula is an illustration, not a fit to anything."""

import pysub


@pysub.chf_model("my-chf", valid={"pressure": (3e6, 10e6), "mass_flux": (500, 4000)}, citation="An example")
def my_chf(pressure, mass_flux, quality, diameter):
    # Ask for conditions by name. Each is a NumPy array in SI units; return the CHF in W/m2.
    critical_quality = 0.72 * (mass_flux / 1000) ** -0.5 * (pressure / 7e6) ** -0.3
    return 7e6 * (0.008 / diameter) ** 0.5 * (critical_quality + 0.12 - quality)
