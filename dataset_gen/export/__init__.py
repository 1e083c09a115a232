"""Other forms of a COCO dataset: splits, crops and YOLO."""
