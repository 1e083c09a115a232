"""Argument handling. Each command is a module with `add_arguments` and `run`."""
