# @package _global_
data:
  val_share: 0
  per_class: 200
