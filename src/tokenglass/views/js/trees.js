// Each token over the two that it was merged from, down to characters.

import { h } from "./dom.js";
import { count, label } from "./labels.js";
import { pager } from "./pager.js";

export function render(element, { trees }) {
  const forest = h("div.forest");
  const root = (i) => h("div.tree", { tabindex: 0 }, branch(trees[i]));
  const draw = (indices) => forest.replaceChildren(...indices.map(root));
  element.append(h("div", pager(trees.length, 60, "Tokens", draw), forest));
}

function branch({ id, text, merge, count: seen, parts }) {
  const token = h("span.token", { title: `id ${id}` }, label(text));
  if (!parts.length) return h("div.branch", h("div.node", token));
  return h(
    "div.branch",
    h("div.node.merged", token, h("small", `#${count(merge)}`), h("small", `${count(seen)}×`)),
    h("div.parts", parts.map(branch)),
  );
}
