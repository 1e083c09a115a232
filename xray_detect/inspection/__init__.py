"""Measurements, limits and verdicts."""
