import { byId, div, element, span } from "../dom.js";
import { filters } from "../scene.js";
import { kindOf, LOOKS, placeOf } from "../verdicts.js";
import { RowWindow } from "./row_window.js";

const ROW_PX = 44;

/** The findings beside the image, worst first. */
export class FindingsList {
  #find = byId("find-finding", HTMLInputElement);
  #window = new RowWindow(byId("findings"), ROW_PX, (index) =>
    this.#line(this.ruling.shown[index]),
  );
  /** @type {Finding | null} */
  #revealed = null;

  /** @param {Ruling} ruling @param {Stage} stage */
  constructor(ruling, stage) {
    this.ruling = ruling;
    this.stage = stage;
    const passes = byId("show-passes", HTMLInputElement);
    passes.checked = filters.passes;
    passes.onchange = () => {
      filters.passes = passes.checked;
      ruling.scene.refilter();
    };
    this.#find.oninput = () => ruling.search(this.#find.value);
    this.#find.onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter") this.step(shiftKey ? -1 : 1);
      if (key === "Enter" || key === "Escape") stage.canvas.focus();
    };
    ruling.scene.watch(() => this.#update());
  }

  /** @param {number} by */
  step(by) {
    const { shown, picked } = this.ruling;
    const from = picked ? shown.indexOf(picked) : by < 0 ? 0 : -1;
    this.#go(shown.at((from + by) % shown.length));
  }

  /** @param {Finding | undefined} finding */
  #go(finding) {
    if (!finding) return;
    this.ruling.pick(finding);
    this.stage.flyTo(finding.box);
  }

  #update() {
    const { ruling } = this;
    const { shown, picked, distinct: findings } = ruling;
    const counts = { pass: 0, review: 0, fail: 0 };
    for (const finding of findings) counts[ruling.verdictOf(finding)]++;
    const [passed, unsure, failed] = Object.values(counts).map((n) => n.toLocaleString("en"));
    const isSearched = Boolean(this.#find.value.trim());
    byId("finding-tally").textContent = isSearched
      ? `${shown.length} found`
      : `${failed} failed, ${unsure} to review`;
    byId("pass-count").textContent = `${passed} passed`;
    const none = findings.length
      ? "Every measurement is within its limit."
      : "Nothing was measured.";
    this.#window.show(shown.length, isSearched ? "Nothing matches." : none);
    if (picked && picked !== this.#revealed) this.#window.reveal(shown.indexOf(picked));
    this.#revealed = picked;
  }

  /** @param {Finding} finding */
  #line(finding) {
    const { ruling } = this;
    const [verdict, overrule] = [ruling.verdictOf(finding), ruling.overrules.get(finding.id)];
    const detail = overrule ? `Overruled: ${overrule.note}` : (finding.net ?? finding.reason);
    const line = element(
      "div",
      { className: "row", role: "option", ariaSelected: String(finding === ruling.picked) },
      element(
        "span",
        { className: `badge sign ${verdict}`, title: LOOKS[verdict].word },
        LOOKS[verdict].sign,
      ),
      div(
        "lines",
        div(
          "row",
          element("b", { className: "clipped" }, placeOf(finding)),
          span("detail clipped", kindOf(finding)),
          span("value", finding.value),
        ),
        div(
          "row dim",
          span("detail clipped", detail),
          finding.limit && span("", `limit ${finding.limit}`),
        ),
      ),
    );
    // On the press, since a stored edit may replace this line before the release.
    line.onmousedown = (event) => {
      event.preventDefault();
      this.stage.canvas.focus();
      this.#go(finding);
    };
    return line;
  }
}
