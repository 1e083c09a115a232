"""How good a model is on a labelled dataset."""
