import { Camera } from "./camera.js";
import { centreOf, clamp, distance } from "./geometry.js";

const CLICK_SLOP_PX = 4;
const FLIGHT_MS = 220;
const LEGIBLE_SHARE = 1 / 9; // of the view, for a part that is flown to
const CLOSEST_FLIGHT_SCALE = 8; // beyond it, a coarse scan shows only pixels
const ZOOM_PER_WHEEL_PX = 0.002;
const WHEEL_LINE_PX = 33;

/** A canvas that pans and zooms, draws its layers, and hands the pointer to a tool. */
export class Stage {
  camera = new Camera();
  /** @type {Layer[]} */
  layers = [];
  /** @type {Tool} */
  tool = { hint: "", press: () => ({}), hover: () => "grab" };
  /** For the right button. @type {Tool["press"]} */
  pressSecondary = () => ({});
  /** Where the pointer is. @type {Point | null} */
  pointer = null;
  /** @type {Set<() => void>} */
  onMove = new Set();
  /** @type {Set<() => void>} */
  onPointer = new Set();
  #frame = 0;
  #flight = 0;
  #spaceHeld = false;
  /** @type {{ gesture: Gesture; start: Point; grabbed: Point; dragged: boolean } | null} */
  #press = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Box} extent what there is to see
   * @param {AbortSignal} signal
   */
  constructor(canvas, extent, signal) {
    this.canvas = canvas;
    this.extent = extent;
    this.#measure();
    this.fit();
    const observer = new ResizeObserver(() => this.resized());
    observer.observe(canvas);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      cancelAnimationFrame(this.#flight);
    });
    canvas.onpointerdown = (event) => this.#down(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => this.#up(event);
    canvas.onpointercancel = () => this.cancelGesture();
    canvas.onpointerleave = () => this.#pointAt(null);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    /** @param {Event} event */
    const noteSpace = (event) => {
      if (!(event instanceof KeyboardEvent) || event.key === " ")
        this.#spaceHeld = event.type === "keydown";
    };
    for (const type of ["keydown", "keyup", "blur"]) addEventListener(type, noteSpace, { signal });
  }

  repaint() {
    this.#frame ||= requestAnimationFrame(() => this.#paint());
  }

  resized() {
    this.#keepingFit(() => this.#measure());
    this.#paint(); // at once, or the cleared canvas would flash
  }

  /** A quarter turn clockwise. */
  turn() {
    this.orient([this.camera.direction([0, -1]), this.camera.direction([1, 0])]);
  }

  mirror() {
    this.orient([this.camera.direction([-1, 0]), this.camera.direction([0, 1])]);
  }

  /** @param {Axes} axes */
  orient(axes) {
    this.#keepingFit(() => (this.camera.axes = axes));
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera */
  draw(context, camera) {
    context.fillStyle = "#0c0e11";
    context.fillRect(0, 0, camera.width, camera.height);
    for (const layer of this.layers) {
      context.save();
      layer(context, camera);
      context.restore();
    }
  }

  /** @param {Point} centre @param {number} scale */
  moveTo([x, y], scale) {
    const [x0, y0, x1, y1] = this.extent;
    this.camera.scale = this.#allowed(scale);
    this.camera.centre = [clamp(x, x0, x1), clamp(y, y0, y1)];
    this.repaint();
    for (const listener of this.onMove) listener();
  }

  fit() {
    cancelAnimationFrame(this.#flight);
    this.moveTo(centreOf(this.extent), this.#fittedScale());
  }

  /** @param {number} factor @param {Point} fixed the point that stays where it is */
  zoom(factor, fixed = this.camera.centre) {
    cancelAnimationFrame(this.#flight);
    const { centre, scale } = this.camera;
    const shrink = scale / this.#allowed(scale * factor);
    this.moveTo(
      [fixed[0] + (centre[0] - fixed[0]) * shrink, fixed[1] + (centre[1] - fixed[1]) * shrink],
      scale / shrink,
    );
  }

  /**
   * Glides to a box, and zooms only if it would be too small to judge or too large to see.
   * @param {Box} box
   */
  flyTo(box) {
    const { centre: from, scale: start } = this.camera;
    const filling = this.camera.scaleToFit(box);
    const end = Math.max(
      this.#fittedScale(),
      clamp(start, Math.min(filling * LEGIBLE_SHARE, CLOSEST_FLIGHT_SCALE), filling * 0.85),
    );
    const [to, began] = [centreOf(box), performance.now()];
    const step = () => {
      const done = 1 - (1 - Math.min(1, (performance.now() - began) / FLIGHT_MS)) ** 3;
      this.moveTo(
        [from[0] + (to[0] - from[0]) * done, from[1] + (to[1] - from[1]) * done],
        start * (end / start) ** done,
      );
      if (done < 1) this.#flight = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.#flight);
    step();
  }

  cancelGesture() {
    this.#press?.gesture.cancel?.();
    this.#press = null;
  }

  /**
   * A view of the whole board stays one.
   * @param {() => void} change
   */
  #keepingFit(change) {
    const wasFitted = this.camera.scale === this.#fittedScale();
    change();
    if (wasFitted) this.fit();
    else this.moveTo(this.camera.centre, this.camera.scale);
  }

  #fittedScale() {
    return this.camera.scaleToFit(this.extent) * 0.97;
  }

  /** @param {number} scale */
  #allowed(scale) {
    return clamp(scale, this.#fittedScale() / 4, Math.max(64, this.#fittedScale() * 40));
  }

  #measure() {
    const { canvas, camera } = this;
    Object.assign(camera, {
      width: canvas.clientWidth || 1,
      height: canvas.clientHeight || 1,
      ratio: devicePixelRatio,
    });
    canvas.width = Math.round(camera.width * camera.ratio);
    canvas.height = Math.round(camera.height * camera.ratio);
  }

  #paint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { canvas, camera } = this;
    const context = /** @type {CanvasRenderingContext2D} */ (
      canvas.getContext("2d", { alpha: false })
    );
    context.setTransform(camera.ratio, 0, 0, camera.ratio, 0, 0);
    this.draw(context, camera);
    canvas.dataset.view = [...camera.centre, camera.scale].join();
  }

  /** @param {MouseEvent} event @returns {Point} */
  #onScreen(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** @param {Point | null} point */
  #pointAt(point) {
    this.pointer = point;
    for (const listener of this.onPointer) listener();
  }

  /** @param {PointerEvent} event */
  #down(event) {
    cancelAnimationFrame(this.#flight);
    this.cancelGesture();
    this.canvas.setPointerCapture(event.pointerId);
    const start = this.#onScreen(event);
    const grabbed = this.camera.toScan(start);
    /** @type {Gesture} */
    let gesture = {};
    if (event.button === 2) gesture = this.pressSecondary(grabbed, event);
    else if (event.button === 0 && !this.#spaceHeld) gesture = this.tool.press(grabbed, event);
    this.#press = { gesture, start, grabbed, dragged: false };
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [screen, press] = [this.#onScreen(event), this.#press];
    const at = this.camera.toScan(screen);
    this.#pointAt(at);
    if (!press) {
      this.canvas.style.cursor = this.#spaceHeld ? "grab" : this.tool.hover(at, event);
      return;
    }
    press.dragged ||= distance(screen, press.start) > CLICK_SLOP_PX;
    if (!press.dragged) return;
    if (press.gesture.move) return press.gesture.move(at, event);
    const { centre, scale } = this.camera;
    this.canvas.style.cursor = "grabbing";
    this.moveTo(
      [centre[0] + press.grabbed[0] - at[0], centre[1] + press.grabbed[1] - at[1]],
      scale,
    );
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const press = this.#press;
    this.#press = null;
    if (press?.dragged) press.gesture.drop?.(this.camera.toScan(this.#onScreen(event)));
    else press?.gesture.click?.();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    // A pinch on a touchpad comes as small steps with Ctrl held.
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PX : 1) * (event.ctrlKey ? 4 : 1);
    this.zoom(
      Math.exp(-clamp(pixels, -300, 300) * ZOOM_PER_WHEEL_PX),
      this.camera.toScan(this.#onScreen(event)),
    );
  }
}
