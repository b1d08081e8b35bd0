// The bar on top: the model and the sentence that all screens share, and a run's live loss.

import { h } from "/views/dom.js";
import { count } from "/views/labels.js";
import { button, field, menu, sentenceBox } from "./controls.js";
import { jobButtons, progressBar, startTraining } from "./jobs.js";
import { guarded } from "./notice.js";
import { UNTRAINED, choose, chooseModel, isGoing, lab } from "./state.js";

export function bar() {
  const models = menu((name) => chooseModel(name));
  const sentence = sentenceBox((text) => choose({ text, at: null }));
  const start = button("Train", () => startTraining(), ".primary");
  const [loss, progress, steering] = [h("span.number"), progressBar(), jobButtons("training")];
  const live = h("div.live", h("div", loss, progress.element), steering.element);
  const element = h(
    "div.bar",
    field("Model", models.element),
    field("Sentence", sentence.element),
    !lab.isHandout && h("div.bar-end", start, live),
  );

  // A run may have been made in a terminal since the list was fetched.
  models.element.onpointerenter = models.element.onfocus = guarded(async () => {
    lab.models = await lab.ask("models");
    update();
  });

  function update() {
    const names = [...new Set([...Object.keys(lab.models), lab.model])];
    models.set(
      lab.model,
      names.map((name) => [name, name === UNTRAINED ? "untrained" : name]),
    );
    sentence.set(lab.text);
    const job = lab.status.jobs.training;
    [start.hidden, live.hidden] = [isGoing(job), !isGoing(job)];
    start.textContent = `Train on ${lab.status.text.folder ? "your text" : "the stories"}`;
    if (!isGoing(job)) return;
    const figures = () => `step ${count(job.step)} · loss ${job.loss.toFixed(2)}`;
    loss.textContent = job.step ? figures() : "Getting ready…";
    progress.set(job.progress ?? 0);
    steering.update();
  }

  return { element, update };
}
