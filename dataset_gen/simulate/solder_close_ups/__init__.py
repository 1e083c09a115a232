"""Close-ups of solder pads and ball arrays, with exact masks.

A close-up has no scale, so lengths are in units of which the view spans about ten. Thicknesses are
mm of copper, as everywhere in the simulator.
"""

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.solder_close_ups.arrays import ball_array
from dataset_gen.simulate.solder_close_ups.pads import (
    bare_lands,
    die_attach,
    leadless_pad,
    power_tab,
    split_pads,
)
from dataset_gen.simulate.solder_close_ups.specimen import Specimen

_SUBJECTS = {
    leadless_pad: 2.6,
    power_tab: 1.4,
    split_pads: 2.8,
    die_attach: 1.1,
    bare_lands: 1.2,
    ball_array: 2.6,
}


def random_specimen(dice: Dice) -> Specimen:
    return dice.weighted(_SUBJECTS)(dice)
