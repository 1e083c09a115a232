# Everything transferred and trained.
name: finetune
frozen_stages: 0
