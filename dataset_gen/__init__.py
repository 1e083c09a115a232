"""From design files and radiographs to COCO datasets."""
