// What went wrong and what to do. It floats over the page, so nothing shifts.

import { h } from "/views/dom.js";
import { inert } from "/views/labels.js";

const element = document.body.appendChild(h("div.notices", { role: "alert" }));
const shown = new Map();

/** A later complaint from the same `source` replaces this one. */
export function complain(message, source = "action") {
  const text = inert(message);
  if ([...shown.values()].some((notice) => notice.firstChild.data === text)) return;
  withdraw(source);
  const close = h("button", { "aria-label": "Dismiss", onclick: () => withdraw(source) }, "×");
  shown.set(source, element.appendChild(h("p", text, close)));
}

/** Says whether there was one to withdraw. */
export function withdraw(source) {
  shown.get(source)?.remove();
  return shown.delete(source);
}

/** `action`, with its failure shown to the user. */
export const guarded =
  (action) =>
  async (...details) => {
    withdraw("action");
    try {
      await action(...details);
    } catch (error) {
      if (error.name !== "AbortError") complain(error.message);
    }
  };
