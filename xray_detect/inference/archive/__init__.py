"""Labelling any number of scans, unattended. `job` runs it, and `index` reads what it found."""
