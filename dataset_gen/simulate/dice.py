"""Seeded random choices, in the words that the simulator uses."""

import math
import random
from collections.abc import Mapping
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

Choice = TypeVar("Choice")


class Dice(random.Random):
    """Python's generator, as it draws single numbers several times faster than NumPy's."""

    @classmethod
    def of(cls, rng: np.random.Generator) -> Self:
        return cls(int(rng.integers(2**63)))

    @cached_property
    def arrays(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(63))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def within(self, limit: float) -> float:
        return self.uniform(-limit, limit)

    def sign(self) -> int:
        return self.choice((-1, 1))

    def weighted(self, weights: Mapping[Choice, float]) -> Choice:
        return self.choices(list(weights), list(weights.values()))[0]
