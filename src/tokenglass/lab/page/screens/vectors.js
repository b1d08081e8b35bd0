// Vectors: a cloud of words that organises itself, one lesson of it, and analogies.

import { render as drawCloud } from "/views/cloud.js";
import { h } from "/views/dom.js";
import { render as drawLesson } from "/views/lesson.js";
import { button, field, fill, panel, wide } from "../controls.js";
import { curve } from "../curve.js";
import { jobButtons, progressBar } from "../jobs.js";
import { guarded } from "../notice.js";
import { newest, whenChanged } from "../pacing.js";
import { call, command, corpus } from "../recipe.js";
import { choose, chosen, chosenNumber, isGoing, lab } from "../state.js";
import { analogies } from "./analogies.js";

const DIALS = {
  words: ["Words", 600],
  dim: ["Dimensions", 16],
  window: ["Window", 3],
  epochs: ["Passes", 5],
};

export const vectors = {
  name: "Vectors",
  lead:
    "Each word starts at a random point, and learns only to tell its neighbours from impostors. " +
    "Watch like words gather. Drag to turn the cloud, and click a word for its nearest.",
  mount,
};

const job = () => lab.status.jobs.vectors;
const settings = () =>
  Object.fromEntries(Object.entries(DIALS).map(([name, [, n]]) => [name, chosenNumber(name, n)]));
const learn = () => lab.ask("learn_vectors", settings());

function mount(root) {
  const dials = Object.entries(DIALS).map(([name, [title]]) => {
    const input = h("input", { type: "number", min: 1, value: settings()[name] });
    input.onchange = () => choose({ [name]: input.value }, { quietly: true });
    return field(title, input);
  });
  const again = button("Learn again", learn, ".primary");
  const [steering, progress, chart] = [jobButtons("vectors"), progressBar(), curve(220)];
  const [space, loss, lesson, analogy] = [h("div"), h("span"), h("div"), analogies()];
  const another = button("Another pair", () => choose({ pair: chosenNumber("pair", 0) + 1 }));
  const later = () => h("p.waiting", "This opens once the vectors have finished learning.");
  const asking = h("div");
  root.append(
    h("div.tools", dials, again, steering.element),
    h(
      "div.panels.lopsided",
      wide(panel("The cloud", space, loss, progress.element)),
      panel("One lesson", lesson, another),
      h("div.stack", panel("Analogies", asking), panel("Loss", chart.element)),
    ),
  );

  let cloud, taught, frame;
  const onSelect = (word) => choose({ word }, { quietly: true });

  async function showCloud() {
    const data = await lab.ask("cloud");
    if (!data) return;
    if (cloud) return cloud.update(data);
    fill(space);
    const selected = [chosen("word"), "dog", data.words[9]].find((one) => data.words.includes(one));
    cloud = await drawCloud(space, { ...data, selected }, { onSelect });
  }

  const showLesson = whenChanged(async (isReady) => {
    another.hidden = !isReady;
    if (!isReady) {
      taught = null;
      return [lesson, asking].forEach((one) => fill(one, later()));
    }
    const data = await lab.ask("lesson", { seed: chosenNumber("pair", 0) });
    if (taught) return taught.update(data);
    fill(lesson);
    taught = await drawLesson(lesson, data);
    fill(asking, analogy.element);
    await analogy.begin((await lab.ask("cloud")).words);
  });

  const catchUp = newest(
    guarded(async () => {
      await showCloud();
      const isReady = job()?.state === "finished";
      await showLesson(isReady && [job().began, chosen("pair")], isReady);
    }),
  );

  function hear() {
    steering.update();
    again.hidden = isGoing(job());
    const { curve: points = [], settings: used, state, began } = job() ?? {};
    progress.set(job()?.progress ?? 0);
    if (points.length) {
      loss.textContent = `loss ${points[0][1].toFixed(2)} → ${points.at(-1)[1].toFixed(2)}`;
      const heights = points.map(([, nats]) => nats);
      chart.draw({
        x: { title: "passes", from: 0, to: used.epochs },
        y: { title: "nats a pair", from: 0.9 * Math.min(...heights), to: Math.max(...heights) },
        lines: [{ points, kind: "" }],
      });
    }
    const empty = state === "failed" ? job().error : "Counting the words…";
    if (!cloud) fill(space, h("p.waiting", empty));
    if (frame !== (frame = [began, points.length, state].join())) catchUp();
  }

  const begin = whenChanged(() => job()?.text === lab.status.text.version || learn());

  async function draw() {
    if (!isGoing(job())) await begin(lab.status.text.version);
    catchUp();
  }

  function recipe() {
    const [flags, file] = [{ ...settings(), subsample: 0 }, "words.safetensors"];
    const words = (chosen("analogy") ?? "boy girl he").split(" ");
    return {
      commands: [
        command("vectors train", [lab.status.text.folder], { ...flags, out: file }),
        command("vectors analogy", [file, ...words]),
      ],
      python: [
        `vectors = ${call("tg.Vectors.train", [], flags).replace("(", `(${corpus()}, `)}`,
        "vectors.cloud(), vectors.lesson()",
        call("vectors.analogy", words),
      ],
    };
  }

  return { draw, hear, recipe };
}
