max_steps: 600
validate_every: 200
checkpoint_every: 50
accelerator: auto
devices: 1
precision: auto
threads: auto  # of torch, on a CPU
