// Train: the loss as it falls, what the model writes on the way, and one step opened up.

import { h } from "/views/dom.js";
import { count } from "/views/labels.js";
import { render as drawTimeline } from "/views/timeline.js";
import { button, field, figures, fill, menu, panel } from "../controls.js";
import { curve } from "../curve.js";
import { jobButtons, startTraining, trainingFlags } from "../jobs.js";
import { call, command } from "../recipe.js";
import { UNTRAINED, choose, chosen, isGoing, lab } from "../state.js";
import { oneStep } from "./one-step.js";

const PRESETS = [
  ["", "fitted to the text"],
  ["scribe", "scribe: 2 blocks"],
  ["walkthrough", "walkthrough: 6 blocks"],
];

export const train = {
  name: "Train",
  lead:
    "Loss is the model's surprise at the next token. Trust the held-out curve, and see when it " +
    "passes the compressors. Beside it, the model writes again and again with the same luck.",
  mount,
};

function mount(root) {
  const seconds = h("input", {
    type: "number",
    min: 1,
    oninput: () => choose({ seconds: seconds.value }),
  });
  const preset = menu((name) => choose({ preset: name || null }));
  const merges = menu((number) => choose({ merges: number || null }));
  const start = button("Start a new run", () => startTraining(), ".primary");
  const more = button("", () => {
    const flags = record.finished && { seconds: trainingFlags().seconds };
    return startTraining({ resume: lab.model, ...flags });
  });
  const steering = jobButtons("training");
  const dials = [
    field("Seconds", seconds),
    field("Shape", preset.element),
    field("Tokens", merges.element),
  ];
  const [numbers, remark, samples] = [h("div"), h("p.note.remark"), h("div.samples")];
  const [chart, step, blank] = [curve(380), oneStep(), h("p.waiting")];
  const every = button("", () => choose({ samples: chosen("samples") ? null : "all" }));
  const keys = h("div.keys", h("span.warm", "training"), h("span", "held out"));
  root.append(
    lab.isHandout ? "" : h("div.tools", dials, start, more, steering.element),
    numbers,
    h(
      "div.panels.lopsided",
      panel("Loss", [blank, chart.element, remark], keys),
      panel("Noise to grammar", samples, every),
      step.element,
    ),
  );

  let record;

  function hear() {
    const [job, isBusy] = [lab.training, isGoing(lab.status.jobs.training)];
    steering.update();
    start.hidden = isBusy;
    more.hidden = isBusy || !record;
    more.textContent = record?.finished ? "Train this run more" : "Continue this run";
    remark.textContent = job?.notice ?? "";
    [blank.hidden, chart.element.style.display] = [Boolean(record), record ? "" : "none"];
    blank.textContent = isBusy
      ? "Reading the text, electing the tokens and building the model…"
      : lab.model === UNTRAINED
        ? "Nothing is trained yet. Start a run: a minute is enough for simple sentences."
        : "This model was trained elsewhere, so it has no curve here.";
    fill(numbers, figures(headlines(record, isGoing(job) && job)));
    if (record) chart.draw(lossChart(record, job));
  }

  async function draw(signal) {
    const flags = trainingFlags();
    if (document.activeElement !== seconds) seconds.value = flags.seconds;
    preset.set(chosen("preset"), PRESETS);
    const sent = flags.merges ? [[flags.merges, `${count(flags.merges)} merges`]] : [];
    merges.set(flags.merges, [["", "fitted to the text"], [0, "single characters"], ...sent]);

    record = await lab.ask("record", { model: lab.model }, signal);
    hear();
    const readings = record?.metrics ?? [];
    const isAll = chosen("samples") === "all";
    [every.hidden, every.textContent] = [!record, isAll ? "Fewer" : `All ${readings.length}`];
    fill(samples, !readings.length && h("p.waiting", "What the model writes will appear here."));
    drawTimeline(samples, { readings: isAll ? readings : milestones(readings) });
    samples.classList.toggle("few", !isAll);
    await step.draw(signal);
  }

  function recipe() {
    const [flags, paths] = [trainingFlags(), [lab.status.text.folder]];
    return {
      commands: [command("train", paths, { ...flags, plot: "loss.svg" })],
      python: [`model = ${call("tg.train", paths, flags)}`, 'model.training.save_plot("loss.svg")'],
    };
  }

  return { draw, hear, recipe };
}

/** Five readings from along the fall of the loss, so that all fit in view. */
function milestones(readings) {
  if (readings.length <= 5) return readings;
  const [first, last] = [readings[0], readings.at(-1)];
  const between = [0.5, 0.75, 0.9].map((share) => {
    const loss = first.val_loss + share * (last.val_loss - first.val_loss);
    return readings.find((one) => one.val_loss <= loss) ?? last;
  });
  return [...new Set([first, ...between, last])].sort((a, b) => a.step - b.step);
}

function headlines(record, job) {
  const reading = record?.metrics.at(-1);
  const speed = job?.tokens_per_second ?? record?.tokens_per_second;
  return {
    "bits a character, held out":
      (record?.val_bits_per_char ?? reading?.val_bits_per_char)?.toFixed(2) ?? "–",
    "nats a token": (record?.val_loss ?? reading?.val_loss)?.toFixed(2) ?? "–",
    steps: record ? count(job?.step ?? record.steps) : "–",
    "tokens a second": speed ? count(Math.round(speed)) : "–",
    weights: record ? count(record.params) : "–",
  };
}

function lossChart({ metrics, baselines, steps, ln_vocab: start, ...sizes }, job) {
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
