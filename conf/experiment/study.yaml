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
    - [scenario=scratch, "data.per_class=10,100", "optimizer.lr=1e-3,3e-3,1e-2"]
    - - scenario=linear_probe
      - source=imagenet,shipped
      - data.per_class=10,100
      - optimizer.lr=1e-3,3e-3,1e-2,3e-2
    - - scenario=finetune,freeze,reinit,truncate,gradual
      - source=imagenet,shipped
      - data.per_class=10,100
      - optimizer.lr=3e-4,1e-3,3e-3
    # The spread over seeds.
    - [scenario=scratch, "data.per_class=10,100", optimizer.lr=3e-3, "seed=1,2"]
    - - scenario=truncate
      - source=imagenet,shipped
      - data.per_class=10,100
      - optimizer.lr=1e-3
      - seed=1,2
    # More data, and the time to use it.
    - - scenario=scratch
      - data.per_class=500
      - optimizer.lr=3e-3
      - trainer.max_steps=800
      - trainer.validate_every=100
    - - scenario=truncate
      - source=imagenet,shipped
      - data.per_class=500
      - optimizer.lr=1e-3
      - trainer.max_steps=800
      - trainer.validate_every=100
    # The most that ten examples give.
    - - scenario=truncate
      - source=shipped
      - scenario.frozen=false,true
      - augmentation=default
      - data.per_class=10
      - optimizer.lr=1e-3
      - trainer.max_steps=300
    - - backbone=resnet18
      - scenario=scratch,finetune
      - data.per_class=100
      - optimizer.lr=1e-3,3e-3
    - [backbone=resnet18, scenario=linear_probe, data.per_class=100, "optimizer.lr=3e-3,1e-2"]
