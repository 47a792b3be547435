"""Critical-heat-flux models and the margin to the boiling crisis."""
