// A scan or a mask. Tiles arrive at full depth, so a new window needs no request.

import { complain } from "./messages.js";

const KEPT_TILES = 120;
const SHARP_FROM_SCALE = 6; // from here, each pixel of the scan shows as a square
const RETRY_MS = 3000;
const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, float32: Float32Array };

/**
 * @typedef {TilePlace} Place
 *
 * @typedef {import("./paints.js").Paint} Paint
 *
 * @typedef {{
 *   place: Place;
 *   width: number;
 *   height: number;
 *   box: Box;
 *   ready: Promise<void>;
 *   request: AbortController;
 *   values?: Uint8Array | Uint16Array | Float32Array;
 *   picture?: OffscreenCanvas;
 *   paint?: Paint;
 * }} Tile
 */

export class Tiles {
  /** The one used longest ago comes first. @type {Map<string, Tile>} */
  #tiles = new Map();
  /** @type {Tile[]} */
  #awaited = [];

  /**
   * @param {Pixels} pixels
   * @param {import("./api.js").TileReader} read
   * @param {() => void} onArrival
   */
  constructor(pixels, read, onArrival) {
    this.pixels = pixels;
    this.read = read;
    this.onArrival = onArrival;
  }

  /** @param {Pixels} pixels of its scan @param {import("./api.js").TileReader} read @param {() => void} onArrival */
  static ofMask(pixels, read, onArrival) {
    return new Tiles({ ...pixels, number_type: "uint8", channels: 1 }, read, onArrival);
  }

  /**
   * Returns whether all was there.
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   * @param {Paint} paint tiles are painted again when it is another function
   */
  draw(context, camera, paint) {
    const overview = this.#tile({ level: this.pixels.levels - 1, column: 0, row: 0 });
    const wanted = this.#inView(camera);
    const missing = wanted.filter((tile) => !tile.values);
    // Under a translucent tile, a stand-in would show through.
    const lacking = paint.isTranslucent ? [] : missing;
    const standIns = new Set(lacking.map((tile) => this.#coarser(tile.place) ?? overview));
    context.imageSmoothingEnabled = camera.scale < SHARP_FROM_SCALE;
    for (const tile of [
      ...[...standIns].sort((a, b) => b.place.level - a.place.level),
      ...wanted,
    ]) {
      if (!tile.values) continue;
      const [x0, y0, x1, y1] = camera.boxOnScreen(tile.box);
      const [width, height] = camera.isOnItsSide ? [y1 - y0, x1 - x0] : [x1 - x0, y1 - y0];
      const [right, down] = camera.axes;
      context.save();
      context.transform(right[0], down[0], right[1], down[1], (x0 + x1) / 2, (y0 + y1) / 2);
      context.drawImage(
        pictureOf(tile, tile.values, paint),
        -width / 2,
        -height / 2,
        width,
        height,
      );
      context.restore();
    }
    this.#forgetAllBut(new Set([overview, ...wanted, ...this.#awaited]));
    return !missing.length;
  }

  /** @param {Camera} camera */
  async load(camera) {
    this.#awaited = this.#inView(camera);
    await Promise.all(this.#awaited.map((tile) => tile.ready));
  }

  /**
   * The file's own values, if that part of the scan is loaded at full size.
   * @param {Point} point
   */
  valuesAt([x, y]) {
    const size = this.pixels.tile_px;
    const tile = this.#tiles.get([0, Math.floor(x / size), Math.floor(y / size)].join());
    if (!tile?.values) return [];
    const { channels } = this.pixels;
    const start = (Math.floor(y % size) * tile.width + Math.floor(x % size)) * channels;
    return [...tile.values.subarray(start, start + channels)];
  }

  /**
   * A sorted sample of the values in view.
   * @param {Camera} camera
   */
  sample(camera) {
    const { width, height, channels } = this.pixels;
    const [x0, y0, x1, y1] = camera.view;
    const step = Math.max(x1 - x0, y1 - y0) / 200;
    const sample = [];
    for (const { values, box, place, width: stride } of this.#inView(camera)) {
      const span = 2 ** place.level;
      for (let y = Math.max(y0, box[1]); values && y < Math.min(y1, box[3], height); y += step) {
        for (let x = Math.max(x0, box[0]); x < Math.min(x1, box[2], width); x += step) {
          const at = Math.floor((y - box[1]) / span) * stride + Math.floor((x - box[0]) / span);
          for (let i = 0; i < channels; i++) sample.push(values[at * channels + i]);
        }
      }
    }
    return Float64Array.from(sample).sort();
  }

  /** @param {Camera} camera */
  #inView(camera) {
    const { width, height, levels, tile_px } = this.pixels;
    const level = Math.min(
      levels - 1,
      Math.max(0, Math.floor(0.25 - Math.log2(camera.scale * camera.ratio))),
    );
    const span = tile_px * 2 ** level;
    const [x0, y0, x1, y1] = camera.view;
    const tiles = [];
    for (let row = Math.floor(Math.max(0, y0) / span); row * span < Math.min(y1, height); row++) {
      for (
        let column = Math.floor(Math.max(0, x0) / span);
        column * span < Math.min(x1, width);
        column++
      ) {
        tiles.push(this.#tile({ level, column, row }));
      }
    }
    return tiles;
  }

  /** @param {Place} place */
  #coarser({ level, column, row }) {
    for (let up = 1; level + up < this.pixels.levels; up++) {
      const tile = this.#tiles.get([level + up, column >> up, row >> up].join());
      if (tile?.values) return tile;
    }
  }

  /** @param {Place} place */
  #tile(place) {
    const id = [place.level, place.column, place.row].join();
    const tile = this.#tiles.get(id) ?? this.#request(id, place);
    this.#tiles.delete(id);
    this.#tiles.set(id, tile);
    return tile;
  }

  /** @param {string} id @param {Place} place */
  #request(id, place) {
    const { pixels } = this;
    const [span, size] = [2 ** place.level, pixels.tile_px];
    const width = Math.min(size, Math.ceil(pixels.width / span) - place.column * size);
    const height = Math.min(size, Math.ceil(pixels.height / span) - place.row * size);
    const [x, y] = [place.column * size * span, place.row * size * span];
    const request = new AbortController();
    const ready = this.read(place, request.signal).then(
      (bytes) => {
        tile.values = new ARRAYS[pixels.number_type](bytes);
        this.onArrival();
      },
      (error) => {
        if (request.signal.aborted) return;
        complain(error);
        setTimeout(() => this.#tiles.delete(id), RETRY_MS);
      },
    );
    /** @type {Tile} */
    const tile = {
      place,
      width,
      height,
      box: [x, y, x + width * span, y + height * span],
      ready,
      request,
    };
    return tile;
  }

  /**
   * Requests that the view has left behind would hold up those that it needs.
   * @param {Set<Tile>} wanted
   */
  #forgetAllBut(wanted) {
    for (const [id, tile] of this.#tiles) {
      if (!wanted.has(tile) && (!tile.values || this.#tiles.size > KEPT_TILES)) {
        tile.request.abort();
        this.#tiles.delete(id);
      }
    }
  }
}

/** @param {Tile} tile @param {ArrayLike<number>} values @param {Paint} paint */
function pictureOf(tile, values, paint) {
  tile.picture ??= new OffscreenCanvas(tile.width, tile.height);
  if (tile.paint !== paint) {
    const image = new ImageData(tile.width, tile.height);
    paint(values, image);
    tile.picture
      .getContext("2d", { alpha: Boolean(paint.isTranslucent) })
      ?.putImageData(image, 0, 0);
    tile.paint = paint;
  }
  return tile.picture;
}
