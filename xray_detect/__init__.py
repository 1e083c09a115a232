"""Names the electronic components in X-ray images of circuit boards."""
