// Stage 4: each token alone is widened, bent and narrowed.

import { count } from "/views/labels.js";
import { arraysOf, at, normalising, product, told, weights, writing } from "./algebra.js";
import { rowOf } from "./paint.js";
import { plain, term } from "./spelling.js";

const GELU = [(x) => `GELU(${x})`, "GELU lets positive numbers through, and fades out the rest."];
const BENDS = {
  relu: [(x) => `max(0, ${x})`, "Negative numbers become zero."],
  relu2: [(x) => `max(0, ${x})²`, "Negative numbers become zero, and the rest are squared."],
  gelu: GELU,
  gelu_erf: GELU,
  gated: [(x) => `SiLU(${x})`, "A second wide vector, bent by SiLU, is a gate on the first."],
};

export function mlp({ config, names, activations, learned, position, isOff }) {
  const array = arraysOf(activations, names);
  const [spell, note] = BENDS[config.mlp];
  const stream = array("resid_mid", "the stream", told("The stream, after attention has written."));
  const copy =
    config.norm_place === "before" &&
    array("mlp_norm", "normalised copy", normalising([stream], learned?.norm, config));

  const widen = weights("w_in", "widening", learned?.widen, { size: 2.5 });
  const gating = weights("w_gate", "gating", learned?.gate, { size: 2.5 });
  const wide = array("mlp_pre", "widened", product(copy || stream, widen));
  const gate = array("mlp_gate", "gate", product(copy || stream, gating));
  const bending = (row, column) => ({
    lit: [wide, gate].filter(Boolean).map((array) => ({ array, row, column })),
    note,
    sum: [
      gate && [{ figure: term(at(wide, row, column), 4), gloss: "widened" }, "×"],
      spell(plain(at(gate ?? wide, row, column), 4)),
    ],
  });
  const bent = array("mlp_post", gate ? "gated" : "bent", bending);

  const narrow = weights("w_out", "narrowing", learned?.narrow, { size: 1.3 });
  const silent = told("This MLP is switched off, so what it writes is set to zero.");
  const out = array("mlp_out", "the MLP writes", isOff ? silent : product(bent, narrow));
  const again = { ...stream, name: "resid_mid_again" };
  const after = array("resid_post", "new stream", writing(again, out, learned?.norm, config));

  const row = rowOf(bent.values, position);
  return {
    story:
      `Each token, alone, is widened to ${count(config.mlp_width)} numbers, bent, and narrowed ` +
      `to ${count(config.width)} again. ${note} Without the bend, the two matrices would be one.`,
    lines: [
      { items: [stream, copy && ["→", copy], widen && ["×", widen], gating && ["", gating]] },
      { items: [wide, gate && ["", gate], "→", bent, narrow && ["×", narrow]] },
      { items: [out, "+", again, "→", after] },
    ],
    start: [wide, position, row.indexOf(Math.max(...row))],
  };
}
