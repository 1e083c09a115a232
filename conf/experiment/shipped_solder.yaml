# @package _global_
# The shipped solder segmenter, from random weights. With source=shipped and a new seed,
# it trains the shipped one on.
defaults:
  - override /task: solder

out: runs/shipped-solder
half: true
optimizer:
  lr: 0.003
  decay_share: 0.5
trainer:
  max_steps: 11200
  validate_every: 2000
  checkpoint_every: 250
