// The history of the merges, as it stood at one point.

import { h, range } from "/views/dom.js";
import { count, label } from "/views/labels.js";
import { ladder } from "../controls.js";

const [RUNGS, MOST_POINTS] = [8, 400];

/** A tree's tokens as they stood after `merges`: a later merge has not yet joined its parts. */
export const cut = (tree, merges) =>
  tree.merge > merges ? tree.parts.flatMap((part) => cut(part, merges)) : [tree];

/** The same sentence at a few earlier points in the history. */
export function earlier(trees, at) {
  const points = new Set([at / 4, at / 20, 0].map(Math.floor).filter((merges) => merges < at));
  const row = (merges) => {
    const pieces = trees.flatMap((one) => cut(one, merges));
    const tokens = pieces.map((piece) => h("span.token", label(piece.text)));
    return h("div.earlier", h("small", `after ${count(merges)}`), h("div", tokens));
  };
  return [...points].map(row);
}

export function elected({ pairs, texts, counts }, at) {
  if (!at) return h("p.waiting", "No merges yet: each token is one character. Press Play.");
  const token = (text) => h("span.token", label(text));
  const [left, right] = pairs[at - 1].map(token);
  const recent = range(Math.min(RUNGS, at)).map((back) => at - 1 - back);
  const rung = (n) => ({
    name: [h("small", `#${count(n + 1)}`), token(texts[n])],
    share: counts[n] / counts[recent.at(-1)],
    figure: `${count(counts[n])} times`,
    marked: n === at - 1,
  });
  return [h("p.fusion", left, "+", right, "→", token(texts[at - 1])), ladder(recent.map(rung))];
}

export function shrinking({ ratios }, at) {
  const stride = Math.ceil(ratios.length / MOST_POINTS);
  const upTo = (last) =>
    [...range(Math.ceil(last / stride)).map((n) => n * stride), last].map((n) => [n, ratios[n]]);
  return {
    x: { title: "merges", from: 0, to: ratios.length - 1 },
    y: { title: "characters a token", from: 0, to: 1.1 * ratios.at(-1) },
    lines: [
      { points: upTo(ratios.length - 1), kind: "faint" },
      { points: upTo(at), kind: "" },
      { points: [[at, ratios[at]]], kind: "dotted" },
    ],
  };
}
