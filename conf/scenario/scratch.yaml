# Random weights: the control.
name: scratch
frozen_stages: 0
