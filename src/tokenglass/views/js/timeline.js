// What the model wrote at each reading, from noise to grammar.

import { h } from "./dom.js";
import { count, inert } from "./labels.js";
import { pager } from "./pager.js";

export function render(element, { readings }) {
  const list = h("ol.timeline");
  const draw = (indices) => list.replaceChildren(...indices.map((i) => entry(readings[i])));
  element.append(h("div", pager(readings.length, 40, "Readings", draw), list));
}

function entry({ step, seconds, val_bits_per_char: bits, sample }) {
  const text = inert(sample.trim()).replaceAll("\ufffd", "<?>"); // bytes that spelled nothing
  return h(
    "li",
    h(
      "div",
      h("h3", `Step ${count(step)}`),
      h("small", `${seconds.toFixed(1)} s · ${bits?.toFixed(2) ?? "no"} bits`),
    ),
    h("p.prose", { dir: "auto" }, text),
  );
}
