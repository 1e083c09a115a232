# @package _global_
# The sweep behind docs/study.md, which says how to make its three datasets.
defaults:
  - override /task: classify
  - override /augmentation: flips

out: study/runs
task: {crop_px: 64}
data:
  path: study/simulated
  test: [study/unseen, study/real]
  held_out_per_class: 50
trainer: {max_steps: 100, validate_every: 50, checkpoint_every: 1000}

sweep:
  grids:
    - - scenario=scratch,linear_probe,finetune,freeze,reinit,truncate,gradual
      - data.per_class=10,100
      - optimizer.lr=1e-3,3e-3,1e-2
    - - source=shipped
      - scenario=linear_probe,finetune,freeze,reinit,truncate,gradual
      - data.per_class=10,100
      - optimizer.lr=1e-3,3e-3,1e-2
