"""The tasks `gan` and `compare`: making crops, and measuring how like real ones they are."""
