// From a tile's values to the colours on the screen.

const CURVE_STEPS = 4096;
const OPAQUE = 0xff000000;

/**
 * @typedef {((values: ArrayLike<number>, image: ImageData) => void) & { isTranslucent?: true }} Paint
 */

/** @type {WeakMap<Tone, Paint>} */
const byTone = new WeakMap();

/**
 * For a scan, grey or in colour. One tone always gives the same function.
 * @param {Tone} tone
 */
export function windowed(tone) {
  const paint = byTone.get(tone) ?? newWindowed(tone);
  byTone.set(tone, paint);
  return paint;
}

/** @param {Tone} tone @returns {Paint} */
function newWindowed(tone) {
  const last = CURVE_STEPS - 1;
  const curve = new Uint8Array(CURVE_STEPS).map((_, step) => {
    const grey = Math.round(255 * (step / last) ** (1 / tone.gamma));
    return tone.inverted ? 255 - grey : grey;
  });
  const [low, gain] = [tone.low, last / (tone.high - tone.low)];
  /** @param {number} value */
  const shade = (value) => {
    const step = (value - low) * gain;
    return curve[step > 0 ? (step < last ? step | 0 : last) : 0];
  };
  return (values, image) => {
    const colours = new Uint32Array(image.data.buffer);
    if (values.length === colours.length)
      for (let i = 0; i < colours.length; i++) colours[i] = OPAQUE | (0x010101 * shade(values[i]));
    else
      for (let i = 0, j = 0; i < colours.length; i++)
        colours[i] =
          OPAQUE | shade(values[j++]) | (shade(values[j++]) << 8) | (shade(values[j++]) << 16);
  };
}

/**
 * For a mask: each value above 0 is outlined in its colour, and tinted so that the scan shows through.
 * @param {{ colour: string; tint: number }[]} styles for the values from 1 on
 * @returns {Paint}
 */
export function outlined(styles) {
  const rgbs = styles.map(({ colour }) =>
    [1, 3, 5].reduce((sum, at, i) => sum | (parseInt(colour.slice(at, at + 2), 16) << (8 * i)), 0),
  );
  /** @type {Paint} */
  const paint = (values, { data, width }) => {
    const colours = new Uint32Array(data.buffer);
    for (let i = 0; i < colours.length; i++) {
      const [value, x] = [values[i], i % width];
      if (!value) continue;
      const isEdge =
        values[i - width] < value ||
        values[i + width] < value ||
        (x > 0 && values[i - 1] < value) ||
        (x < width - 1 && values[i + 1] < value);
      colours[i] = rgbs[value - 1] | ((255 * (isEdge ? 0.85 : styles[value - 1].tint)) << 24);
    }
  };
  paint.isTranslucent = true;
  return paint;
}
