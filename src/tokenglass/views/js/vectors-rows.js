// A word's vector as a strip of colour, and the one-hot column that picks it from the table.

import { DIVERGING, colour } from "./colour.js";
import { clamp, h, range } from "./dom.js";
import { count } from "./labels.js";

export const signed = (number, decimals = 2) =>
  `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(decimals)}`;

/** The size of the largest number, at which the colours are full. */
export const reachOf = (...rows) =>
  Math.max(...rows.map((row) => row.reduce((most, x) => Math.max(most, Math.abs(x)), 0))) || 1;

export function strip(row, reach = reachOf(row)) {
  const cell = (number, i) => {
    const background = colour(DIVERGING, 0.5 + number / reach / 2);
    return h("i", { title: `${i}: ${signed(number, 4)}`, style: { background } });
  };
  const name = `${row.length} numbers, the first ${signed(row[0], 4)}`;
  return h("span.row-strip", { role: "img", "aria-label": name }, Array.from(row, cell));
}

/** The column for row `id` among `size`, beside the `row` that it picks. */
export function lookup(id, size, row, reach) {
  const first = clamp(id - 1, 0, Math.max(size - 3, 0));
  const shown = range(Math.min(size, 3)).map((n) => first + n);
  const line = (at) => [h("small", count(at)), at === id ? h("b", "1") : h("span", "0")];
  const gap = (more) => [h("small"), h("span", more ? "⋮" : "")];
  const column = [gap(first > 0), ...shown.map(line), gap(first + 3 < size)].flat();
  const numbers = Array.from(row.slice(0, 12), (number) => signed(number)).join(" ");
  return h(
    "div.row-lookup",
    h("small", `one-hot, ${count(size)}`),
    h("small", `dense row, ${count(row.length)}`),
    h("div.row-column", column),
    h("div", strip(row, reach), h("p.token", numbers, row.length > 12 ? " …" : "")),
  );
}
