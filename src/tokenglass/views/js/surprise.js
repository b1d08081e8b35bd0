// The surprise meter: a text tinted by what each token cost, over a strip for the one in focus.

import { unpack } from "./arrays.js";
import { bars } from "./bars.js";
import { chooser } from "./chooser.js";
import { COST, colour, legend } from "./colour.js";
import { h, range } from "./dom.js";
import { count, inert, label, percent } from "./labels.js";
import { pager } from "./pager.js";

const FULL_TINT = 10; // nats; fixed, so that a tint means the same on every page

export async function render(element, data) {
  const { texts, names } = data;
  const [ids, nats, entropy, topIds, topProbabilities] = await Promise.all(
    [data.ids, data.nats, data.entropy, data.top_ids, data.top_probabilities].map(unpack),
  );
  const ranks = data.top_ids.shape[1];
  const passage = h("div.passage.prose", { dir: "auto" });
  const strip = h("div.strip", { "aria-live": "polite" });

  function tinted(i) {
    const style = { background: colour(COST, nats[i] / FULL_TINT) };
    // A token that completes no character has only its bytes to show.
    if (!texts[i]) return h("span.token", { style }, label(names[ids[i]]));
    // A word keeps its leading space: the line may break before that space, and not after it.
    const text = inert(texts[i]).replaceAll("\n", "↵\n").replace(/^ /, "\u00a0");
    return h("span", { style }, text);
  }

  function describe(i) {
    const candidates = range(ranks).map((rank) => ({
      text: names[topIds[i * ranks + rank]],
      probability: topProbabilities[i * ranks + rank],
      marked: topIds[i * ranks + rank] === ids[i],
    }));
    const chance = Math.exp(-nats[i]);
    const facts = {
      cost: `${nats[i].toFixed(2)} nats, ${(nats[i] / Math.LN2).toFixed(2)} bits`,
      probability: chance < 0.001 ? chance.toExponential(1) : percent(chance),
      entropy: `${entropy[i].toFixed(2)} nats`,
      position: `${count(i + 1)} of ${count(ids.length)}`,
    };
    strip.replaceChildren(
      h(
        "div",
        h("h3.token", label(names[ids[i]])),
        h("dl", Object.entries(facts).flatMap(([name, fact]) => [h("dt", name), h("dd", fact)])),
      ),
      h("div", h("h3", "The model expected"), bars(candidates)),
    );
  }

  function draw(indices) {
    const spans = indices.map(tinted);
    const mayBreak = (k) => (texts[indices[k]].startsWith(" ") ? [h("wbr")] : []);
    passage.replaceChildren(...spans.flatMap((span, k) => [...mayBreak(k), span]));
    passage.scrollTop = 0;
    const opening = indices.slice(0, 40).map((i) => nats[i]); // in view, even on a phone
    const choose = chooser(passage, spans, (k) => describe(indices[k]), { name: "The text" });
    choose(opening.indexOf(Math.max(...opening)));
  }

  const ticks = ["0", `${FULL_TINT / 2}`, `${FULL_TINT}+`];
  const pages = pager(ids.length, 2000, "Tokens", draw);
  element.append(h("div", pages, passage, legend(COST, "Cost in nats", ticks), strip));
}
