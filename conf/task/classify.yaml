# The class of the one part in a picture.
name: classify
crop_px: 96
either_polarity: true  # invert a picture whose middle is brighter than its rim
batch_size: 32
optimizer: adamw
