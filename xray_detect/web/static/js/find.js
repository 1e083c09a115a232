// The rows of the parts list, and searching them by reference, value, class, pin, net or note.

import { counted } from "./dom.js";
import { boxOf, distance, overlap, unionOf } from "./geometry.js";
import { MARK_COLOURS } from "./layers/marks.js";
import { LIT_COLOUR } from "./layers/pads.js";
import { attribute, filters, isSideShown } from "./scene.js";

const EMPTY = "empty";
const MOST_PINS = 2000;
const PREFIXES = new Map(
  Object.entries({
    p: 1e-12,
    n: 1e-9,
    u: 1e-6,
    µ: 1e-6,
    μ: 1e-6,
    m: 1e-3,
    R: 1,
    r: 1,
    k: 1e3,
    K: 1e3,
    M: 1e6,
    G: 1e9,
  }),
);
const QUANTITY =
  /^(\d*[.,]?\d+)\s?([pnuµμmRrkKMG]|[PNU](?=F))?(\d*)\s?([Ff]|Hz|[Hh]|Ω|[Oo]hms?)?(?![^\s/_,;])/u;
const UNITS = new Map(
  Object.entries({ capacitor: "f", polar_capacitor: "f", inductor: "h", crystal: "hz" }),
);
const natural = new Intl.Collator("en", { numeric: true }).compare;

/**
 * 100nF, 100n and 0.1uF are one value, and so are 4k7 and 4.7k.
 * @param {string} text
 */
function quantityOf(text) {
  const [, whole, prefix, fraction, unit] = QUANTITY.exec(text) ?? [];
  const factor = PREFIXES.get(prefix) ?? PREFIXES.get(prefix?.toLowerCase()) ?? 1;
  const amount = Number(whole?.replace(",", ".") + (fraction ? `.${fraction}` : "")) * factor;
  return Number.isNaN(amount)
    ? null
    : { amount: amount.toPrecision(6), unit: unit?.toLowerCase().replace(/ohms?|ω/, "") };
}

/** @param {Part} part */
const nameOf = (part) => attribute(part, "ref") || part.class_name;

/** @param {Scene} scene @param {Shape} shape @returns {Row} */
function shapeRow(scene, shape) {
  const common = { id: shape.id, box: boxOf(shape) };
  if (shape.kind !== "part") {
    const detail =
      shape.kind === "note" ? shape.text : scene.lengthText(distance(shape.start_px, shape.end_px));
    return { ...common, title: shape.kind, detail, tail: "", colour: MARK_COLOURS[shape.kind] };
  }
  const [x0, y0, x1, y1] = shape.box_xyxy_px;
  const detail = attribute(shape, "ref")
    ? attribute(shape, "value") || shape.class_name
    : scene.lengthText(x1 - x0, y1 - y0);
  const doubt = shape.attributes.doubtful
    ? "doubtful"
    : (shape.score?.toFixed(2) ?? attribute(shape, "side"));
  return {
    ...common,
    title: nameOf(shape),
    detail,
    tail: shape.state === "proposed" ? doubt : "✓",
    colour: scene.colourOf(shape.class_name),
  };
}

/**
 * @param {string} title
 * @param {string} detail
 * @param {string} tail
 * @param {Pad[]} pads
 * @returns {Row}
 */
const padsRow = (title, detail, tail, pads) => ({
  title,
  detail,
  tail,
  pads,
  colour: LIT_COLOUR,
  box: unionOf(pads.map((pad) => pad.box)),
});

/**
 * Accepting a part must not move it, or stepping through the list would lose its place.
 * @param {Part[]} parts
 * @param {string} order
 */
function sorted(parts, order) {
  /** @param {Part} part */
  const certainty = (part) =>
    order !== "doubt" ? 0 : part.attributes.doubtful ? -1 : (part.score ?? 1);
  return parts
    .map((part) => ({ part, name: nameOf(part), certainty: certainty(part) }))
    .sort((a, b) => a.certainty - b.certainty || (a.name === b.name ? 0 : natural(a.name, b.name)))
    .map(({ part }) => part);
}

/**
 * With no text, all that the filters show. A search also finds what they hide.
 * @param {Scene} scene
 * @param {string} text
 * @param {string} order
 */
