# Applied to tiles and crops of datasets. Each entry of `pixels` is an albumentations transform.
flips: true  # all eight mirrorings and quarter turns
zoom: 1.35  # up to this factor, either way
pixels:
  RandomBrightnessContrast: {brightness_limit: 0.15, contrast_limit: 0.3, p: 0.7}
  RandomGamma: {gamma_limit: [65, 150], p: 0.5}
  GaussianBlur: {sigma_limit: [0.3, 0.9], p: 0.2}
  Sharpen: {alpha: [0.1, 0.4], lightness: [1.0, 1.0], p: 0.2}
  GaussNoise: {std_range: [0.005, 0.03], p: 0.3}
