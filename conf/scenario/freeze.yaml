# Everything transferred, and frozen up to the cut.
name: freeze
before: frozen
cut: stage2
after: tuned
part_lr: 0.001
