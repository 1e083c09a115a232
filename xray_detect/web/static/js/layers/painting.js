// Strokes, what the model that they taught has found, and the brush.

import { brush } from "../painting.js";
import { filters } from "../scene.js";

/** @param {Scene} scene @returns {Layer} */
export const paintingLayer = (scene) => (context, camera) => {
  if (scene.tab !== "paint") return;
  const { painting } = scene;
  const { labels, strokes, wet, pointer } = painting;
  if (filters.masks) painting.mask?.draw(context, camera, painting.paint);
  Object.assign(context, { lineCap: "round", lineJoin: "round", globalAlpha: 0.8 });
  for (const stroke of [...(filters.boxes ? strokes : []), ...(wet ? [wet] : [])]) {
    if (painting.erased.has(stroke.id)) continue;
    const width = Math.max(2, 2 * stroke.radius_px * camera.scale);
    context.beginPath();
    context.moveTo(...camera.toScreen(stroke.points_px[0]));
    for (const point of stroke.points_px) context.lineTo(...camera.toScreen(point));
    Object.assign(context, { lineWidth: width + 2, strokeStyle: "#0008" }).stroke();
    const strokeStyle = painting.colourOf(stroke.label, labels);
    Object.assign(context, { lineWidth: width, strokeStyle }).stroke();
  }
  if (!pointer) return;
  context.beginPath();
  context.arc(...camera.toScreen(pointer), (brush.widthPx / 2) * camera.scale, 0, 2 * Math.PI);
  Object.assign(context, { lineWidth: 3, strokeStyle: "#000", globalAlpha: 1 }).stroke();
  const strokeStyle = painting.colourOf(brush.label, labels);
  Object.assign(context, { lineWidth: 1.5, strokeStyle }).stroke();
};
