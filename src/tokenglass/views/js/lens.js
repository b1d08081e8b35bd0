// The logit lens: the best guess at each depth and position, shaded by its probability.

import { unpack } from "./arrays.js";
import { bars } from "./bars.js";
import { chooser } from "./chooser.js";
import { SEQUENTIAL, legend, shaded } from "./colour.js";
import { h } from "./dom.js";
import { label } from "./labels.js";
import { pager } from "./pager.js";

export async function render(element, data) {
  const { tokens, depths, top } = data;
  const [probabilities, sizes] = await Promise.all(
    [data.top_probabilities, data.stream_size].map(unpack),
  );
  const ranks = data.top_probabilities.shape[2];
  const cellOf = (depth, position) => depth * tokens.length + position;
  const grid = h("div.lens");
  const strip = h("div.strip", { "aria-live": "polite" });

  function describe(depth, position) {
    const [cell, next] = [cellOf(depth, position), tokens[position + 1]];
    const guesses = top[depth][position].map((text, rank) => ({
      text,
      probability: probabilities[cell * ranks + rank],
      marked: text === next,
    }));
    const facts = [
      [h("dt", "position"), h("dd", `${position}`)],
      [h("dt", "depth"), h("dd", depths[depth])],
      [h("dt", "stream size"), h("dd", sizes[cell].toFixed(2))],
      [h("dt", "true next"), next === undefined ? h("dd", "none") : h("dd.token", label(next))],
    ];
    strip.replaceChildren(
      h("div", h("h3.token", label(tokens[position])), h("dl", facts.flat())),
      h("div", h("h3", "Guesses at the next token"), bars(guesses)),
    );
  }

  function guess(depth, position) {
    const text = top[depth][position][0];
    const style = shaded(probabilities[cellOf(depth, position) * ranks]);
    return h(text === tokens[position + 1] ? "td.token.right" : "td.token", { style }, label(text));
  }

  function draw(positions) {
    const rows = depths.map((_, depth) => positions.map((position) => guess(depth, position)));
    const inputs = positions.map((position) => h("th.token", label(tokens[position])));
    const body = rows.map((cells, depth) => h("tr", h("th", depths[depth]), cells));
    grid.replaceChildren(h("table", h("tr", h("th", "after"), inputs), body));
    const cells = rows.flat();
    const across = positions.length;
    const focus = (k) => describe(Math.floor(k / across), positions[k % across]);
    chooser(grid, cells, focus, { name: "Guesses by depth and position" })(cells.length - 1);
  }

  const key = legend(SEQUENTIAL, "Probability of the best guess", ["0", "0.5", "1"]);
  const pages = pager(tokens.length, 64, "Tokens", draw, { fromEnd: true });
  element.append(h("div", pages, grid, key, strip));
  grid.scrollLeft = grid.scrollWidth; // the guess at the end is the one that most people came for
}
