import { readRevision, readSheet, ServerError, storeEdit } from "./api.js";
import { button } from "./dom.js";
import { complain, reasonOf } from "./messages.js";
import { reopen } from "./navigation.js";

const RETRY_MS = 2000;
const CONFLICT = 409;

/** @typedef {Map<string, Item | null>} Change the new state of each item that it touches */

/**
 * Reviews with edits on their way, even those of scans that are no longer shown.
 * @type {Set<Review>}
 */
const storing = new Set();
addEventListener("beforeunload", (event) => storing.size && event.preventDefault());

/** Resolves once every edit so far is stored, or refused. */
export const allStored = () => Promise.all([...storing].map((review) => review.stored));

/** A scan's items. An edit shows at once, goes to the server in order, and can be undone. */
export class Review {
  /** @type {Map<string, Item>} */
  items = new Map();
  /** @type {Map<string, string>} */
  colours = new Map();
  /** @type {"stored" | "storing" | "failing"} */
  status = "stored";
  revision = 0;
  stored = Promise.resolve();
  /** @type {Change[]} */
  undoable = [];
  /** @type {Change[]} */
  redoable = [];
  /** @type {Change[]} */
  #queue = [];

  /** @param {Sheet} sheet @param {(itemsChanged: boolean) => void} onChange */
  constructor(sheet, onChange) {
    this.sheet = sheet;
    this.onChange = onChange;
    this.#take(sheet);
  }

  /**
   * One step.
   * @param {Item[]} put
   * @param {string[]} remove
   */
  edit(put, remove = []) {
    /** @type {Change} */
    const change = new Map(put.map((item) => [item.id, item]));
    for (const id of remove) change.set(id, null);
    if (!change.size) return;
    this.redoable = [];
    this.#apply(change, this.undoable);
  }

  undo() {
    const change = this.undoable.pop();
    if (change) this.#apply(change, this.redoable);
  }

  redo() {
    const change = this.redoable.pop();
    if (change) this.#apply(change, this.undoable);
  }

  /** Takes over what other tabs have stored meanwhile. */
  async catchUp() {
    const known = this.revision;
    const isIdle = () => this.revision === known && !this.#queue.length;
    if ((await readRevision(this.sheet)) === known || !isIdle()) return;
    const sheet = await readSheet(this.sheet);
    if (!isIdle()) return;
    this.#take(sheet);
    this.onChange(true);
  }

  /** @param {Sheet} sheet */
  #take(sheet) {
    this.sheet.basis = sheet.basis;
    this.items = new Map(sheet.items.map((item) => [item.id, item]));
    this.colours = new Map(Object.entries(sheet.colours));
    this.revision = sheet.revision;
    // Undoing across another tab's edits would overwrite them.
    [this.undoable, this.redoable, this.#queue] = [[], [], []];
  }

  /** @param {Change} change @param {Change[]} history where its reverse goes */
  #apply(change, history) {
    history.push(new Map([...change.keys()].map((id) => [id, this.items.get(id) ?? null])));
    for (const [id, item] of change) {
      if (item) this.items.set(id, item);
      else this.items.delete(id);
    }
    if (this.#queue.push(change) === 1) this.stored = this.#storeQueue();
    this.onChange(true);
  }

  async #storeQueue() {
    storing.add(this);
    this.status = "storing";
    let complaint;
    while (this.#queue.length) {
      try {
        await this.#storeFirst();
      } catch (error) {
        complaint ??= this.#complain(error);
        this.status = "failing";
        this.onChange(false);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    complaint?.remove();
    storing.delete(this);
    this.status = "stored";
    this.onChange(false);
  }

  /** @param {unknown} error */
  #complain(error) {
    const discard = () => {
      this.#queue = [];
      reopen();
    };
    const text = `Your edits are not stored yet; keep this tab open. ${reasonOf(error)}`;
    return complain(text, button("Discard them", discard));
  }

  /** Everything that waits goes as one edit, so that a held key cannot outrun the disk. */
  async #storeFirst() {
    const count = this.#queue.length;
    const change = new Map(this.#queue.flatMap((each) => [...each]));
    const put = [...change.values()].filter((item) => item !== null);
    const remove = [...change.keys()].filter((id) => !change.get(id));
    try {
      const answer = await storeEdit(this.sheet, {
        revision: this.revision,
        digest: this.sheet.pixels.digest,
        put,
        remove,
      });
      this.revision = answer.revision;
      for (const [name, colour] of Object.entries(answer.colours)) this.colours.set(name, colour);
      this.#queue.splice(0, count);
    } catch (error) {
      if (!(error instanceof ServerError && error.status === CONFLICT)) throw error;
      this.#take(await readSheet(this.sheet));
      this.onChange(true);
      complain(
        `${error.message}. That version is now shown. Your last edit here was not stored; please make it again.`,
      );
    }
  }
}
