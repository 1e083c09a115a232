# @package _global_
# Trains the shipped joint ensemble on; give each run a new seed. With scenario=scratch it starts anew.
defaults:
  - override /task: joints

source: shipped
out: runs/shipped-joints
seed: 4
half: true
task:
  validation_boards: 150
optimizer:
  lr: 0.003
  decay_share: 0.75
trainer:
  max_steps: 10500
  validate_every: 3500
  checkpoint_every: 500
