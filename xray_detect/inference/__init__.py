"""From radiographs to named parts. Nothing here imports torch before it has to."""
