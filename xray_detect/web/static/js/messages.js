// Short messages at the foot of the page. Errors stay until they are dismissed.

import { button, byId, div, span } from "./dom.js";

const SHOWN_MS = 4000;

/** @param {string} kind @param {string} text */
function show(kind, text) {
  const messages = byId("messages");
  for (const other of [...messages.children])
    if (other.firstChild?.textContent === text) other.remove();
  return messages.appendChild(div(`message ${kind}`, span("", text)));
}

/** @param {string} text */
export function say(text) {
  const message = show("", text);
  setTimeout(() => message.remove(), SHOWN_MS);
}

/** @param {unknown} error @param {Node[]} actions */
export function complain(error, ...actions) {
  const message = show("error", reasonOf(error));
  message.append(
    ...actions,
    button("Dismiss", () => message.remove()),
  );
  return message;
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @template T @param {string} text @param {Promise<T>} work */
export function whileSaying(text, work) {
  const message = show("working", text);
  return work.finally(() => message.remove());
}
