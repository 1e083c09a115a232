/** Maps a scan's pixels to the CSS pixels of a canvas. */
export class Camera {
  /** @type {Point} */
  centre = [0, 0];
  scale = 1;
  width = 0;
  height = 0;
  /** Device pixels for each CSS pixel. */
  ratio = 1;

  /** @param {Point} point @returns {Point} */
  toScreen([x, y]) {
    return [(x - this.centre[0]) * this.scale + this.width / 2, (y - this.centre[1]) * this.scale + this.height / 2];
  }

  /** @param {Point} point @returns {Point} */
  toScan([x, y]) {
    return [(x - this.width / 2) / this.scale + this.centre[0], (y - this.height / 2) / this.scale + this.centre[1]];
  }

  /** On whole pixels, where lines are sharp and quick to draw. @param {Box} box @returns {Box} */
  boxOnScreen(box) {
    const { scale, centre } = this;
    const [left, top] = [this.width / 2 - centre[0] * scale, this.height / 2 - centre[1] * scale];
    const round = Math.round;
    return [round(box[0] * scale + left), round(box[1] * scale + top), round(box[2] * scale + left), round(box[3] * scale + top)];
  }

  /** @returns {Box} */
  get view() {
    return [...this.toScan([0, 0]), ...this.toScan([this.width, this.height])];
  }

  /** @param {Box} box */
  scaleToFit(box) {
    return Math.min(this.width / (box[2] - box[0] || 1), this.height / (box[3] - box[1] || 1));
  }

  /** @param {Partial<Camera>} changes */
  copy(changes = {}) {
    return Object.assign(new Camera(), this, changes);
  }
}
