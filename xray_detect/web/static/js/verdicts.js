// How verdicts look. Each has a word and a sign, so that none is told by its colour alone.

import { span } from "./dom.js";

/** From worst to best. @type {Outcome[]} */
export const OUTCOMES = ["refused", "fail", "review", "pass"];

export const LOOKS = {
  pass: { word: "PASS", sign: "✓", colour: "#52d68a" },
  review: { word: "REVIEW", sign: "?", colour: "#ffc14d" },
  fail: { word: "FAIL", sign: "✕", colour: "#ff5449" },
  refused: { word: "ERROR", sign: "!", colour: "#c79bff" },
  changed: { word: "CHANGED", sign: "!", colour: "#9aa4b3" },
};

/** @param {keyof typeof LOOKS} verdict @param {number} [count] */
export function badge(verdict, count) {
  const { sign, word } = LOOKS[verdict];
  const number = count === undefined ? "" : `${count.toLocaleString("en")} `;
  return span(`badge ${verdict}`, `${sign} ${number}${word}`);
}

/** @param {Finding} finding */
export const placeOf = (finding) =>
  finding.ref ? [finding.ref, finding.pin].filter(Boolean).join(".") : (finding.class ?? "");

/** @param {Finding} finding */
export const kindOf = (finding) => finding.kind.replaceAll("_", " ");

/** @param {Finding} finding */
export const nameOf = (finding) =>
  [...new Set([placeOf(finding), kindOf(finding)])].join(" ").trim();
