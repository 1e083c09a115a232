# Teaches the surveyor of the model named by `source`, and leaves its detector as it is.
name: survey
batch_size: 64
optimizer: muon
