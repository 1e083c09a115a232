"""One page of a scan with all that is known of it: pixels, labels and corrections."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

from dataset_gen.overlay import class_colour
from xray_detect.web.designs import placements_of
from xray_detect.web.items import Item, Part
from xray_detect.web.merge import basis_of, merged
from xray_detect.web.pyramid import pyramid_of
from xray_detect.web.reviews import Key, Review
from xray_detect.web.sources import Result
from xray_detect.web.verdicts import inspection_of
from xray_detect.web.workspace import Workspace


@dataclass(frozen=True)
class Sheet:
    pixels: dict[str, Any]
    result: Result
    review: Review
    class_names: list[str]
    inspection: dict[str, Any] | None

    @classmethod
    def of(cls, workspace: Workspace, key: Key) -> Self:
        pixels = pyramid_of(workspace.path_of(key[0]), key[1]).facts
        class_names = [*workspace.class_names(), *workspace.reviews.class_names()]
        inspection = inspection_of(workspace, key, pixels["digest"])
        result, review = workspace.result(key), workspace.reviews.read(key)
        return cls(pixels, result, review, class_names, inspection)

    def as_json(self) -> dict[str, Any]:
        labelling, extras = self.result.labelling, self.result.extras
        pixel_size = labelling.pixel_size_mm, labelling.pixel_size_source
        if not labelling.pixel_size_mm:
            pixel_size = self.pixels["pixel_size_mm"], "tag"
        placements = placements_of(extras)
        return asdict(self.result.entry) | {
            "pixels": self.pixels,
            "pixel_size_mm": pixel_size[0],
            "pixel_size_source": pixel_size[1],
            "min_score": self.result.min_score,
            "basis": basis_of(labelling.parts),
            "revision": self.review.revision,
            "items": self._items(),
            "colours": colours_of([*self.class_names, *labelling.parts.class_names.tolist()]),
            "mm_to_px": placements[0]["top"].tolist() if placements else None,
            "columns": self.result.columns,
            "inspection": self.inspection,
            "warnings": self._warnings(),
        }

    def _items(self) -> list[Item]:
        corrections = [item for item in self.review.items if isinstance(item, Part)]
        digest = self.pixels["digest"]  # what was said of other pixels is kept, but not shown
        marks = [
            item
            for item in self.review.items
            if not isinstance(item, Part) and getattr(item, "digest", digest) == digest
        ]
        return [*merged(self.result.labelling.parts, corrections), *marks]

    def _warnings(self) -> list[str]:
        warnings = []
        if self.inspection and self.inspection["verdict"] == "changed":
            warnings.append("The file has changed since it was inspected; inspect it again.")
        elif self.result.digest not in (None, self.pixels["digest"]):
            warnings.append("The file has changed since it was labelled; label it again.")
        elif self.result.size_px not in (None, (self.pixels["width"], self.pixels["height"])):
            warnings.append("The boxes were drawn on an image of another size; label it again.")
        if self.review.items and self.review.digest != self.pixels["digest"]:
            warnings.append("The file has changed since it was corrected; check the corrections.")
        return warnings


def colours_of(class_names: Iterable[str]) -> dict[str, str]:
    """The overlays' colours, for CSS."""
    return {
        name: f"#{bytes(class_colour(name)[::-1]).hex()}" for name in dict.fromkeys(class_names)
    }
