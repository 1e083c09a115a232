"""Simulated radiographs of real designs and of procedural boards."""
