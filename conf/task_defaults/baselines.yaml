# @package _global_
data:
  val_share: 0  # cross-validation takes its place
