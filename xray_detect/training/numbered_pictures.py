"""Seeded specimens and impostors. They are slow to make, so the latest are kept and seen again."""

from functools import lru_cache

import numpy as np

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.impostors import random_impostor
from dataset_gen.simulate.solder_close_ups import random_specimen
from dataset_gen.simulate.solder_close_ups.specimen import Specimen

# Draw from no more numbers than these at a time.
SPECIMEN_POOL, IMPOSTOR_POOL = 160, 300


@lru_cache(maxsize=2 * SPECIMEN_POOL)
def numbered_specimen(seed: int, number: int) -> Specimen:
    return random_specimen(Dice(f"{seed} specimen {number}"))


@lru_cache(maxsize=2 * IMPOSTOR_POOL)
def numbered_impostor(seed: int, number: int) -> np.ndarray:
    return random_impostor(Dice(f"{seed} impostor {number}"))
