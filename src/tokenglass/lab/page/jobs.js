// Starting and steering long jobs.

import { h } from "/views/dom.js";
import { button } from "./controls.js";
import { chooseModel, chosen, chosenNumber, isGoing, lab } from "./state.js";

/** What the Train screen's controls say, as flags of `tokenglass train`. */
export const trainingFlags = () => ({
  seconds: chosenNumber("seconds", 60),
  preset: chosen("preset"),
  merges: chosenNumber("merges", null),
});

export async function startTraining(flags = trainingFlags()) {
  await lab.ask("train", flags);
  // With no model chosen, the page follows the server's: the run, as soon as it exists.
  chooseModel(flags.resume ?? null, { screen: "train" });
}

/** Pause, Continue and Stop, which are there only while the job is going. */
export function jobButtons(kind) {
  const job = () => lab.status.jobs[kind];
  const steer = (action) => lab.ask("steer", { job: kind, action });
  const hold = button("Pause", () => steer(job().state === "paused" ? "resume" : "pause"));
  const stop = button("Stop", () => steer("stop"));
  const element = h("div.job-buttons", hold, stop);

  function update() {
    element.hidden = !isGoing(job());
    hold.textContent = job()?.state === "paused" ? "Continue" : "Pause";
    hold.disabled = stop.disabled = job()?.state === "stopping";
  }
  return { element, update };
}

export function progressBar() {
  const element = h("div.progress", { role: "progressbar", "aria-label": "Progress" }, h("i"));
  function set(share) {
    element.firstChild.style.width = `${100 * share}%`;
    element.ariaValueNow = Math.round(100 * share);
  }
  return { element, set };
}
