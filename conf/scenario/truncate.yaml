# Transferred up to the cut, and two new layers in place of the rest.
name: truncate
before: tuned
frozen: false
cut: stage3
after: dropped
part_lr: 0.001
