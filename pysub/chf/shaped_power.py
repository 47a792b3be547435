"""What the `nonuniform` suite found about models under shaped axial power. It prints each constant's refit."""

from pysub.arrays import Array

# By how much each kind of learned model overpredicts the critical power with Tong's memory alone. Published
# correlations are left as they are.
ALLOWANCES = {"ml": 0.08, "cdm": 0.07, "hybrid-biasi": 0.04, "hybrid-bowring": 0.05}
# The standard deviation that shaped power adds to the logarithm of the DNBR. It is set above its refit, because five
# sources are few and most lie where the models' own intervals are already wide.
SCATTER = 0.05
_FULLY_SHAPED = 0.1  # the flux's coefficient of variation at which both apply in full


def shaping(flux: Array) -> float:
    """Return how far from uniform a flux on equal cells is, from 0 to 1, between its first and last heated cells."""
    heated = flux.nonzero()[0]
    span = flux[heated[0] : heated[-1] + 1]
    return min(round(float(span.std() / span.mean()), 9) / _FULLY_SHAPED, 1.0)
