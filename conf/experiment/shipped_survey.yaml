# @package _global_
# Adds the surveyor to the detector of `shipped` or `shipped_continued`, and stores both in fp16.
defaults:
  - override /task: survey

source: runs/shipped
out: runs/shipped-survey
half: true
optimizer:
  lr: 0.002
trainer:
  max_steps: 6000
  validate_every: 1000
  checkpoint_every: 250
