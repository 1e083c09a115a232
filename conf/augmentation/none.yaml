flips: false
zoom: 1.0
pixels: {}
