"""Published CHF correlations, one module each."""
