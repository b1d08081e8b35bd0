// Stage 1: from ids to the first vectors of the stream.

import { count } from "/views/labels.js";
import { addition, arraysOf, normalising } from "./algebra.js";

const ORDER = {
  learned: "A second table has a row for each position, and the two are added.",
  rotary: "Nothing here says where it stands: order comes in later, by rotation.",
  none: "Nothing says where it stands, so only the mask hints at the order.",
};

export function embed({ config, names, ids, activations, learned, position }) {
  const array = arraysOf(activations, names);
  const lookup = (table, rowOf) => (row, column) => ({
    note: `No arithmetic: this is number ${column} in row ${count(rowOf(row))} of ${table}.`,
  });
  const tokens = array(
    "embed",
    "token's row",
    lookup("the table of tokens", (row) => ids[row]),
  );
  const places = array(
    "pos_embed",
    "position's row",
    lookup("the positions", (row) => row),
  );
  const inputs = [tokens, places].filter(Boolean);
  const explain = config.embed_norm
    ? normalising(inputs, learned?.norm, config)
    : places && addition(tokens, places);
  const title = config.embed_norm ? "normalised" : "the stream";
  const stream = explain && array("resid_pre", title, explain);

  return {
    story:
      `Each token's id picks one row of ${count(config.width)} numbers from a table of ` +
      `${count(config.vocab_size)}. ${ORDER[config.positions]}`,
    lines: [{ tall: true, items: [tokens, places && ["+", places], stream && ["→", stream]] }],
    start: [stream || tokens, position, 0],
  };
}
