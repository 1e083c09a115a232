import { boundsOf } from "./geometry.js";

/** @type {Axes} */
export const UPRIGHT = [
  [1, 0],
  [0, 1],
];

/** Maps a scan's pixels to the CSS pixels of a canvas. */
export class Camera {
  /** @type {Point} */
  centre = [0, 0];
  scale = 1;
  axes = UPRIGHT;
  width = 0;
  height = 0;
  /** Device pixels for each CSS pixel. */
  ratio = 1;

  get isOnItsSide() {
    return this.axes[0][0] === 0;
  }

  get isMirrored() {
    const [right, down] = this.axes;
    return right[0] * down[1] < right[1] * down[0];
  }

  /** @param {Point} point @returns {Point} */
  toScreen(point) {
    const { axes, centre, scale } = this;
    const x = (point[0] - centre[0]) * scale;
    const y = (point[1] - centre[1]) * scale;
    return [
      axes[0][0] * x + axes[0][1] * y + this.width / 2,
      axes[1][0] * x + axes[1][1] * y + this.height / 2,
    ];
  }

  /** @param {Point} point @returns {Point} */
  toScan([x, y]) {
    const step = this.direction([x - this.width / 2, y - this.height / 2]);
    return [this.centre[0] + step[0] / this.scale, this.centre[1] + step[1] / this.scale];
  }

  /**
   * A direction on the screen, as one in the scan.
   * @param {Point} step
   * @returns {Point}
   */
  direction([x, y]) {
    const [right, down] = this.axes;
    return [right[0] * x + down[0] * y, right[1] * x + down[1] * y];
  }

  /**
   * On whole pixels, where lines are sharp and quick to draw.
   * @param {Box} box
   * @returns {Box}
   */
  boxOnScreen(box) {
    const { min, max, round } = Math;
    const a = this.toScreen([box[0], box[1]]);
    const b = this.toScreen([box[2], box[3]]);
    return [
      round(min(a[0], b[0])),
      round(min(a[1], b[1])),
      round(max(a[0], b[0])),
      round(max(a[1], b[1])),
    ];
  }

  get view() {
    return boundsOf([this.toScan([0, 0]), this.toScan([this.width, this.height])]);
  }

  /** @param {Box} box */
  scaleToFit(box) {
    const sides = [box[2] - box[0] || 1, box[3] - box[1] || 1];
    if (this.isOnItsSide) sides.reverse();
    return Math.min(this.width / sides[0], this.height / sides[1]);
  }

  /** @param {Partial<Camera>} changes */
  copy(changes = {}) {
    return Object.assign(new Camera(), this, changes);
  }
}
