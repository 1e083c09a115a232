// Painting examples, and taking them away.

import { clamp, distance, distanceToSegment } from "../geometry.js";
import { brush } from "../painting.js";

const ERASER_REACH_PX = 6;
const MOST_POINTS = 20_000;

/** @param {Desk} desk @returns {Tool} */
export function brushTool({ scene }) {
  const { painting, review, extent } = scene;
  /** @param {Point | null} at */
  const point = (at) => {
    painting.pointer = at;
    scene.repaint();
    return "crosshair";
  };
  const dry = () => {
    painting.wet = null;
    scene.repaint();
  };
  /** @param {Point} at @returns {Point} */
  const rounded = ([x, y]) => [
    Math.round(clamp(x, -extent[2], 2 * extent[2]) * 10) / 10,
    Math.round(clamp(y, -extent[3], 2 * extent[3]) * 10) / 10,
  ];
  return {
    hint: "Paint short strokes well inside examples of the class. Digits choose it; hold Space to pan.",
    hover: point,
    leave: () => point(null),
    press(start) {
      /** @type {Stroke} */
      const stroke = (painting.wet = {
        kind: "stroke",
        id: crypto.randomUUID(),
        digest: scene.sheet.pixels.digest,
        order: (painting.strokes.at(-1)?.order ?? 0) + 1,
        label: brush.label,
        points_px: [rounded(start)],
        radius_px: brush.widthPx / 2,
      });
      const finish = () => {
        dry();
        review.edit([stroke]);
      };
      scene.repaint();
      return {
        move(at) {
          const points = stroke.points_px;
          if (distance(at, points[points.length - 1]) >= 1 && points.length < MOST_POINTS)
            points.push(rounded(at));
          point(at);
        },
        drop: finish,
        click: finish,
        cancel: dry,
      };
    },
  };
}

/** @param {Desk} desk @returns {Tool} */
export function eraserTool({ scene, stage }) {
  const { painting } = scene;
  const restore = () => {
    painting.erased.clear();
    scene.repaint();
  };
  return {
    hint: "Click a stroke, or drag across some, to take them away.",
    hover: () => "cell",
    press(start) {
      let from = start;
      /** @param {Point} to */
      const sweep = (to) => {
        for (const { id, points_px: points, radius_px } of painting.strokes) {
          const reach = radius_px + ERASER_REACH_PX / stage.camera.scale;
          const isTouched = points.some(
            (each, i) =>
              distanceToSegment(each, from, to) <= reach ||
              distanceToSegment(to, each, points[i + 1] ?? each) <= reach,
          );
          if (isTouched) painting.erased.add(id);
        }
        from = to;
        scene.repaint();
      };
      const finish = () => {
        scene.review.edit([], [...painting.erased]);
        restore();
      };
      sweep(start);
      return { move: sweep, drop: finish, click: finish, cancel: restore };
    },
  };
}
