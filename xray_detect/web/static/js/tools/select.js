// Picking, moving and resizing. Only what is selected can be dragged, so panning edits nothing.

import { corrected, moved, tidied } from "../edits.js";
import {
  areaOf,
  boundsOf,
  boxOf,
  contains,
  cornersOf,
  distance,
  distanceToSegment,
} from "../geometry.js";
import { textBoxes } from "../layers/marks.js";
import { filters } from "../scene.js";

const GRIP_PX = 7;
const EDGE_GRIPS_FROM_PX = 36;

/** @typedef {{ at: Point; cursor: string; dragged(to: Point): Shape }} Grip */

/** @param {Scene} scene @param {Stage} stage @returns {Tool & {layer: Layer}} */
export function selectTool(scene, stage) {
  const { camera } = stage;
  /** @type {Box | null} */
  let marquee = null;

  /**
   * The smallest first.
   * @param {Point} at
   * @returns {Shape[]}
   */
  function shapesAt(at) {
    const marks = scene.marks.filter((mark) => {
      const text = textBoxes.get(mark);
      return (
        (text && contains(text, at)) ||
        distanceToSegment(at, mark.start_px, mark.end_px) * camera.scale < GRIP_PX
      );
    });
    const isShown = filters.boxes && scene.tab === "parts";
    const parts = [...new Set([...(isShown ? scene.shownParts : []), ...scene.selectedParts])]
      .filter((part) => contains(part.box_xyxy_px, at, 2 / camera.scale))
      .sort((a, b) => areaOf(a.box_xyxy_px) - areaOf(b.box_xyxy_px));
    return [...marks, ...parts];
  }

  /** @returns {Grip[]} */
  function grips() {
    if (scene.selection.size !== 1) return [];
    const shape = scene.draft.get(scene.selected[0].id) ?? scene.selected[0];
    if (shape.kind === "part") return boxGrips(scene, shape, camera);
    const ends = /** @type {const} */ (["end_px", "start_px"]);
    if (!distance(shape.start_px, shape.end_px)) return [];
    return ends.map((end) => ({
      at: shape[end],
      cursor: "crosshair",
      dragged: (to) => ({ ...shape, [end]: to }),
    }));
  }

  /** @param {Point} at */
  const gripAt = (at) => grips().find((grip) => distance(grip.at, at) * camera.scale < GRIP_PX);

  /**
   * A package that fills the view leaves nowhere else to pan by.
   * @param {Shape[]} under
   */
  const isHeld = (under) =>
    under.some(
      (shape) =>
        scene.selection.has(shape.id) &&
        !cornersOf(camera.view).every((corner) => contains(boxOf(shape), corner)),
    );

  /** @param {(to: Point) => Shape[]} shapesFor @returns {Gesture} */
  const dragging = (shapesFor) => ({
    move: (to) => scene.preview(shapesFor(to)),
    drop(to) {
      scene.preview([]);
      scene.review.edit(shapesFor(to));
    },
    cancel: () => scene.preview([]),
  });

  /** @param {Point} from @param {Shape | undefined} shape @returns {Gesture} */
  function extending(from, shape) {
    /** @param {Box | null} box */
    const show = (box) => {
      marquee = box;
      stage.repaint();
    };
    return {
      move: (to) => show(boundsOf([from, to])),
      drop(to) {
        const inside = scene.shownParts.filter((part) =>
          cornersOf(part.box_xyxy_px).every((c) => contains(boundsOf([from, to]), c)),
        );
        show(null);
        scene.select([...scene.selection, ...inside.map((part) => part.id)]);
      },
      click: () => shape && scene.select(toggled(scene.selection, shape.id)),
      cancel: () => show(null),
    };
  }

  return {
    hint: "Click a box to select it, and again for the one behind. Drag to pan; Shift-drag selects many.",
    press(at, event) {
      const [under, grip, held] = [shapesAt(at), gripAt(at), scene.selected];
      if (event.shiftKey) return extending(at, under[0]);
      if (grip) return dragging((to) => [grip.dragged(to)]);
      const next =
        under[(under.findIndex((shape) => scene.selection.has(shape.id)) + 1) % under.length];
      const click = () => {
        if (scene.tab === "findings") scene.ruling?.pickAt(at, GRIP_PX / camera.scale);
        scene.select(next ? [next.id] : []);
      };
      return isHeld(under)
        ? { ...dragging((to) => moved(scene, held, [to[0] - at[0], to[1] - at[1]])), click }
        : { click };
    },
    hover(at) {
      const under = shapesAt(at);
      if (scene.hovered !== (under[0]?.id ?? null)) {
        scene.hovered = under[0]?.id ?? null;
        scene.repaint();
      }
      return gripAt(at)?.cursor ?? (isHeld(under) ? "move" : under.length ? "pointer" : "grab");
    },
    layer(context) {
      Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000", lineWidth: 1 });
      for (const grip of grips()) {
        const [x, y] = camera.toScreen(grip.at).map((value) => Math.round(value) - 3.5);
        context.fillRect(x, y, 7, 7);
        context.strokeRect(x, y, 7, 7);
      }
      if (!marquee) return;
      const [x0, y0, x1, y1] = camera.boxOnScreen(marquee);
      Object.assign(context, { fillStyle: "#5aa9ff40" }).fillRect(x0, y0, x1 - x0, y1 - y0);
    },
  };
}

/** @param {Set<string>} ids @param {string} id */
export function toggled(ids, id) {
  return ids.has(id) ? [...ids].filter((other) => other !== id) : [...ids, id];
}

/** @param {Camera} camera @param {number} dx @param {number} dy */
function resizeCursor(camera, dx, dy) {
  const [column, row] = camera.axes.map(([x, y]) => 1 + x * dx + y * dy);
  return `${["n", "", "s"][row]}${["w", "", "e"][column]}-resize`;
}

/**
 * Corners and, with room for them, edges.
 * @param {Scene} scene
 * @param {Part} part
 * @param {Camera} camera
 * @returns {Grip[]}
 */
function boxGrips(scene, part, camera) {
  const [box, { scale }] = [part.box_xyxy_px, camera];
  const [width, height] = [(box[2] - box[0]) * scale, (box[3] - box[1]) * scale];
  if (Math.max(width, height) < 2 * GRIP_PX) return [];
  const [columns, rows] = [width, height].map((side) =>
    side < EDGE_GRIPS_FROM_PX ? [0, 2] : [0, 1, 2],
  );
  return columns
    .flatMap((column) =>
      rows.filter((row) => row !== 1 || column !== 1).map((row) => [column, row]),
    )
    .map(([column, row]) => ({
      at: [box[0] + ((box[2] - box[0]) * column) / 2, box[1] + ((box[3] - box[1]) * row) / 2],
      cursor: resizeCursor(camera, column - 1, row - 1),
      dragged([x, y]) {
        /** @type {Box} */
        const changed = [...box];
        if (column !== 1) changed[column] = x;
        if (row !== 1) changed[row + 1] = y;
        return corrected(part, { box_xyxy_px: tidied(scene, changed) });
      },
    }));
}
