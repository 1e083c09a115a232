# @package _global_
# Trains the shipped joint ensemble on; give each run a new seed. With scenario=scratch it starts anew.
defaults:
  - override /task: joints

source: shipped
out: runs/shipped-joints
seed: 7
half: true
task:
  validation_boards: 150
optimizer:
  lr: 0.0015
  decay_share: 0.9
trainer:
  max_steps: 9000
  validate_every: 3000
  checkpoint_every: 500
