# Random weights: the control.
name: scratch
before: new
part_lr: 0.003
