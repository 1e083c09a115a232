# @package _global_
# Trains the shipped detector on, as after a change to the simulator. Give each run a new seed.
source: shipped
out: runs/shipped
seed: 10
half: true
data:
  simulated_val_images: 150
optimizer:
  lr: 0.0008
  decay_share: 0.9
trainer:
  max_steps: 8500
  validate_every: 1000
  checkpoint_every: 250
