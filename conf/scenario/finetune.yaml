# Everything transferred and trained.
name: finetune
before: tuned
part_lr: 0.001
