// The tokens that could have come at one place, as the sampler's dials leave them.

import { h } from "/views/dom.js";
import { count, label } from "/views/labels.js";
import { fill } from "../controls.js";
import { chance } from "./one-step.js";
import { reshape } from "./reshape.js";

const UNTOUCHED = { temperature: 1, top_k: 0, top_p: 1 };

/** `onBranch(id)` hears of a click on a rival. */
export function rivals(onBranch) {
  const element = h("div.rivals");
  let stored;

  /** `written` is the token that did come there. */
  function load({ logits, best }, written) {
    const sorted = logits.slice().sort().reverse();
    const listed = best.map(({ id, text }, rank) => ({ id, text, rank }));
    if (!listed.some(({ id }) => id === written.id)) {
      const rank = sorted.indexOf(logits[written.id]);
      listed.splice(-1, 1, { id: written.id, text: written.name, rank });
    }
    stored = { sorted, listed, written, own: reshape(sorted, UNTOUCHED) };
  }

  function draw(dials) {
    if (!stored) return;
    const { sorted, listed, written, own } = stored;
    const chances = reshape(sorted, dials);
    const full = Math.max(chances[0], own[0]);
    const bar = (share, kind) => h(`i.${kind}`, { style: { width: `${(100 * share) / full}%` } });
    const row = ({ id, text, rank }) =>
      h(
        `button.${id === written.id ? "drawn" : ""}.${chances[rank] ? "" : "cut"}`,
        { "data-key": id, title: "Write on from this token", onclick: () => onBranch(id) },
        h("span.token", label(text)),
        h("span.pair", bar(own[rank], "before"), chances[rank] > 0 && bar(chances[rank], "after")),
        h("span.number", chance(own[rank])),
        h("b.number", chances[rank] ? chance(chances[rank]) : "cut"),
      );
    const left = chances.findLastIndex((share) => share > 0) + 1;
    const figures = ["model", "dialled"].map((name) => h("span.number", name));
    fill(
      element,
      h("div", h("span"), h("span"), figures),
      listed.map(row),
      h("p.note", `${count(left)} of ${count(sorted.length)} tokens can be drawn.`),
    );
  }

  const textOf = (id) => stored.listed.find((one) => one.id === id).text;
  return { element, load, draw, textOf };
}
