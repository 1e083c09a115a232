import { maskTiles } from "./api.js";
import { areaOf, contains } from "./geometry.js";
import { filters } from "./scene.js";
import { Tiles } from "./tiles.js";
import { kindOf, LOOKS, OUTCOMES, placeOf } from "./verdicts.js";

/** A scan's findings, with the analyst's overrulings laid over them as in overrules.py. */
export class Ruling {
  /** Worst first, as they were measured: overruling one must not move the list. @type {Finding[]} */
  findings = [];
  /** Those that are listed and drawn. @type {Finding[]} */
  shown = [];
  /** @type {Finding | null} */
  picked = null;
  /** @type {Map<string, Overrule>} */
  overrules = new Map();
  /** Stand-ins for overruled findings that the latest run does not have. @type {Set<string>} */
  lostIds = new Set();
  /** The low normality that a joint's defect explains, by that defect. */
  normalities;
  #search = "";

  /** @param {Scene} scene @param {Inspection} inspection */
  constructor(scene, inspection) {
    this.scene = scene;
    this.inspection = inspection;
    this.findings = [...inspection.findings];
    this.normalities = normalitiesByDefect(inspection.findings);
    const { sheet } = scene;
    this.boardId = `board-${sheet.pixels.digest}`;
    this.mask = inspection.has_mask
      ? Tiles.ofMask(sheet.pixels, maskTiles(sheet, inspection.sequence), () => scene.repaint())
      : null;
  }

  get isCurrent() {
    return this.inspection.verdict !== "changed";
  }

  /** Without the normalities that only repeat a defect's verdict. */
  get distinct() {
    const repeats = new Set([...this.normalities.keys()].map((each) => this.#repeatOf(each)));
    return this.findings.filter((each) => !repeats.has(each));
  }

  /** What the findings come to, as overruled. */
  get verdictOfFindings() {
    const { verdict } = this.inspection;
    if (verdict === "refused" || verdict === "changed") return verdict;
    const verdicts = new Set(this.findings.map((finding) => this.verdictOf(finding)));
    if (!this.inspection.findings.length) verdicts.add("review");
    return OUTCOMES.find((each) => each !== "refused" && verdicts.has(each)) ?? "review";
  }

  get verdict() {
    return this.overrules.get(this.boardId)?.verdict ?? this.verdictOfFindings;
  }

  get summary() {
    const measured = `measured as ${LOOKS[this.inspection.verdict].word}`;
    return LOOKS[this.verdict].word + (this.overrules.size ? ` with overrulings, ${measured}` : "");
  }

  /** @param {Finding} finding */
  verdictOf(finding) {
    return this.overrules.get(finding.id)?.verdict ?? finding.verdict;
  }

  /** @param {Item[]} items */
  update(items) {
    const overrules = this.isCurrent ? items.filter((item) => item.kind === "overrule") : [];
    this.overrules = new Map(overrules.map((each) => [each.id, each]));
    const known = new Set(this.findings.map((finding) => finding.id));
    for (const { id, subject } of overrules) {
      if (!subject || known.has(id)) continue;
      const reason = "The latest inspection has no such finding.";
      const unmeasured = { value: "", limit: "", net: null, class: null };
      this.findings.unshift({ ...subject, ...unmeasured, id, verdict: "pass", reason });
      this.lostIds.add(id);
    }
    this.#filter();
  }

  /** A search looks among the passes too. @param {string} text */
  search(text) {
    this.#search = text.trim().toLowerCase();
    this.#filter();
    this.scene.changed();
  }

  /** @param {Finding | null} finding */
  pick(finding) {
    this.picked = finding;
    this.scene.changed();
  }

  /** The smallest there, and on the next click the one behind. @param {Point} at @param {number} margin */
  pickAt(at, margin) {
    const under = this.shown
      .filter((finding) => filters.boxes && contains(finding.box, at, margin))
      .sort((a, b) => areaOf(a.box) - areaOf(b.box));
    this.pick(under[(under.findIndex((each) => each === this.picked) + 1) % under.length] ?? null);
  }

  /** @param {Finding | null} finding null for the board @param {Verdict} verdict @param {string} note */
  overrule(finding, verdict, note) {
    const [{ digest }, made_at] = [this.scene.sheet.pixels, new Date().toISOString()];
    this.scene.review.edit(
      this.#ruledWith(finding).map((each) => ({
        kind: "overrule",
        id: each?.id ?? this.boardId,
        subject: each && { kind: each.kind, ref: each.ref, pin: each.pin, box: each.box },
        ...{ digest, verdict, note, made_at },
      })),
    );
  }

  /** @param {Finding | null} finding null for the board */
  withdraw(finding) {
    const ids = this.#ruledWith(finding).map((each) => each?.id ?? this.boardId);
    const held = ids.filter((id) => this.overrules.has(id));
    this.scene.review.edit([], held);
  }

  /** @param {Finding | null} finding */
  #ruledWith(finding) {
    const repeat = finding && this.#repeatOf(finding);
    return repeat ? [finding, repeat] : [finding];
  }

  /** A normality that the analyst judged otherwise stands alone. @param {Finding} defect */
  #repeatOf(defect) {
    const normality = this.normalities.get(defect);
    return normality && this.verdictOf(normality) === this.verdictOf(defect) ? normality : null;
  }

  #filter() {
    const text = this.#search;
    const namesOf = (/** @type {Finding} */ each) =>
      [
        placeOf(each),
        each.ref,
        each.net,
        each.class,
        kindOf(each),
        this.overrules.get(each.id)?.note,
      ].map((name) => name?.toLowerCase() ?? "");
    if (text) {
      const whole = this.findings.filter((each) => namesOf(each).includes(text));
      this.shown = whole.length
        ? whole
        : this.findings.filter((each) => namesOf(each).some((name) => name.includes(text)));
    } else {
      this.shown = this.distinct.filter(
        (each) => filters.passes || each.verdict !== "pass" || this.overrules.has(each.id),
      );
    }
    if (this.picked && !this.shown.includes(this.picked)) this.picked = null;
  }
}

/** @param {Finding[]} findings */
function normalitiesByDefect(findings) {
  const keyOf = (/** @type {Finding} */ { ref, pin, box }, /** @type {string=} */ kind) =>
    JSON.stringify([kind, ref, pin, box]);
  const explained = findings.filter((each) => each.cause);
  const byCause = new Map(explained.map((each) => [keyOf(each, each.cause), each]));
  /** @type {Map<Finding, Finding>} */
  const byDefect = new Map();
  for (const finding of findings) {
    const normality = byCause.get(keyOf(finding, finding.kind));
    if (normality) byDefect.set(finding, normality);
  }
  return byDefect;
}
