"""Joins a case, the solver and a CHF model."""
