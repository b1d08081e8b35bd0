// Temperature, top-k and top-p on stored logits, as inference/sampling.py applies them.

/** `sorted` holds every logit, the greatest first. Gives the chance of each, in that order. */
export function reshape(sorted, { temperature, top_k: topK, top_p: topP }) {
  const odds = Float64Array.from(sorted, (logit, rank) =>
    temperature ? Math.exp((logit - sorted[0]) / temperature) : Number(rank === 0),
  );
  const total = () => odds.reduce((sum, one) => sum + one);
  if (topK) odds.fill(0, topK);
  if (topP < 1) {
    let [kept, missing] = [0, topP * total()];
    while (missing > 0 && kept < odds.length) missing -= odds[kept++];
    odds.fill(0, kept);
  }
  const sum = total();
  return odds.map((one) => one / sum);
}
