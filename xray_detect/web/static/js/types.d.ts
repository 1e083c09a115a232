// Positions are in pixels of the scan, along pixel edges, unless a name says otherwise.
type Point = [number, number];
type Box = [number, number, number, number];
/** The directions in the scan that point right and down on the screen. Each is along an axis. */
type Axes = [Point, Point];
type Side = "top" | "bottom" | "both";

// What a review is made of: the same as in items.py.
interface Part {
  kind: "part";
  id: string;
  state: "proposed" | "accepted" | "corrected" | "added" | "deleted";
  box_xyxy_px: Box;
  class_name: string;
  basis: string;
  proposed_xyxy_px: Box | null;
  score: number | null;
  ignored: boolean;
  attributes: Record<string, unknown>;
}
interface Note {
  kind: "note";
  id: string;
  start_px: Point;
  end_px: Point;
  text: string;
}
interface Ruler {
  kind: "ruler";
  id: string;
  start_px: Point;
  end_px: Point;
}
interface Calibration {
  kind: "calibration";
  id: "calibration";
  pixel_size_mm: number;
}
interface Reviewed {
  kind: "reviewed";
  id: "reviewed";
  digest: string;
}
interface Stroke {
  kind: "stroke";
  id: string;
  digest: string;
  order: number;
  label: string;
  points_px: Point[];
  radius_px: number;
}
interface Subject {
  kind: string;
  ref: string | null;
  pin: string | null;
  box: Box;
}
interface Overrule {
  kind: "overrule";
  id: string;
  digest: string;
  subject: Subject | null;
  verdict: Verdict;
  note: string;
  made_at: string;
}
type Mark = Note | Ruler;
type Shape = Part | Mark;
type Item = Shape | Calibration | Reviewed | Stroke | Overrule;

type Verdict = "pass" | "review" | "fail";
type Outcome = Verdict | "refused";
interface Finding extends Subject {
  /** That of its overruling, if it has or gets one. */
  id: string;
  verdict: Verdict;
  /** In words, with the unit. */
  value: string;
  limit: string;
  net: string | null;
  class: string | null;
  reason?: string;
  confidence?: number;
  cause?: string;
  details?: Record<string, unknown>;
}
interface Inspection {
  verdict: Outcome | "changed";
  reason: string;
  sequence: number;
  findings: Finding[];
  has_mask: boolean;
}
interface Standing extends ScanKey {
  sequence: number;
  verdict: Outcome | "changed";
  measured: Outcome;
  is_overruled: boolean;
  confidence: number | null;
  reason: string;
  inspected_at: string;
}
interface FolderFacts {
  name: string;
  scans: number;
  reviewed: number;
  inspection: { counts: Record<Outcome, number>; watched: string | null } | null;
}
interface LiveState {
  watched: string | null;
  is_reachable: boolean;
  awaited: { name: string; seconds: number } | null;
  latest: Standing | null;
  recent: Standing[];
  counts: Record<Outcome, number>;
}

interface OtherStrokes {
  scans: number;
  labels: Record<string, number>;
  good_classes: string[];
}
/** A painted model, tried on one scan. Sizes are in pixels. */
interface Trial {
  id: string;
  class_names: string[];
  leave_one_out: Record<string, number>;
  strokes_held_out: Record<string, number | null>;
  blobs: Record<
    string,
    { count: number; largest_px: number; largest_px2: number; total_px2: number }
  >;
  scans: number;
  pixel_size_mm: number | null;
  is_unfamiliar: boolean;
  left_out: string[];
}

interface ScanKey {
  name: string;
  page: number;
}
interface ScanEntry extends ScanKey {
  status: "labelled" | "no_parts" | "unsuitable" | "refused" | "unlabelled";
  reason: string | null;
  part_count: number;
  doubt: number | null;
}
interface Card extends ScanEntry {
  edited: boolean;
  reviewed_parts: number | null;
  standing: Standing | null;
}
interface ListQuery {
  text: string;
  order: string;
  only: string;
}

interface Pixels {
  width: number;
  height: number;
  channels: 1 | 3;
  levels: number;
  tile_px: number;
  number_type: "uint8" | "uint16" | "float32";
  window: [number, number];
  range: [number, number];
  histogram: number[];
  pages: number;
  digest: string;
}
interface Sheet extends ScanEntry {
  pixels: Pixels;
  pixel_size_mm: number | null;
  pixel_size_source: string | null;
  min_score: number;
  basis: string;
  revision: number;
  items: Item[];
  colours: Record<string, string>;
  mm_to_px: number[][] | null;
  columns: Record<string, string>;
  inspection: Inspection | null;
  warnings: string[];
}

interface DesignCard {
  id: string;
  title: string;
}
interface Pad {
  ref: string;
  name: string;
  net: string;
  side: Side;
  outline: Point[];
  box: Box;
}
interface Footprint {
  box: Box;
  class_name: string;
  attributes: Record<string, string>;
}
interface Drawing {
  footprints: Footprint[];
  pads: Pad[];
  outline: Point[][];
}
interface PointPair {
  design_mm: Point;
  image_px: Point;
}

type Tab = "findings" | "parts" | "paint";
interface TilePlace {
  level: number;
  column: number;
  row: number;
}

interface Tone {
  low: number;
  high: number;
  gamma: number;
  inverted: boolean;
}

type Camera = import("./camera.js").Camera;
type Scene = import("./scene.js").Scene;
type Stage = import("./stage.js").Stage;
type Ruling = import("./ruling.js").Ruling;
type Painting = import("./painting.js").Painting;
type Desk = import("./desk.js").Desk;

/** Draws in CSS pixels. */
type Layer = (context: CanvasRenderingContext2D, camera: Camera) => void;

/** What follows a press. With no `move`, dragging pans. */
interface Gesture {
  move?(at: Point, event: PointerEvent): void;
  drop?(at: Point): void;
  click?(): void;
  cancel?(): void;
}
interface Tool {
  hint: string;
  press(at: Point, event: PointerEvent): Gesture;
  /** Returns the cursor. */
  hover(at: Point, event: PointerEvent): string;
  leave?(): void;
}

interface Shortcut {
  keys: string[];
  does: string;
  run(event: KeyboardEvent): unknown;
  shown?: string;
}

/** A line of the parts list: a part, a mark, an empty footprint, a pin or a net. */
interface Row {
  title: string;
  detail: string;
  tail: string;
  colour: string;
  box: Box;
  id?: string;
  pads?: Pad[];
  footprint?: Footprint;
}
