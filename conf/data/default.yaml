path: null  # a dataset, or a list of them; with none, a detector learns from simulated tiles
weights: null  # one for each path; equal by default
simulated: auto  # the share of simulated tiles; auto is half when fine-tuning on our classes, else 0
val: null  # a dataset to validate on; by default split off the training data
val_share: 0.15
test: null  # a dataset, or a list of them, to score the kept model on; nothing is chosen by it
fraction: 1.0  # of the training examples; a smaller fraction is part of every larger one
per_class: null  # for classify and localize: at most this many training parts of each class
held_out_per_class: null  # likewise, of the parts to validate and test on
cache_features: true  # compute a frozen backbone's features once, where augmentation is off
simulated_val_images: 48
survey: auto  # find scale and polarity from each image; auto does if the images show boards
workers: auto
