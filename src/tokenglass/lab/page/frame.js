// The frame around every screen: the rail, the bar, and when to draw.
//
// A screen is {name, lead, needsModel, mount}. `mount(element)` gives:
//   draw(signal)  brings the screen up to date with the address and the model; may throw
//   recipe()      the commands and the Python that do the same
//   hear()        if there: the status of the jobs has changed
//   leave()       if there: the user has gone to another screen

import { onThemeChange } from "/views/colour.js";
import { h } from "/views/dom.js";
import { bar } from "./bar.js";
import { button, fill } from "./controls.js";
import { startTraining } from "./jobs.js";
import { complain, withdraw } from "./notice.js";
import { newest, whenChanged } from "./pacing.js";
import { recipeCard } from "./recipe.js";
import { UNTRAINED, choose, chosen, isGoing, lab, onChoice } from "./state.js";

export function frame(root, screens, first) {
  const idOf = (screen) => screen.name.toLowerCase();
  const links = screens.map((screen) => {
    const go = () => choose({ screen: idOf(screen) }, { remember: true });
    return h("button", { onclick: go }, screen.name);
  });
  const [top, heading, footer] = [bar(), h("header.heading"), h("footer")];
  const sheet = h("div.page", heading, h("div"), footer);
  const busy = h("div.busy", { role: "status", hidden: "" }, "Working…");
  const rail = h("nav.rail", { "aria-label": "Screens" }, h("b", "token", h("i", "glass")), links);
  root.append(h("div.lab", rail, h("div.desk", top.element, sheet, busy)));

  let screen, mounted, body, signature, failure;

  function mount(next) {
    mounted?.leave?.();
    withdraw("action");
    screen = next;
    sheet.children[1].replaceWith((body = h(`div.screen.on-${idOf(screen)}`)));
    links.forEach((link, i) => (link.ariaCurrent = screens[i] === screen ? "page" : null));
    document.title = `${screen.name} · tokenglass`;
    mounted = screen.mount(body);
    mounted.hear?.();
    scrollTo(0, 0);
  }

  const introduce = whenChanged(() => {
    const isBlank = screen.needsModel && lab.model === UNTRAINED;
    const offer = !isGoing(lab.status.jobs.training) && button("Train it", () => startTraining());
    const warning = "This model has learned nothing yet, so all that it says is noise.";
    const lead = isBlank ? h("p.blank", warning, offer) : h("p", screen.lead);
    fill(heading, h("h1", screen.name), lead);
  });

  const draw = newest(async (signal) => {
    const [drawing, element] = [mounted, body];
    element.ariaBusy = "true";
    const noticing = setTimeout(() => (busy.hidden = false), 400);
    try {
      await listModels(lab.edition, signal);
      await drawing.draw(signal);
      element.classList.remove("stale");
      withdraw("drawing");
      fill(footer, !lab.isHandout && recipeCard(drawing.recipe()));
    } catch (error) {
      if (signal.aborted) return; // a newer drawing follows at once
      element.classList.add("stale");
      if (drawing === mounted) complain(error.message, "drawing");
      if (error instanceof TypeError) console.error(error); // ours, and not the user's
    } finally {
      clearTimeout(noticing);
    }
    [element.ariaBusy, busy.hidden] = [null, true];
  });

  const listModels = whenChanged(async (signal) => {
    lab.models = await lab.ask("models", {}, signal);
    top.update();
  });

  function redraw() {
    const next = screens.find((one) => idOf(one) === chosen("screen")) ?? first;
    if (next !== screen) mount(next);
    top.update();
    introduce([screen.name, lab.model, isGoing(lab.status.jobs.training)]);
    draw();
  }

  function hear() {
    const { text, jobs } = lab.status;
    const failed = Object.values(jobs).findLast((job) => job.error);
    if (failed && failed.began !== failure) complain(failed.error, "job");
    if (!failed) withdraw("job");
    failure = failed?.began;
    const now = [lab.edition, text.version, jobs.training?.state].join();
    if (now !== signature) redraw();
    signature = now;
    top.update();
    mounted.hear?.();
  }

  let width = innerWidth;
  addEventListener("resize", () => width !== (width = innerWidth) && redraw());
  onThemeChange(root, redraw);
  onChoice(redraw);
  return { hear, redraw };
}
