import { windowed } from "../paints.js";
import { findingsLayer } from "./findings.js";
import { marksLayer } from "./marks.js";
import { padsLayer } from "./pads.js";
import { paintingLayer } from "./painting.js";
import { partsLayer } from "./parts.js";
import { scaleBarLayer } from "./scale_bar.js";

/** @param {Scene} scene @returns {Layer} */
const imageLayer = (scene) => (context, camera) => {
  context.canvas.ariaBusy = String(!scene.tiles.draw(context, camera, windowed(scene.tone)));
};

/** From the back to the front. */
const LAYERS = [
  imageLayer,
  padsLayer,
  partsLayer,
  findingsLayer,
  paintingLayer,
  marksLayer,
  scaleBarLayer,
];

/** @param {Stage} stage @param {Scene} scene */
export function showOn(stage, scene) {
  stage.layers = LAYERS.map((layer) => layer(scene));
  scene.onRepaint.add(() => stage.repaint());
  scene.loadDrawing();
}
