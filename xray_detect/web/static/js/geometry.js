/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {Box} box @returns {Point} */
export const centreOf = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];

/** @param {Box} box */
export const areaOf = (box) => (box[2] - box[0]) * (box[3] - box[1]);

/** @param {Box} a @param {Box} b */
export const overlap = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];

/** @param {Box} box @param {Point} point */
export const contains = (box, [x, y], margin = 0) =>
  x >= box[0] - margin && x <= box[2] + margin && y >= box[1] - margin && y <= box[3] + margin;

/** @param {Box} box @returns {Point[]} */
export const cornersOf = (box) => [
  [box[0], box[1]],
  [box[2], box[3]],
];

/** @param {Point[]} points @returns {Box} */
export function boundsOf(points) {
  let [x0, y0, x1, y1] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    x0 = Math.min(x0, x);
    y0 = Math.min(y0, y);
    x1 = Math.max(x1, x);
    y1 = Math.max(y1, y);
  }
  return [x0, y0, x1, y1];
}

/** @param {Box[]} boxes */
export const unionOf = (boxes) => boundsOf(boxes.flatMap(cornersOf));

/** @param {Shape} shape */
export const boxOf = (shape) =>
  shape.kind === "part" ? shape.box_xyxy_px : boundsOf([shape.start_px, shape.end_px]);

/** @param {Point} point @param {Point} start @param {Point} end */
export function distanceToSegment(point, start, end) {
  const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
  const along = clamp(
    ((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy || 1),
    0,
    1,
  );
  return distance(point, [start[0] + along * dx, start[1] + along * dy]);
}

/**
 * Takes a point back through one 3 x 3 homography, and on through another.
 * @param {number[][]} from
 * @param {number[][]} to
 * @param {Point} point
 */
export function carry(from, to, point) {
  /** @param {number} row @param {number} column */
  const at = (row, column) => from[row % 3][column % 3];
  // The adjugate is the inverse but for a factor, which a homography ignores.
  const back = from.map((_, i) =>
    from.map((_, j) => at(j + 1, i + 1) * at(j + 2, i + 2) - at(j + 1, i + 2) * at(j + 2, i + 1)),
  );
  return project(to, project(back, point));
}

/** @param {number[][]} matrix @param {Point} point @returns {Point} */
function project(matrix, [x, y]) {
  const [u, v, w] = matrix.map((row) => row[0] * x + row[1] * y + row[2]);
  return [u / w, v / w];
}
