max_steps: 600
validate_every: 200
patience: null  # stop after this many validations without a new best
checkpoint_every: 50
accelerator: auto
devices: 1
precision: auto
threads: auto  # of torch, on a CPU
