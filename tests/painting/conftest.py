import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))

from painted_scenes import STROKES, pad

from xray_detect.inspection.painting.picture import Picture
from xray_detect.inspection.painting.teaching import PaintedScan, teach


@pytest.fixture(scope="session")
def void_model(tmp_path_factory):
    """The folder of a model that was taught at 0.01 mm for each pixel."""
    folder = tmp_path_factory.mktemp("painted")
    teach([PaintedScan(Picture(pad(), None, 0.01), STROKES)]).save(folder)
    return folder
