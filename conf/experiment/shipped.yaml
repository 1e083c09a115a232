# @package _global_
# The shipped detector, from ImageNet weights. Follow it with shipped_survey.
out: runs/shipped
data:
  survey: false
  simulated_val_images: 150
optimizer:
  lr: 0.0018
  decay_share: 0.5
trainer:
  max_steps: 15500
  validate_every: 1000
  checkpoint_every: 250
