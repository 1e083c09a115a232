// Text on a canvas.

export const FONT = "11px system-ui, sans-serif";
export const LARGE_FONT = "13px system-ui, sans-serif";

/** @type {Map<string, number>} */
const widths = new Map();

/**
 * In the context's font.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 */
export function textWidth(context, text) {
  const key = context.font + text;
  const width = widths.get(key) ?? Math.ceil(context.measureText(text).width);
  widths.set(key, width);
  return width;
}

/**
 * White text on a dark ground, edged with a colour.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {Box} box
 * @param {string} colour
 */
export function plate(context, text, [x0, y0, x1, y1], colour) {
  context.fillStyle = "#000000c8";
  context.fillRect(x0, y0, x1 - x0, y1 - y0);
  context.fillStyle = colour;
  context.fillRect(x0, y0, 2, y1 - y0);
  context.fillStyle = "#fff";
  context.textBaseline = "middle";
  context.fillText(text, x0 + 5, (y0 + y1) / 2 + 1);
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
export function wrapped(context, text, width) {
  const lines = [""];
  for (const word of text.match(/\S{1,30}\s*/gu) ?? []) {
    const line = lines[lines.length - 1];
    if (line && textWidth(context, (line + word).trimEnd()) > width) lines.push(word);
    else lines[lines.length - 1] += word;
  }
  return lines.map((line) => line.trimEnd());
}
