// A few tokens, each with a bar for its probability.

import { h } from "./dom.js";
import { label, percent } from "./labels.js";

/** `entries` are {text, probability, marked}. Empty rows up to `rows` keep the height fixed. */
export function bars(entries, { spell = percent, rows = 0 } = {}) {
  const drawn = entries.map(({ text, probability, marked }) =>
    h(
      marked ? "li.marked" : "li",
      h("span.token", { title: label(text) }, label(text)),
      h("span.track", h("span", { style: { width: `${100 * probability}%` } })),
      h("span.number", spell(probability)),
    ),
  );
  while (drawn.length < rows) drawn.push(h("li", { "aria-hidden": true }));
  return h("ol.bars", drawn);
}
