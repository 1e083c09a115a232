"""The task `baselines`: classical classifiers, cross-validated, and the best of them saved."""
