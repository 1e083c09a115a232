flips: true
zoom: 1.0
pixels: {}
