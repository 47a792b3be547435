"""The compiled drift-flux solver."""
