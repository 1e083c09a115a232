const CELL_PX = 4;

/** Which cells of the screen are taken. They move with the scan, so that panning moves no label. */
export class Room {
  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    this.phase = camera
      .boxOnScreen([0, 0, 0, 0])
      .map((value) => (((value % CELL_PX) + CELL_PX) % CELL_PX) - CELL_PX);
    this.columns = Math.ceil(camera.width / CELL_PX) + 2;
    this.rows = Math.ceil(camera.height / CELL_PX) + 2;
    this.cells = new Uint8Array(this.columns * this.rows);
  }

  /** @param {Box} box */
  take(box) {
    const [left, top, right, bottom] = this.#cellsOf(box);
    for (let row = top; row <= bottom; row++)
      this.cells.fill(1, row * this.columns + left, row * this.columns + right + 1);
  }

  /** @param {Box} box */
  isFree(box) {
    if (box[0] < 0 || box[1] < 0 || box[2] > this.camera.width || box[3] > this.camera.height)
      return false;
    const [left, top, right, bottom] = this.#cellsOf(box);
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++)
        if (this.cells[row * this.columns + column]) return false;
    }
    return true;
  }

  /** @param {Box} box */
  #cellsOf(box) {
    return box.map((value, i) => {
      const last = (i % 2 ? this.rows : this.columns) - 1;
      return Math.min(last, Math.max(0, Math.floor((value - this.phase[i]) / CELL_PX)));
    });
  }
}
