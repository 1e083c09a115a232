defaults:
  - _self_
  - task: detect
  - backbone: mobilenetv4
  - scenario: finetune
  - data: default
  - augmentation: default
  - optimizer: default
  - trainer: default
  - logger: default
  - sweep: default
  - optional task_defaults: ${task}
  - experiment: null

out: runs/${task.name}
source: imagenet  # where the first weights come from: imagenet, coco, shipped, or a model's path
seed: 0
half: false  # store the weights in fp16
