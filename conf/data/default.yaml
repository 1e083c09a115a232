path: null  # a COCO folder or file, or a list of them; with none, only simulated tiles are used
weights: null  # one for each path; equal by default
simulated: auto  # the share of simulated tiles; auto is half when fine-tuning on our classes, else 0
val: null  # a dataset to validate on; by default split off the training data
val_share: 0.15
simulated_val_images: 48
survey: auto  # find scale and polarity from each image; auto does if the images show boards
workers: auto
