# Transferred up to the cut, and random after it.
name: reinit
before: tuned
frozen: false
cut: -2
after: new
part_lr: 0.001
