import pytest

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.procedural.catalogue import Library
from dataset_gen.simulate.procedural.layout import _CHIPS, _LARGE, _MEDIUM


@pytest.mark.parametrize("maker", [*_LARGE, *_MEDIUM, *_CHIPS], ids=lambda maker: maker.__name__)
def test_even_the_rarest_package_has_lands_of_some_size(maker):
    """One that has none would end a long training run."""
    dice = Dice(0)
    for _ in range(1500):
        package = maker(Library(dice, dice.randrange(4), dice.random(), "rect"))
        assert len(package.lands) >= 2, package
        assert min(min(land.w, land.h) for land in package.lands) > 0.1, package
