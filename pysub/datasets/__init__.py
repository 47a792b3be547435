"""Measurements, splits and error metrics."""
