// A run's loss, as a chart and as a few readings from along its fall.

import { isGoing } from "../state.js";

export function lossChart({ metrics, baselines, steps, ln_vocab: start, ...sizes }, job) {
  const toBits = sizes.val_tokens / sizes.val_chars / Math.LN2;
  // While it trains, the axis reaches to where the run should end, in round steps.
  const ahead = isGoing(job) && job.progress > 0.02 ? 1.1 * (job.step / job.progress) : 0;
  const unit = 10 ** Math.floor(Math.log10(ahead || 1)) / 2;
  const last = Math.max(Math.ceil(ahead / unit) * unit, job?.step ?? 0, steps, 10);
  const live = job?.curve ?? [];
  const before = metrics.filter(({ step }) => step < (live[0]?.[0] ?? Infinity));
  const levels = baselines.map(({ name, bits_per_char: bits }) => ({
    points: [0, last].map((step) => [step, bits / toBits]),
    kind: "level",
    name: `${name.split(" ")[0]} ${bits.toFixed(2)}`,
  }));
  const lines = [
    ...levels,
    { points: [...before.map((one) => [one.step, one.train_loss]), ...live], kind: "warm" },
    { points: metrics.map((one) => [one.step, one.val_loss]), kind: "dotted" },
  ];
  const top = Math.max(start, ...lines.flatMap(({ points }) => points.map(([, nats]) => nats)));
  return {
    x: { title: "step", from: 0, to: last },
    y: { title: "nats a token", from: 0, to: 1.06 * top },
    also: { title: "bits a character", factor: toBits },
    lines,
  };
}

/** Five readings from along the fall of the loss, so that all fit in view. */
export function milestones(readings) {
  if (readings.length <= 5) return readings;
  const [first, last] = [readings[0], readings.at(-1)];
  const between = [0.5, 0.75, 0.9].map((share) => {
    const loss = first.val_loss + share * (last.val_loss - first.val_loss);
    return readings.find((one) => one.val_loss <= loss) ?? last;
  });
  return [...new Set([first, ...between, last])].sort((a, b) => a.step - b.step);
}
