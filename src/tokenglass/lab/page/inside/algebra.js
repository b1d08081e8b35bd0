// The kinds of array that stages are made of, each able to explain one of its cells.
//
// An array is {name, title, values, explain}. `explain(row, column)` gives:
//   lit     the cells that made this one, as {array, row, column}
//   strips  their numbers, as [caption, values, hue]
//   sum     the arithmetic, in numbers. Its result is always the model's own number.

import { columnOf, rowOf } from "./paint.js";
import { plain, term } from "./spelling.js";

const TERMS = 3; // spelled out; the rest are added up

export const at = ({ values }, row, column) => values[row * values.shape[1] + column];

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** Gives a maker of arrays from a stage's `activations`. It makes null of one the model lacks. */
export const arraysOf = (activations, rowNames) => (name, title, explain, more) =>
  activations[name] ? { name, title, values: activations[name], rowNames, explain, ...more } : null;

/** A matrix of weights, or null in a handout that has left it out. */
export function weights(name, title, part, more) {
  const explain = told("A learned weight, the same for every token and every sentence.");
  const { matrix: values, bias } = part ?? {};
  return values
    ? { name, title, values, bias, explain, isWeights: true, size: 1.4, ...more }
    : null;
}

export const told = (note) => () => ({ note });

/** Σ a·b, with its largest terms in full. `sides` names the two, each as [caption, hue]. */
export function dot(a, b, [first, second], bias) {
  const products = Float32Array.from(a, (x, i) => x * b[i]);
  const order = [...products.keys()].sort((i, j) => Math.abs(products[j]) - Math.abs(products[i]));
  const terms = order.slice(0, TERMS).map((i) => `${term(a[i])} × ${term(b[i])}`);
  const rest = order.slice(TERMS).map((i) => products[i]);
  if (rest.length) terms.push({ figure: term(total(rest)), gloss: `${rest.length} more` });
  if (bias != null) terms.push({ figure: term(bias), gloss: "bias" });
  return {
    strips: [
      [first[0], a, first[1]],
      [second[0], b, second[1]],
      ["multiplied", products],
    ],
    sum: terms.flatMap((one, i) => (i ? ["+", one] : [one])),
  };
}

/** A row of `input` times a column of `matrix`. */
export const product = (input, matrix) => (row, column) => {
  const lit = [{ array: input, row }];
  if (!matrix) return { lit, note: "This row, times a column of weights that the handout omits." };
  const sides = [
    [`row ${row}`, input.hue],
    [`column ${column}`, matrix.hue],
  ];
  const [a, b] = [rowOf(input.values, row), columnOf(matrix.values, column)];
  return { lit: [...lit, { array: matrix, column }], ...dot(a, b, sides, matrix.bias?.[column]) };
};

export const addition = (a, b) => (row, column) => ({
  lit: [a, b].map((array) => ({ array, row, column })),
  strips: [a, b].map((array) => [array.title, rowOf(array.values, row)]),
  sum: [
    { figure: term(at(a, row, column), 4), gloss: a.title },
    "+",
    { figure: term(at(b, row, column), 4), gloss: b.title },
  ],
});

/** The sum of `inputs`, normalised. `learned` is the norm's {gain, bias}, where it has them. */
export const normalising = (inputs, learned, config) => (row, column) => {
  const lit = inputs.map((array) => ({ array, row }));
  if (!learned) return { lit, note: "This row, rescaled by gains that the handout omits." };
  const x = rowOf(inputs[0].values, row).map((_, i) => total(inputs.map((a) => at(a, row, i))));
  const mean = config.norm === "layer" ? total(x) / x.length : 0;
  const size = Math.sqrt(total(x.map((one) => (one - mean) ** 2)) / x.length + config.norm_eps);
  const own = inputs.map((array) => term(at(array, row, column), 4)).join(" + ");
  const centred = config.norm === "layer" && ["−", { figure: term(mean, 4), gloss: "row's mean" }];
  const gloss = centred ? "row's spread" : "row's root mean square";
  return {
    lit,
    strips: [[`row ${row}`, x, inputs[0].hue]],
    sum: [
      centred || inputs.length > 1 ? ["(", own, centred, ")"] : own,
      ["÷", { figure: plain(size, 4), gloss }],
      learned.gain && ["×", { figure: term(learned.gain[column], 4), gloss: "gain" }],
      learned.bias && ["+", { figure: term(learned.bias[column], 4), gloss: "bias" }],
    ],
  };
};

/** The stream once a sublayer has written to it: a sum, which some models then normalise. */
export const writing = (stream, written, learned, config) =>
  config.norm_place === "after"
    ? normalising([stream, written], learned, config)
    : addition(stream, written);
