import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.simulate.physics import Beam, attenuation_per_mm
from dataset_gen.simulate.sketch import Sketch

AT_60_KEV = 24  # the table starts at 12 keV, in steps of 2


@pytest.mark.parametrize(
    ("material", "cm2_per_g", "density"),  # NIST's mass attenuation coefficients at 60 keV
    [("copper", 1.593, 8.96), ("aluminium", 0.2778, 2.7), ("tin", 6.564, 7.38)],
)
def test_attenuation_agrees_with_nist(material, cm2_per_g, density):
    expected = cm2_per_g * density / 10
    assert attenuation_per_mm(material)[AT_60_KEV] == pytest.approx(expected, rel=0.01)


def test_the_beam_hardens():
    none, thin, double = Beam(90, 1).transmission(np.array([0, 0.2, 0.4], np.float32))
    assert none == pytest.approx(1)
    assert thin**2 < double < thin


def test_a_capacitor_is_far_denser_than_a_resistor():
    materials = Beam(90, 1).materials
    assert materials.copper == 1
    assert materials.titanate > 15 * materials.alumina


@given(st.floats(0.3, 2), st.floats(-0.5, 0.5))
def test_shapes_have_their_volumes(diameter, x):
    volumes = {
        lambda s: s.ball(1, x, 0, diameter): np.pi * diameter**3 / 6,
        lambda s: s.rod(1, x, 0, 2, diameter): np.pi * diameter**2 / 2,
        lambda s: s.box(0.5, x, 0.2, diameter, 1): diameter / 2,
        lambda s: s.ring(1, x, 0, diameter, 0.05): np.pi * 0.05 * (diameter - 0.05),
    }
    for draw, volume in volumes.items():
        sketch = Sketch(2, 2, 60)
        draw(sketch)
        assert sketch.values.sum() / 60**2 == pytest.approx(volume, rel=0.03)
