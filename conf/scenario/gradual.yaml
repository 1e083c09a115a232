# The heads learn first, then stage after stage joins in, each more slowly.
name: gradual
before: gradual
thaw_share: 0.4  # of the steps, after which every stage learns
lr_decay: 0.7  # a stage's rate, as a share of the next one's
part_lr: 0.001
