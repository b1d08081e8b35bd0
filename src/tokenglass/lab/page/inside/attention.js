// Stage 3: one head's attention, from dot products to what it writes.

import { arraysOf, at, dot, product, told, weights, writing } from "./algebra.js";
import { columnOf, rowOf } from "./paint.js";
import { plain, term } from "./spelling.js";

export function attention({ config, names, activations, learned, position, isOff }) {
  const array = arraysOf(activations, names);
  const earlier = told("Made in stage 2.");
  const latest = (letter, title, hue) =>
    [`rot_${letter}`, `${letter}_norm`, letter]
      .map((name) => array(name, title, earlier, { hue }))
      .find(Boolean);
  const [q, k] = [latest("q", "queries", "query"), latest("k", "keys", "key")];
  const v = latest("v", "values", "value");
  const square = { columnNames: names, size: 4 };

  const meeting = (query, key) => ({
    lit: [
      { array: q, row: query },
      { array: k, row: key },
    ],
    ...dot(rowOf(q.values, query), rowOf(k.values, key), [
      ["query", "query"],
      ["key", "key"],
    ]),
  });
  const products = array("raw_scores", "dot products", meeting, square);

  const scaling = (query, key) => ({
    lit: [{ array: products, row: query, column: key }],
    note:
      key > query
        ? "This key comes after the query. No token may read the future, so the mask adds −∞."
        : "Longer vectors have larger dot products by chance alone. Dividing undoes that.",
    sum: [
      { figure: term(at(products, query, key), 4), gloss: "dot product" },
      "÷",
      { figure: `√${config.head_width}`, gloss: "head's width" },
      key > query && ["+", { figure: "(−∞)", gloss: "mask" }],
    ],
  });
  const scores = array("scores", "scale and mask", scaling, { ...square, isCausal: true });

  const sharing = (query, key) => {
    const row = rowOf(scores.values, query).subarray(0, query + 1);
    const most = Math.max(...row);
    const shift = Math.abs(most) > 10 ? most : 0; // changes no share, and keeps the figures short
    const raised = Float64Array.from(row, (score) => Math.exp(score - shift));
    const own = plain(at(scores, query, key), 4) + (shift ? ` − ${term(shift, 4)}` : "");
    return {
      lit: [{ array: scores, row: query }],
      strips: [
        ["row's scores", row],
        ["exp of each", raised],
      ],
      sum: [
        { figure: `exp(${own})`, gloss: "this score" },
        "÷",
        { figure: raised.reduce((a, b) => a + b).toPrecision(5), gloss: "sum of the row's" },
      ],
    };
  };
  const shares = { ...square, isCausal: true, isShares: true };
  const pattern = array("pattern", "softmax", sharing, shares);

  const blending = (query, column) => {
    if (isOff) return { note: "This head is switched off, so its blend is set to zero." };
    const [row, down] = [rowOf(pattern.values, query), columnOf(v.values, column)];
    return {
      lit: [
        { array: pattern, row: query },
        { array: v, column },
      ],
      ...dot(row.subarray(0, query + 1), down.subarray(0, query + 1), SIDES),
    };
  };
  const z = array("z", "blend", blending, { hue: "value", size: 1 });

  const again = { ...z, name: "z_again", size: 1.4 };
  const output = weights("w_o", "output weights", learned?.output);
  const result = array("result", "this head writes", product(again, output));
  const summed = told("What every head of this block writes, added up, with any bias.");
  const all = array("attn_out", "all heads write", summed);
  const before = array("resid_pre", "the stream", told("The stream, as it reaches this block."));
  const after = array("resid_mid", "new stream", writing(before, all, learned?.norm, config));

  const row = rowOf(pattern.values, position);
  return {
    story:
      "Every query (a row) meets every key (a column). The mask hides later tokens, the softmax " +
      "turns each row into shares that sum to 1, and the values are blended in those shares.",
    lines: [
      { items: [q, "", k, "", v] },
      { tall: true, items: [products, "→", scores, "→", pattern, "→", z] },
      { items: [again, output && ["×", output], "→", result] },
      { items: [before, "+", all, "→", after] },
    ],
    start: [products, position, row.indexOf(Math.max(...row))],
  };
}

const SIDES = [
  ["shares", "query"],
  ["values", "value"],
];
