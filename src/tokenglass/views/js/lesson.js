// One lesson of skip-gram in four steps: the pair, the impostors, the verdicts and the move.

import { unpack } from "./arrays.js";
import { chooser } from "./chooser.js";
import { DIVERGING, legend } from "./colour.js";
import { h } from "./dom.js";
import { label } from "./labels.js";
import { lookup, reachOf, signed, strip } from "./vectors-rows.js";

const STEPS = ["The pair", "Impostors", "Verdicts", "The move"];
const [IMPOSTORS, VERDICTS, MOVE] = [1, 2, 3];

/**
 * Opens at `step`, from 0 to 3; the last shows everything. Gives a handle, whose `update(data)`
 * draws another lesson at the same step, and whose `show(step)` goes to a step.
 */
export async function render(element, data, { step = MOVE } = {}) {
  let latest;
  const tabs = STEPS.map((name, n) => h("span", `${n + 1}. ${name}`));
  const [steps, body] = [h("div.lesson-steps", tabs), h("div")];
  const show = chooser(steps, tabs, reveal, { name: "Steps of the lesson", hover: false });
  element.append(h("div.lesson", steps, body));

  // What is yet to come keeps its room, so that nothing shifts.
  function reveal(next) {
    step = next;
    for (const part of body.querySelectorAll("[data-from]")) {
      part.style.visibility = part.dataset.from <= step ? "" : "hidden";
    }
    body.querySelectorAll(".lesson-story p").forEach((text, n) => {
      text.style.visibility = n === step ? "" : "hidden";
    });
  }

  async function update(next) {
    latest = next;
    const [rows, moves] = await Promise.all([next.rows, next.moves].map(unpackRows));
    if (next !== latest) return;
    body.replaceChildren(story(next), ...working(next, rows, moves));
    show(step);
  }

  await update(data);
  return { update, show };
}

async function unpackRows(packed) {
  const [numbers, [length, dim]] = [await unpack(packed), packed.shape];
  return Array.from({ length }, (_, n) => numbers.subarray(n * dim, (n + 1) * dim));
}

function story({ centre, verdicts, rate }) {
  const [word, neighbour] = [centre, verdicts[0].word].map((text) => `“${label(text)}”`);
  const texts = [
    `The centre is ${word}, and its neighbour is ${neighbour}. A one-hot column picks the ` +
      "centre's row v from one table. The neighbour's row u comes from a second.",
    "Impostors are drawn at random, the common words more often. Without them, the loss " +
      "would be least with every vector alike.",
    `Did each word stand beside ${word}? The verdict σ(v·u) should be 1 for the neighbour and 0 ` +
      "for an impostor. Its loss is −ln of the probability that it gave to the truth.",
    `At a rate of ${rate}, v moves towards the neighbour's u and away from each impostor's, and ` +
      "each u moves along v. The more wrong the verdict, the larger the move.",
  ];
  return h("div.lesson-story", texts.map((text) => h("p", text)));
}

/** `rows` and `moves` each hold the centre's first, and then one for each verdict. */
function working(data, rows, moves) {
  const [reach, stride] = [reachOf(...rows), reachOf(...moves)];
  const from = (step, selector, ...rest) => h(selector, { "data-from": step }, ...rest);
  const figure = (step, number) => from(step, "span.number", number.toFixed(3));
  const name = (word, role) =>
    h("span.lesson-word", h("b.token", { title: label(word) }, label(word)), h("small", role));

  const verdicts = data.verdicts.map(({ word, real, dot, verdict, loss, verdict_after }, k) =>
    from(
      real ? 0 : IMPOSTORS,
      real ? "div.real" : "div",
      name(word, real ? "neighbour" : "impostor"),
      strip(rows[k + 1], reach),
      from(VERDICTS, "span.number", signed(dot)),
      from(VERDICTS, "span.lesson-track", h("i", { style: { width: `${100 * verdict}%` } })),
      figure(VERDICTS, verdict),
      figure(VERDICTS, loss),
      figure(MOVE, verdict_after),
    ),
  );
  const headings = [
    h("span", "beside it?"),
    h("span.wide", "its row u"),
    from(VERDICTS, "span.number", "v·u"),
    h("span.lesson-track"),
    from(VERDICTS, "span.number", "verdict"),
    from(VERDICTS, "span.number", "loss"),
    from(MOVE, "span.number", "verdict after"),
  ];
  const after = from(MOVE, "span", ", and ", h("b", data.loss_after.toFixed(3)), " after the move");
  const total = ["The loss is ", h("b", data.loss.toFixed(3)), " nats", after, "."];
  const moved = [data.centre, ...data.verdicts.map((verdict) => verdict.word)].map((word, k) =>
    h("div", name(word, k ? "added to u" : "added to v"), strip(moves[k], stride)),
  );
  const ticks = (most) => [`−${most.toPrecision(2)}`, "0", `+${most.toPrecision(2)}`];
  return [
    h("h3", "The centre, ", h("span.token", label(data.centre))),
    lookup(data.id, data.vocab_size, rows[0], reach),
    h("div.lesson-verdicts", h("div.headings", headings), verdicts),
    legend(DIVERGING, "Numbers in the rows", ticks(reach)),
    from(VERDICTS, "p.lesson-loss", total),
    from(MOVE, "div.lesson-moves", moved, legend(DIVERGING, "Numbers in the moves", ticks(stride))),
  ];
}
