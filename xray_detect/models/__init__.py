"""Plain torch modules, and the checkpoint format that stores them."""
