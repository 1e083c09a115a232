"""Reads joints with the ensemble, in validation and inspection alike."""

import numpy as np

from dataset_gen.simulate.defects import PART_FAULTS
from dataset_gen.terminals import ROLES
from dataset_gen.workmanship import PartLimits
from xray_detect.inference.joint_readings import Readings, any_risk
from xray_detect.inference.joint_views import ROLE_FACTS
from xray_detect.inference.plain_network import Network
from xray_detect.models.joint_layout import SIDEWAYS, mirror

_BATCH = 256
_SUSPECT = 0.3  # a chance far below the threshold; a second look at the rest changes no verdict


def read_joints(network: Network, inputs: np.ndarray) -> np.ndarray:
    """The outputs. Those of a suspect joint are the mean with those of its mirror image."""
    outputs = _in_batches(network, inputs)
    readings = Readings(outputs)
    of_part = np.stack([readings.chance(flag) for flag in (*PART_FAULTS, "misplaced")], axis=-1)
    risks = np.concatenate([usual_risks(readings, inputs), of_part], axis=-1)
    suspects = np.flatnonzero(any_risk(risks).mean(axis=1) > _SUSPECT)
    if len(suspects):
        mirror(mirrored := inputs[suspects])
        again = _in_batches(network, mirrored)
        again[..., SIDEWAYS] *= -1
        outputs[suspects] = (outputs[suspects] + again) / 2
    return outputs


def usual_risks(readings: Readings, inputs: np.ndarray) -> np.ndarray:
    """Under the default limits."""
    roles = np.array(ROLES)[inputs[:, -1, 0, ROLE_FACTS].argmax(axis=1)]
    return readings.risks(roles, [PartLimits()] * len(roles))


def _in_batches(network: Network, inputs: np.ndarray) -> np.ndarray:
    batches = (inputs[start : start + _BATCH] for start in range(0, len(inputs), _BATCH))
    return np.concatenate([network(batch.astype(np.float32, copy=False)) for batch in batches])
