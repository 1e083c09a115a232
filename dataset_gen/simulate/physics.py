"""Beer-Lambert attenuation of a tungsten tube's spectrum.

Each material counts as the thickness of copper that stops as much of the beam, so that a board
adds up in one array. That thickness then goes through the whole spectrum, which hardens the beam.
"""

import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

_ENERGIES_KEV = np.arange(12.0, 161.0, 2.0)
_TABLE_STEP_MM = 0.001
_TABLE_MM = np.arange(0, 8, _TABLE_STEP_MM)
_TYPICAL_BOARD_COPPER_MM = 0.2  # the beam is weighed as it is behind a board


class Materials(NamedTuple):
    """For each material, the mm of copper that one mm of it equals."""

    copper: float
    tin: float
    leaded_solder: float
    steel: float
    aluminium: float
    gold: float
    silver: float
    tantalum: float
    titanate: float
    ferrite: float
    alumina: float
    silicon: float
    laminate: float
    mould: float
    plastic: float


# Formula and density in g/cm³. Those of the composites are typical values, not one product's.
_COMPOSITIONS = {
    "copper": ("Cu", 8.96),
    "tin": ("Sn", 7.38),  # SAC305 solder is 96.5% tin
    "leaded_solder": ("Sn0.748Pb0.252", 8.4),  # 63/37 by mass
    "steel": ("Fe0.72Cr0.19Ni0.09", 7.9),
    "aluminium": ("Al", 2.7),
    "gold": ("Au", 19.3),
    "silver": ("Ag", 10.5),
    "tantalum": ("Ta", 6.0),  # a sintered, porous anode
    "titanate": ("BaTiO3", 5.9),
    "ferrite": ("Ni0.5Zn0.5Fe2O4", 5.0),
    "alumina": ("Al2O3", 3.8),
    "silicon": ("Si", 2.33),
    "laminate": ("C21H23O17Si5Ca2Al1.5Br0.7", 1.85),  # E-glass in brominated epoxy
    "mould": ("C8H9O21Si10", 1.95),  # epoxy filled with silica
    "plastic": ("C12H12O6Si", 1.5),
}


@cache
def attenuation_per_mm(material: str, kind: str = "total") -> np.ndarray:
    """Linear attenuation at each energy, from the Elam tables; "incoh" is Compton's share."""
    with warnings.catch_warnings():  # or its import turns every warning on
        import xraydb  # takes most of a second, and only rendering needs it

    formula, density = _COMPOSITIONS[material]
    return xraydb.material_mu(formula, _ENERGIES_KEV * 1000, density=density, kind=kind) / 10


@dataclass(frozen=True)
class Beam:
    tube_kv: float
    filter_aluminium_mm: float
    # Light materials scatter more than they absorb, and some of that reaches the detector anyway.
    scatter_lost: float = 1.0

    @cached_property
    def spectrum(self) -> np.ndarray:
        """Each energy's share of the signal: Kramers' law, filtered, on an integrating detector."""
        emitted = (self.tube_kv - _ENERGIES_KEV).clip(0)
        signal = emitted * np.exp(-attenuation_per_mm("aluminium") * self.filter_aluminium_mm)
        return signal / signal.sum()

    @cached_property
    def materials(self) -> Materials:
        weights = self.spectrum * np.exp(-attenuation_per_mm("copper") * _TYPICAL_BOARD_COPPER_MM)
        refill = 1 - self.scatter_lost
        losses = [
            weights @ (attenuation_per_mm(name) - refill * attenuation_per_mm(name, "incoh"))
            for name in Materials._fields
        ]
        return Materials(*(float(loss / losses[0]) for loss in losses))

    def transmission(self, copper_mm: np.ndarray) -> np.ndarray:
        knots_mm = _TABLE_MM[-1] * np.linspace(0, 1, 200) ** 3
        passed = np.exp(-np.outer(knots_mm, attenuation_per_mm("copper"))) @ self.spectrum
        table = np.interp(_TABLE_MM, knots_mm, passed).astype(np.float32)
        return table.take((copper_mm / _TABLE_STEP_MM + 0.5).astype(np.int32), mode="clip")
