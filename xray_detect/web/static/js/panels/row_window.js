import { div } from "../dom.js";

/** A list of which only the rows in sight exist, so that a board's size does not matter. */
export class RowWindow {
  #count = 0;
  #whenEmpty = "";

  /** @param {HTMLElement} scroller @param {number} rowPx @param {(index: number) => HTMLElement} lineAt */
  constructor(scroller, rowPx, lineAt) {
    this.scroller = scroller;
    this.rowPx = rowPx;
    this.lineAt = lineAt;
    scroller.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(scroller);
  }

  /** @param {number} count @param {string} whenEmpty */
  show(count, whenEmpty) {
    [this.#count, this.#whenEmpty] = [count, whenEmpty];
    this.#draw();
  }

  /** @param {number} index nothing happens for -1 */
  reveal(index) {
    const [top, { scrollTop, clientHeight }] = [index * this.rowPx, this.scroller];
    if (index >= 0 && (top < scrollTop || top + this.rowPx > scrollTop + clientHeight))
      this.scroller.scrollTop = top - clientHeight / 2;
  }

  #draw() {
    const { scroller, rowPx } = this;
    const sheet = /** @type {HTMLElement} */ (scroller.firstElementChild);
    sheet.style.height = `${this.#count * rowPx}px`;
    const first = Math.floor(scroller.scrollTop / rowPx);
    const end = Math.min(this.#count, first + Math.ceil(scroller.clientHeight / rowPx) + 1);
    const lines = [];
    for (let index = first; index < end; index++) {
      const line = this.lineAt(index);
      Object.assign(line.style, { top: `${index * rowPx}px`, height: `${rowPx}px` });
      lines.push(line);
    }
    sheet.replaceChildren(...(this.#count ? lines : [div("blank dim", this.#whenEmpty)]));
  }
}
