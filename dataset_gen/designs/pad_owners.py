"""Gives the pads of fabrication artwork to the parts that stand on them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial import KDTree

from dataset_gen.board import Pad, Side
from dataset_gen.designs.alignment import best_shift, count_matches
from dataset_gen.designs.artwork import Land
from dataset_gen.designs.draft import Draft, Footprint
from dataset_gen.designs.pad_claims import claim_pads
from dataset_gen.designs.source import DesignError

_SIDES: tuple[Side, ...] = ("top", "bottom")
_MIN_MATCHED_SHARE = 0.3  # of the table's rows; the rest are connectors and the like


def by_reference(draft: Draft, parts: Sequence[Footprint], lands: Sequence[Land]) -> None:
    """For artwork whose pads name their part. A panel names several parts alike."""
    owned: dict[Hashable, list[Pad]] = defaultdict(list)
    listed: dict[Hashable, list[Footprint]] = defaultdict(list)
    for land in lands:
        (owned[land.owner] if land.owner else draft.loose_pads).append(land.pad)
    for part in parts:
        listed[part.ref].append(part)
    is_panel = np.median([_copies(pads) for pads in owned.values()]) > 1
    for ref, pads in owned.items():
        namesakes = listed.pop(ref, [])
        if not namesakes:
            groups = _clusters(pads, _copies(pads)) if is_panel else [pads]
            draft.footprints += [_unlisted(str(ref), group) for group in groups]
            continue
        origins = KDTree([(part.x_mm, part.y_mm) for part in namesakes])
        for pad, nearest in zip(pads, origins.query(_centres(pads))[1]):
            namesakes[nearest].pads.append(_on_side_of(namesakes[nearest], pad))
        draft.footprints += namesakes
    # Parts on a side whose copper is missing have pads all the same.
    drawn = {land.pad.side for land in lands if not land.pad.hole}
    draft.footprints += [p for group in listed.values() for p in group if p.side not in drawn]


def by_geometry(draft: Draft, parts: Sequence[Footprint], lands: Sequence[Land]) -> None:
    """For plain artwork, with parts that are already lined up with it."""
    pads = [land.pad for land in lands]
    for pad, owner in zip(pads, claim_pads(parts, pads)):
        if owner < 0:
            draft.loose_pads.append(pad)
        else:
            parts[owner].pads.append(_on_side_of(parts[owner], pad))
    draft.footprints += parts


def line_up(
    parts: Sequence[Footprint], lands: Sequence[Land], evidence: Sequence[Footprint]
) -> list[Footprint]:
    """Move rows of a placement table onto the copper, judging by all rows (`evidence`).

    Tables often have an origin of their own, and some mirror the bottom side.
    """
    if not parts:
        return []
    points = {s: _centres([p for p in evidence if p.side == s]) for s in _SIDES}
    targets = {s: _likely_origins([land for land in lands if land.pad.side == s]) for s in _SIDES}
    drawn = [side for side in _SIDES if len(points[side]) and len(targets[side])]
    if not drawn:
        raise DesignError("the copper layer that the placed parts stand on is missing. Add it")
    signs = {"top": (1,), "bottom": (1, -1)}
    shifts = [
        best_shift(points[side] * (sign, 1), targets[side])[0]
        for side in drawn
        for sign in signs[side]
    ]
    trees = {side: KDTree(targets[side]) for side in drawn}

    def score(move: tuple[tuple[float, float], int], side: Side) -> int:
        shift, sign = move
        flip = (sign if side == "bottom" else 1, 1)
        return count_matches(points[side] * flip + shift, trees[side]) if side in drawn else 0

    options = [(shift, sign) for sign in (1, -1) for shift in shifts]
    common = max(options, key=lambda option: sum(score(option, side) for side in drawn))
    moves = dict.fromkeys(_SIDES, common)
    apart = max(options, key=lambda option: score(option, "bottom"))
    if score(apart, "bottom") > 2 * score(common, "bottom") + 4:  # mirrored about another line
        moves["bottom"] = apart
    matched = sum(score(moves[side], side) for side in drawn)
    if matched < _MIN_MATCHED_SHARE * sum(len(points[side]) for side in drawn):
        raise DesignError(
            f"only {matched} parts of the placement table can be put on the Gerber files' pads. "
            "Check that both are of the same board and revision, and the table's unit"
        )
    return [_shifted(part, *moves[part.side]) for part in parts]


def _shifted(part: Footprint, shift: tuple[float, float], bottom_sign: int) -> Footprint:
    sign = bottom_sign if part.side == "bottom" else 1
    x, y = sign * part.x_mm + shift[0], part.y_mm + shift[1]
    pin = part.pin_one_mm and (sign * part.pin_one_mm[0] + shift[0], part.pin_one_mm[1] + shift[1])
    return replace(part, x_mm=x, y_mm=y, pin_one_mm=pin, pads=[])


def _likely_origins(lands: Sequence[Land]) -> np.ndarray:
    """The middle of each named part; else of each pair of like neighbours, as under a chip."""
    owned = defaultdict(list)
    for land in lands:
        owned[land.owner].append(land.pad)
    pads = [land.pad for land in lands]
    if len(pads) < 2:
        return _centres(pads)
    centres, areas = _centres(pads), np.array([pad.width_mm * pad.height_mm for pad in pads])
    neighbours = KDTree(centres).query(centres, min(6, len(pads)))[1][:, 1:]
    alike = np.isclose(areas[neighbours], areas[:, None], rtol=0.02)
    middles = [_middle(group) for owner, group in owned.items() if owner]
    return np.vstack([((centres[neighbours] + centres[:, None]) / 2)[alike], *middles])


def _centres(items: Sequence[Pad] | Sequence[Footprint]) -> np.ndarray:
    return np.array([(item.x_mm, item.y_mm) for item in items]).reshape(-1, 2)


def _middle(pads: Sequence[Pad]) -> np.ndarray:
    centres = _centres(pads)
    return (centres.min(axis=0) + centres.max(axis=0)) / 2


def _on_side_of(part: Footprint, pad: Pad) -> Pad:
    return replace(pad, side=part.side) if pad.hole else pad


def _copies(pads: Sequence[Pad]) -> int:
    return min(Counter(pad.name for pad in pads).values())


def _clusters(pads: Sequence[Pad], count: int) -> list[list[Pad]]:
    if count < 2:
        return [list(pads)]
    groups = defaultdict(list)
    for pad, label in zip(pads, fclusterdata(_centres(pads), count, "maxclust")):
        groups[label].append(pad)
    return list(groups.values())


def _unlisted(ref: str, pads: list[Pad]) -> Footprint:
    """A part known only by its pads. Through-hole parts are taken to be on top."""
    sides = Counter(pad.side for pad in pads if not pad.hole).most_common(1)
    x, y = _middle(pads).tolist()
    if len(pads) == 2:
        first, second = sorted(pads, key=lambda pad: pad.name)
        rotation = math.degrees(math.atan2(first.y_mm - second.y_mm, second.x_mm - first.x_mm))
    else:
        rotation = float(np.median([pad.rotation_deg % 90 for pad in pads]))
    part = Footprint(ref, "", x, y, round(rotation, 1), sides[0][0] if sides else "top")
    part.pads = [_on_side_of(part, pad) for pad in pads]
    return part
