# How well an autoencoder's code tells the parts of two datasets apart.
name: compare
against: null  # the dataset to compare data.path with
regions: part  # or joints: a stream for each end of a part
either_polarity: true
classes: null  # all that both have, by default
optimizer: adam
