"""Teach by painting: a few brush strokes for each class give a model that finds and measures blobs.

model = teach([PaintedScan(read_picture(path), strokes)])
model.save(Path("voids"))
inspection = PaintedInspector(Path("voids"), limits).inspect(read_radiograph(other), other)
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xray_detect.inspection.painting.inspector import PaintedInspector

__all__ = ["PaintedInspector", "is_painted_model", "painted_model_folder"]

DESCRIPTION_NAME = "painted.json"
EXAMPLES_NAME = "painted.safetensors"


def painted_model_folder(path: Path) -> Path:
    """A model is named by its folder or by either of its files."""
    return path.parent if path.name in (DESCRIPTION_NAME, EXAMPLES_NAME) else path


def is_painted_model(path: Path) -> bool:
    return (painted_model_folder(path) / DESCRIPTION_NAME).is_file()


def __getattr__(name: str) -> Any:
    """SciPy and scikit-image are imported only when a painted model is used."""
    if name != "PaintedInspector":
        raise AttributeError(name)
    from xray_detect.inspection.painting.inspector import PaintedInspector

    return PaintedInspector
