"""One reader for each family of image files. `dataset_gen.radiograph` is their front door."""
