# A progressively grown GAN, which makes more crops of each class.
name: gan
regions: part  # or joints: the two ends of a part, which are then set into real parts
crop_px: 64  # a power of two
either_polarity: false  # true for radiographs of mixed polarity
width: 32  # channels of the last layers
batch_size: 16
classes: null  # those to learn and make; all by default
samples: 100  # of each class
truncation: 0.7  # the spread of the noise; lower gives more typical and less varied samples
judge: backbone  # or local: the features of the classifier that checks the samples
generator: null  # an earlier run, to draw from it without training
autoencoder_steps: 600
optimizer: adam
