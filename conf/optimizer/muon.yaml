name: muon  # any name that timm.optim knows
lr: auto  # 0.002 for a new detector, a fifth of that for a trained one, else scenario.part_lr
weight_decay: 0.02
warmup_steps: 30
decay_share: 0.5  # the rate falls linearly to zero over this last share of the steps
