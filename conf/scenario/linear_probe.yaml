# The backbone frozen: only the heads learn.
name: linear_probe
frozen_stages: 4
