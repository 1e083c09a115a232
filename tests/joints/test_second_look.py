import numpy as np

from xray_detect.inference.second_look import read_joints
from xray_detect.models import joint_layout as layout

OPEN = layout.FLAG_LOGITS.start + layout.FLAGS.index("open")


def lopsided_network(views):
    """It sees an open in the top row alone, and overrates every move down by 1."""
    outputs = np.zeros((len(views), 2, layout.OUTPUT_COUNT), np.float32)
    outputs[..., layout.FLAG_LOGITS] = -20
    outputs[..., layout.BIN_LOGITS] = 30 * np.tile(
        np.eye(layout.BIN_COUNT)[[8, 0, 8, 0, 0]].ravel(), (2, 1)
    )
    outputs[..., OPEN] = views[:, 0, 0, :1]
    outputs[..., layout.SIDEWAYS] = views[:, 1, -1, :1] - views[:, 1, 0, :1] + 1
    return outputs


def test_a_suspect_joint_is_also_read_mirrored_and_a_sound_one_once():
    views = np.zeros((300, layout.CHANNEL_COUNT, layout.VIEW_PX, layout.VIEW_PX), np.float16)
    views[:, 0, 0], views[:, 0, -1], views[:, 1, -1] = -9, -3, 0.5
    views[[7, 290], 0, 0] = 5
    given = views.copy()
    outputs = read_joints(lopsided_network, views)[:, 0]
    assert np.flatnonzero(outputs[:, OPEN] != -9).tolist() == [7, 290]
    assert outputs[[7, 290], OPEN].tolist() == [1, 1]
    assert outputs[[0, 7], layout.SIDEWAYS].tolist() == [1.5, 0.5]
    assert np.array_equal(views, given)
