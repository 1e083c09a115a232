// The tools that make a shape from two points: by one drag, or by two clicks.

import { add, calibrate, newPart, writeNote } from "../edits.js";
import { boundsOf, distance } from "../geometry.js";

/**
 * @template {Shape} T
 * @param {Scene} scene
 * @param {string} hint
 * @param {(start: Point, end: Point, straight: boolean) => T} shapeOf
 * @param {(shape: T) => void} finish
 * @returns {Tool}
 */
function twoPointTool(scene, hint, shapeOf, finish) {
  /** @type {Point | null} */
  let anchor = null;
  let straight = false;
  const leave = () => {
    anchor = null;
    scene.preview([]);
  };
  /** @param {Point} at @param {PointerEvent} event */
  const show = (at, event) => {
    straight = event.shiftKey;
    if (anchor) scene.preview([shapeOf(anchor, at, straight)]);
    return "crosshair";
  };
  /** @param {Point} at */
  const end = (at) => {
    const start = anchor;
    leave();
    if (start && distance(start, at)) finish(shapeOf(start, at, straight));
  };
  return {
    hint,
    hover: show,
    leave,
    press(at) {
      const isSecond = anchor !== null;
      anchor ??= at;
      return { move: show, drop: end, click: () => isSecond && end(at), cancel: leave };
    },
  };
}

/** @param {Point} start @param {Point} end @param {boolean} straight @returns {Ruler} */
function ruler(start, end, straight) {
  const isFlat = Math.abs(end[0] - start[0]) > Math.abs(end[1] - start[1]);
  /** @type {Point} */
  const end_px = straight ? (isFlat ? [end[0], start[1]] : [start[0], end[1]]) : end;
  return { kind: "ruler", id: crypto.randomUUID(), start_px: start, end_px };
}

/** @param {Desk} desk */
export function boxTool(desk) {
  const { scene } = desk;
  return twoPointTool(
    scene,
    "Drag a box round body and pads, then press C or a digit for its class. Hold Space to pan.",
    (start, end) => newPart(scene, boundsOf([start, end]), desk.newClass),
    (part) => add(scene, [part]),
  );
}

/** @param {Desk} desk */
export function rulerTool(desk) {
  return twoPointTool(
    desk.scene,
    "Drag, or click both ends. Shift keeps it straight.",
    ruler,
    (line) => add(desk.scene, [line]),
  );
}

/** @param {Desk} desk */
export function calibrationTool(desk) {
  return twoPointTool(
    desk.scene,
    "Click both ends of something whose length you know.",
    ruler,
    (line) => {
      desk.use("select");
      calibrate(desk.scene, line);
    },
  );
}

/** @param {Desk} desk @returns {Tool} */
export function noteTool(desk) {
  const { scene } = desk;
  return {
    hint: "Drag an arrow from where the text goes to what it means, or click for text alone.",
    hover: () => "crosshair",
    press(start) {
      /** @param {Point} end @returns {Note} */
      const note = (end) => ({
        kind: "note",
        id: crypto.randomUUID(),
        start_px: start,
        end_px: end,
        text: "",
      });
      /** @param {Point} end */
      const drop = (end) => writeNote(scene, note(end)).then(() => desk.use("select"));
      return {
        move: (end) => scene.preview([note(end)]),
        drop,
        click: () => drop(start),
        cancel: () => scene.preview([]),
      };
    },
  };
}
