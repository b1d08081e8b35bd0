// Tokens in a row, each over a caption such as its id.

import { h } from "./dom.js";
import { label } from "./labels.js";
import { pager } from "./pager.js";

/** `asText` starts a new line where the tokens do; otherwise they are set in columns. */
export function render(element, { texts, captions, noun, asText }) {
  const list = h(asText ? "div.chips" : "div.chips.columns");
  const chip = (i) => [
    h("span.chip", h("span.token", label(texts[i])), h("small", captions[i])),
    asText && texts[i].includes("\n") ? h("br") : null,
  ];
  const draw = (indices) => list.replaceChildren(...indices.flatMap(chip).filter(Boolean));
  element.append(h("div", pager(texts.length, asText ? 1000 : 120, noun, draw), list));
}
