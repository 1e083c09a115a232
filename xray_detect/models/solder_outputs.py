"""What the solder segmenter's outputs mean. Needs no torch."""

STRIDE_PX = 2  # of its maps
# Any solder on a board; the pads and balls that a close-up is of; voids in either.
MAPS = ("solder", "subject", "void")
# What the whole picture is. A close-up with dense material bright is "inverted".
PICTURE_KINDS = ("close_up", "inverted", "board", "other")