export function rowsFor(scene, text, order) {
  if (!text) {
    const shapes = [...scene.marks, ...sorted(scene.shownParts, order)];
    const isShown = (/** @type {Footprint} */ each) =>
      isSideShown(each.attributes.side) && !filters.hiddenClasses.has(each.class_name);
    return [...shapes.map((shape) => shapeRow(scene, shape)), ...emptyRows(scene, isShown)];
  }
  const [wanted, quantity] = [text.toLowerCase(), quantityOf(text)];
  /** @param {Part} part */
  function hasValue(part) {
    const value = quantity && quantityOf(attribute(part, "value"));
    if (!value || value.amount !== quantity.amount) return false;
    return (
      quantity.unit === undefined ||
      quantity.unit === (value.unit ?? UNITS.get(part.class_name) ?? "")
    );
  }
  /** @param {Part} part */
  const textsOf = (part) => [
    attribute(part, "ref"),
    attribute(part, "value"),
    part.class_name,
    attribute(part, "footprint"),
  ];
  /** @param {string} other */
  const equals = (other) => other.toLowerCase() === wanted;
  /** @param {string} other */
  const holds = (other) => other.toLowerCase().includes(wanted);

  /** @param {(other: string) => boolean} matches */
  function search(matches) {
    const parts = sorted(
      scene.parts.filter((part) => textsOf(part).some(matches) || hasValue(part)),
      order,
    );
    const byRef = parts.filter((part) => equals(attribute(part, "ref")));
    const shapes = [
      ...new Set([...byRef, ...parts]),
      ...scene.marks.filter((mark) => mark.kind === "note" && holds(mark.text)),
    ];
    return [
      ...shapes.map((shape) => shapeRow(scene, shape)),
      ...designRows(scene, wanted, matches),
    ];
  }
  // C1 is not C17, and 10nF is not 110nF: pieces count only when nothing matches whole.
  const whole = search(equals);
  return whole.length ? whole : search(holds);
}

/**
 * Footprints of the design with no part on them: not fitted, or missing.
 * @param {Scene} scene
 * @param {(footprint: Footprint) => boolean} isWanted
 * @returns {Row[]}
 */
function emptyRows(scene, isWanted) {
  if (!scene.drawing) return [];
  const parts = Map.groupBy(scene.parts, (part) => attribute(part, "ref"));
  const pads = Map.groupBy(scene.drawing.pads, (pad) => pad.ref);
  return scene.drawing.footprints
    .filter((each) => overlap(each.box, scene.extent) && isWanted(each))
    .filter(
      ({ box, attributes }) =>
        !parts.get(attributes.ref)?.some((part) => overlap(part.box_xyxy_px, box)),
    )
    .sort((a, b) => natural(a.attributes.ref, b.attributes.ref))
    .map((footprint) => {
      const { box, attributes } = footprint;
      const its = pads.get(attributes.ref)?.filter((pad) => overlap(pad.box, box)) ?? [];
      return {
        title: attributes.ref,
        detail: attributes.value,
        tail: EMPTY,
        colour: "#555",
        box,
        pads: its,
        footprint,
      };
    });
}

/**
 * Empty footprints, nets, and pins as U1.A3, U1-A3 or U1 pin A3.
 * @param {Scene} scene
 * @param {string} wanted
 * @param {(other: string) => boolean} matches
 */
function designRows(scene, wanted, matches) {
  const pads = scene.drawing?.pads ?? [];
  // A net is found by its own name too, without the sheets in front of it.
  const isOnNet = (/** @type {Pad} */ pad) =>
    pad.net && (matches(pad.net) || matches(pad.net.replace(/.*\//, "")));
  const nets = Map.groupBy(pads.filter(isOnNet), (pad) => pad.net);
  const pin = wanted.replace(/\s+pin\s+|[\s:-]+/, ".");
  /** @param {Pad} pad */
  const pinName = (pad) => `${pad.ref}.${pad.name}`;
  const named = pin.includes(".")
    ? pads.filter((pad) => pinName(pad).toLowerCase() === pin || matches(pinName(pad)))
    : [];
  const pins = [...named, ...[...nets.values()].flat().filter((pad) => pad.ref)].slice(
    0,
    MOST_PINS,
  );
  return [
    ...emptyRows(scene, ({ attributes }) =>
      [attributes.ref, attributes.value, EMPTY].some(matches),
    ),
    ...[...nets].map(([net, its]) => padsRow(net, counted(its.length, "pad"), "net", its)),
    ...pins.map((pad) => padsRow(pinName(pad), pad.net, "pin", [pad])),
  ];
}
