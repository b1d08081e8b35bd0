// Train: the loss as it falls, what the model writes on the way, and one step opened up.

import { h } from "/views/dom.js";
import { count } from "/views/labels.js";
import { render as drawTimeline } from "/views/timeline.js";
import { button, field, figures, fill, menu, panel } from "../controls.js";
import { curve } from "../curve.js";
import { jobButtons, startTraining, trainingFlags } from "../jobs.js";
import { call, command } from "../recipe.js";
import { UNTRAINED, choose, chosen, isGoing, lab } from "../state.js";
import { lossChart, milestones } from "./loss.js";
import { oneStep } from "./one-step.js";
import { costs } from "./text.js";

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
  const rivals = h("div.to-beat");
  const every = button("", () => choose({ samples: chosen("samples") ? null : "all" }));
  const keys = h("div.keys", h("span.warm", "training"), h("span", "held out"));
  root.append(
    lab.isHandout ? "" : h("div.tools", dials, start, more, steering.element),
    numbers,
    h(
      "div.panels.lopsided",
      panel("Loss", [blank, rivals, chart.element, remark], keys),
      panel("Noise to grammar", samples, every),
      step.element,
    ),
  );

  let record;

  function hear() {
    const [job, isBusy] = [lab.training, isGoing(lab.status.jobs.training)];
    steering.update();
    root.classList.toggle("foreign", !record && !isBusy && lab.model !== UNTRAINED);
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
    const survey = lab.model === UNTRAINED && (await lab.ask("text", {}, signal));
    fill(rivals, survey && [h("h3", "The scores to beat, a character"), costs(survey)]);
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
