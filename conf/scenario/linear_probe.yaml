# The backbone frozen: only the heads learn.
name: linear_probe
before: frozen
part_lr: 0.01
