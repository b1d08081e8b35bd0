// Stage 2: one head's queries, keys and values.

import { arraysOf, at, normalising, product, told, weights } from "./algebra.js";
import { plain, term } from "./spelling.js";

const ROLES = { q: ["query", "queries"], k: ["key", "keys"], v: ["value", "values"] };

export function qkv({ config, names, activations, learned, position, head }) {
  const array = arraysOf(activations, names);
  const stream = array("resid_pre", "the stream", told("The stream, as it reaches this block."));
  const copy =
    config.norm_place === "before" &&
    array("attn_norm", "normalised copy", normalising([stream], learned?.norm, config));

  const chains = Object.entries(ROLES).map(([letter, [hue, title]]) => {
    const look = { hue, size: 1 };
    const matrix = weights(`w_${letter}`, `${hue} weights`, learned?.[hue], { hue });
    const made = array(letter, title, product(copy || stream, matrix), look);
    const rescale = normalising([made], learned?.[`${hue}_norm`], config);
    const normed = array(`${letter}_norm`, "normalised", rescale, look);
    const turn = turning(normed ?? made, learned?.speeds);
    const turned = array(`rot_${letter}`, "rotated", turn, look);
    return { matrix, made, items: [made, normed && ["→", normed], turned && ["→", turned]] };
  });

  const group = config.heads / config.kv_heads;
  const first = head - (head % group);
  const story = [
    "Three matrices turn each token's vector into a query (what it looks for), a key (what it",
    "offers) and a value (what it passes on).",
    config.positions === "rotary" ? "Queries and keys are then turned by their position." : "",
    group > 1 ? `Heads ${first} to ${first + group - 1} share these keys and values.` : "",
  ];
  const matrices = chains.map(({ matrix }, i) => matrix && [i ? "" : "×", matrix]);
  return {
    story: story.join(" "),
    lines: [
      { items: [stream, copy && ["→", copy], matrices] },
      { items: chains.map(({ items }, i) => [i > 0 && "", items]) },
    ],
    start: [chains[0].made, position, 0],
  };
}

/** Number i and number i + half are a pair, which turns like the hand of a clock. */
const turning = (input, speeds) => (row, column) => {
  const half = input.values.shape[1] / 2;
  const partner = (column + half) % (2 * half);
  const lit = [column, partner].map((one) => ({ array: input, row, column: one }));
  if (!speeds)
    return { lit, note: "These two numbers, turned by an angle that the position sets." };
  const speed = speeds[column % half];
  const angle = plain(row * speed, 3);
  return {
    lit,
    note:
      `Numbers ${column % half} and ${half + (column % half)} turn together, by ` +
      `${speed.toPrecision(3)} radians a position. This is position ${row}.`,
    sum: [
      `${term(at(input, row, column), 4)} × cos ${angle}`,
      column < half ? "−" : "+",
      `${term(at(input, row, partner), 4)} × sin ${angle}`,
    ],
  };
};
