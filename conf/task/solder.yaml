# Teaches the network that maps solder and voids, from random weights or a solder model as `source`.
name: solder
batch_size: 16  # of 192 px pictures; a batch of another size has as many pixels
validation_batches: 24
optimizer: muon
