import { FONT, textWidth } from "./text.js";

const LONGEST_PX = 150;

/** @param {Scene} scene @returns {Layer} */
export const scaleBarLayer = (scene) => (context, camera) => {
  const size = scene.pixelSize;
  const perScreenPx = (size?.mm ?? 1) / camera.scale;
  const decade = 10 ** Math.floor(Math.log10(LONGEST_PX * perScreenPx));
  const length = decade * ([5, 2].find((step) => step * decade <= LONGEST_PX * perScreenPx) ?? 1);
  const text = `${Number(length.toPrecision(1))} ${size ? "mm" : "px"}${size?.source === "estimate" ? " (estimated)" : ""}`;
  const [bar, bottom] = [length / perScreenPx, camera.height - 12];
  context.font = FONT;
  context.fillStyle = "#000";
  context.fillRect(12, bottom - 32, Math.max(bar, textWidth(context, text)) + 16, 32);
  context.fillStyle = "#fff";
  context.fillRect(20, bottom - 10, bar, 3);
  context.fillText(text, 20, bottom - 16);
};
