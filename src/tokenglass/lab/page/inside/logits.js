// Stage 5: from one token's last vector to the odds of the next token.

import { count, label } from "/views/labels.js";
import { arraysOf, dot, normalising, told } from "./algebra.js";
import { rowOf, shaped } from "./paint.js";
import { plain, signed } from "./spelling.js";

export function logits({ config, names, followed, learned, position }) {
  const { stream, final, rows, best, attribution, log_total: logTotal } = followed;
  const last = shaped(rowOf(stream, stream.shape[0] - 1), 1, config.width);
  const own = arraysOf({ resid_post: last, final_norm: final }, [names[position]]);
  const ending = own("resid_post", "the stream's end", told("The sum of all that was written."));
  const copy =
    config.norm_place === "before" &&
    own("final_norm", "normalised", normalising([ending], learned?.norm, config));

  const odds = shaped(
    Float32Array.from(best, (guess) => guess.probability),
    best.length,
    1,
  );
  const guesses = best.map((guess) => label(guess.text));
  const array = arraysOf({ rows, logits: followed.logits, odds }, guesses);
  const table = config.tied ? "the same table that embedded the tokens" : "the output table";
  const ofTable = told(`A learned weight, in this token's row of ${table}.`);
  const candidates = array("rows", "the best tokens' rows", ofTable, { isWeights: true, size: 5 });
  const scoring = (row) => ({
    lit: [
      { array: copy || ending, row: 0 },
      { array: candidates, row },
    ],
    ...dot(final, rowOf(rows, row), [["last vector"], ["token's row"]]),
  });
  const scores = array("logits", "logits", scoring, { size: 1 });
  const sharing = (row) => ({
    lit: [{ array: scores, column: 0 }],
    note: `Each of the ${count(config.vocab_size)} logits is raised, and divided by their sum.`,
    sum: [
      { figure: `exp(${plain(followed.logits[row], 4)})`, gloss: "this logit" },
      "÷",
      { figure: `exp(${plain(logTotal, 4)})`, gloss: "sum of every token's" },
    ],
  });
  const shares = array("odds", "softmax", sharing, { isShares: true, size: 1 });

  const sum = (numbers) => numbers.flat().reduce((a, b) => a + b);
  const { embedding, heads, mlps, biases, total, target } = attribution;
  return {
    story:
      `The last vector meets each of the ${count(config.vocab_size)} rows of ${table}. The logit ` +
      `of ${label(target)}, ${plain(total)}, is ${signed(embedding)} from the embedding, ` +
      `${signed(sum(heads))} from the heads, ${signed(sum(mlps))} from the MLPs and ` +
      `${signed(biases)} from biases.`,
    lines: [
      { rows: 1, items: [ending, copy && ["→", copy]] },
      { rows: best.length, tall: true, items: [candidates, "→", scores, "→", shares] },
    ],
    start: [scores, 0, 0],
  };
}
