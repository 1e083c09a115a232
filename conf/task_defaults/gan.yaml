# @package _global_
trainer:
  max_steps: 20000
  validate_every: 1000
  checkpoint_every: 250
optimizer:
  lr: 0.012  # the critic's; the generator has a third of it
  decay_share: 0.3
