// Experiments: variants that differ in one thing, and a sweep of sizes with its scaling law.

import { h } from "/views/dom.js";
import { inert } from "/views/labels.js";
import { button, field, fill, panel, segments } from "../controls.js";
import { jobButtons, progressBar } from "../jobs.js";
import { call, command } from "../recipe.js";
import { choose, chosen, chosenNumber, isGoing, lab } from "../state.js";

const SUBJECTS = {
  mask: "Mask",
  positions: "Positions",
  scale: "√d",
  heads: "Heads",
  nonlinearity: "Nonlinearity",
  residual: "Residuals",
  norm: "Norm",
  tokenizer: "Tokenizer",
  scaling: "Scaling law",
};
const SCALING = {
  title: "A scaling law",
  claim:
    "Loss falls as a power of the model's size and of the tokens that it reads, so small runs " +
    "can foretell the loss of a large one.",
};

export const experiments = {
  name: "Experiments",
  lead:
    "Put a claim to the test on your text. Variants that differ in one thing learn from the same " +
    "batches, from several seeds. Believe a gap only where it is wider than the seeds' bands.",
  mount,
};

const subject = () => (Object.hasOwn(SUBJECTS, chosen("vary")) ? chosen("vary") : "mask");
const isSweep = () => subject() === "scaling";

/** What the controls say, as flags of the command. */
const flags = () =>
  isSweep()
    ? { seconds: chosenNumber("budget", 180) }
    : { vary: subject(), seeds: chosenNumber("seeds", 3), steps: chosenNumber("steps", null) };

function mount(root) {
  const tabs = segments("Experiment", SUBJECTS, (vary) => choose({ vary }, { remember: true }));
  const dial = (name) =>
    h("input", { type: "number", min: 1, oninput: (e) => choose({ [name]: e.target.value }) });
  const [seeds, steps, seconds] = ["seeds", "steps", "budget"].map(dial);
  const dials = [field("Seeds", seeds), field("Steps", steps), field("Seconds", seconds)];
  const begin = () => lab.ask(isSweep() ? "start_sweep" : "start_comparison", flags());
  const start = button("Start", begin, ".primary");
  const check = button("Check the law on a larger run", () => lab.ask("start_check"));
  const [steering, progress, doing] = [jobButtons("experiment"), progressBar(), h("span")];
  const going = h("div.going", doing, progress.element);
  const [claim, picture, tables] = [h("p.claim"), h("div.picture"), h("div.panels.findings")];
  const tools = h("div.tools", dials, start, check, steering.element, going);
  const chart = panel("", [claim, tools, picture]);
  root.append(h("div.tools", tabs.element), chart, tables);

  let catalogue, found, drawn, heard;
  const job = () => lab.status.jobs.experiment;
  const news = () => [job()?.began, job()?.results, job()?.state].join();

  function hear() {
    const isBusy = isGoing(job());
    steering.update();
    [start.hidden, going.hidden, check.hidden] = [isBusy, !isBusy, isBusy || !found?.has_law];
    start.textContent = !found ? "Start" : isSweep() ? "Continue the sweep" : "Run it again";
    if (isBusy) {
      const what = job().on ?? "reading the text and compiling…";
      doing.textContent = `${SUBJECTS[job().subject]}: ${what}`;
      progress.set(job().progress);
    }
    if (heard !== undefined && heard !== news()) choose({});
    heard = news();
  }

  async function draw(signal) {
    catalogue ??= await lab.ask("experiments", {}, signal);
    const about = catalogue[subject()] ?? SCALING;
    tabs.set(subject());
    chart.querySelector("h2").textContent = about.title;
    fill(claim, h("b", "The claim. "), about.claim);
    dials.forEach((one, i) => (one.hidden = (i === 2) !== isSweep()));
    steps.placeholder = about.steps ?? "";
    for (const [name, input] of Object.entries({ seeds, steps, seconds })) {
      if (document.activeElement !== input) input.value = flags()[name] ?? "";
    }

    const dark = matchMedia("(prefers-color-scheme: dark)").matches;
    const asked = { subject: subject(), width: Math.max(picture.clientWidth, 200), dark };
    const wanted = JSON.stringify([asked, news(), lab.status.text.version]);
    if (wanted === drawn) return; // a chart takes a moment, on the cores that are training
    found = await lab.ask("findings", asked, signal);
    drawn = wanted;
    const isOurs = job()?.subject === subject();
    const image =
      found && h("img", { src: `data:image/svg+xml,${encodeURIComponent(found.chart)}` });
    if (image) await Object.assign(image, { alt: `Charts: ${about.title}` }).decode();
    fill(picture, image || h("p.waiting", blank(about, isOurs && isGoing(job()))));
    const notes = [...(found?.notes ?? []), ...(isOurs && job().notice ? [job().notice] : [])];
    fill(
      tables,
      Object.entries(found?.tables ?? {}).map(([title, one]) => panel(title, table(one))),
      h("div.remarks", ...notes.map((note) => h("p.note", inert(note)))),
    );
    hear();
  }

  function recipe() {
    const [paths, out] = [[lab.status.text.folder], found?.out];
    if (!isSweep()) {
      return {
        commands: [command("compare", paths, { ...flags(), plot: "curves.svg" })],
        python: [`${call("tg.compare", paths, flags())}.save_plot("curves.svg")`],
      };
    }
    return {
      commands: [
        command("scaling run", paths, { ...flags(), plot: "law.svg" }),
        out && command("scaling check", [out]),
      ],
      python: [`sweep = ${call("tg.scaling_run", paths, flags())}`, "tg.scaling_check(sweep.out)"],
    };
  }

  return { draw, hear, recipe };
}

function blank({ variants }, isBusy) {
  if (isBusy) return "The chart appears when the first run ends, and grows with each run.";
  return variants
    ? `Start trains these in turn, in about a minute: ${variants.join(" · ")}`
    : "Start trains ever larger models until the seconds are spent, and fits a law to them. " +
        "A sweep that was begun on this text goes on where it stopped.";
}

function table({ columns, rows }) {
  const kinds = Object.values(columns);
  const row = (tag, cells) => h("tr", ...cells.map((cell, i) => h(`${tag}.${kinds[i]}`, cell)));
  const body = h("tbody", ...rows.map((cells) => row("td", cells)));
  return h("div.scroller", h("table", h("thead", row("th", Object.keys(columns))), body));
}
