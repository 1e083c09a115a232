"""Placing a design on a radiograph."""
