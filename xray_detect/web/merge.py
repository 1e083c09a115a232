"""Lays a person's corrections over the proposals of whichever model ran last."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.geometry import bounds, box_ious, box_overlaps
from xray_detect.web.items import Part

_SAME_PART_IOU = 0.5
_STRIP_PARTS = 200


def basis_of(proposals: Detections) -> str:
    """A name that changes whenever the proposals do."""
    content = proposals.boxes_xyxy_px.tobytes() + "\n".join(proposals.class_names.tolist()).encode()
    return hashlib.sha256(content).hexdigest()[:12]


def merged(proposals: Detections, corrections: Sequence[Part]) -> list[Part]:
    """The corrections, and the proposals that none of them speaks of."""
    basis = basis_of(proposals)
    corrected_ids = {part.id for part in corrections}
    untouched = [part for part in _proposed(proposals, basis) if part.id not in corrected_ids]
    earlier = [part for part in corrections if part.basis != basis]
    heirs: dict[str, Part] = {}
    replaced = set()
    for _, correction, proposal in sorted(_likenesses(earlier, untouched), key=lambda p: -p[0]):
        if correction.id not in heirs and proposal.id not in replaced:
            replaced.add(proposal.id)
            # A design that is placed later still gives the part its reference and value.
            attributes = proposal.attributes | correction.attributes
            heirs[correction.id] = correction.model_copy(update={"attributes": attributes})
    return [
        *(heirs.get(part.id, part) for part in corrections),
        *(part for part in untouched if part.id not in replaced),
    ]


def _proposed(proposals: Detections, basis: str) -> Iterator[Part]:
    columns = (proposals.boxes_xyxy_px.round(2), proposals.class_names, proposals.scores)
    rows = zip(*(column.tolist() for column in (*columns, proposals.ignored)), proposals.attributes)
    for number, (box, class_name, score, ignored, attributes) in enumerate(rows):
        yield Part(
            id=f"{basis}-{number}",
            state="proposed",
            box_xyxy_px=box,
            class_name=class_name,
            basis=basis,
            proposed_xyxy_px=box,
            score=None if np.isnan(score) else score,
            ignored=ignored,
            attributes=attributes,
        )


def _likenesses(
    corrections: Sequence[Part], proposals: Sequence[Part]
) -> Iterator[tuple[float, Part, Part]]:
    """Pairs that may be the same part. Going by strips spares comparing all with all."""
    boxes = np.array([part.box_xyxy_px for part in proposals]).reshape(-1, 4)
    by_x = sorted(corrections, key=lambda part: part.box_xyxy_px[0])
    for start in range(0, len(by_x), _STRIP_PARTS):
        strip = by_x[start : start + _STRIP_PARTS]
        now = np.array([part.box_xyxy_px for part in strip])
        before = np.array([part.proposed_xyxy_px or part.box_xyxy_px for part in strip])
        extent = np.array([bounds(np.vstack([now, before]).reshape(-1, 2))])
        near = np.flatnonzero(box_overlaps(extent, boxes)[0])
        ious = np.maximum(box_ious(now, boxes[near]), box_ious(before, boxes[near]))
        for row, column in np.argwhere(ious >= _SAME_PART_IOU).tolist():
            correction, proposal = strip[row], proposals[near[column]]
            refs = correction.attributes.get("ref"), proposal.attributes.get("ref")
            if all(refs) and refs[0] != refs[1] and correction.state != "corrected":
                continue  # two parts, back to back
            # The score counts, or a faint duplicate would be replaced and the real one stay.
            likeness = ious[row, column] + (proposal.score or 1) + (refs[0] == refs[1])
            same_class = correction.class_name == proposal.class_name
            yield likeness + 0.1 * same_class, correction, proposal
