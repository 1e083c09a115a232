# The ensemble that `inspect` judges solder joints with.
name: joints
members: 8
bad_joints: null  # a table of the bad joints in data.path: image, ref, pin
validation_boards: 60  # simulated ones, on which the threshold is set
batch_size: 256
replays: 0  # earlier batches that join each new one, mirrored; for a GPU
optimizer: muon
