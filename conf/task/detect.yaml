name: detect
head: compact  # or stock: torchvision's own proposal network and box head
pyramid_channels: 64
box_head_width: 256
tile_px: 320
batch_size: 8
replays: 0  # earlier batches that join each new one, turned and in another tone; for a GPU
optimizer: muon
