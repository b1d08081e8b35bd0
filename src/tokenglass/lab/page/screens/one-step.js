// One step of gradient descent on the sentence, taken on a copy of the weights.

import { h } from "/views/dom.js";
import { label } from "/views/labels.js";
import { button, fill, ladder, panel, segments, wide } from "../controls.js";
import { whenChanged } from "../pacing.js";
import { UNTRAINED, choose, chosen, lab } from "../state.js";

const STRETCHES = { 0.1: "÷ 10", "1.0": "usual step", "10.0": "× 10", "100.0": "× 100" };

export const chance = (share) =>
  share < 0.00005 ? "<0.01%" : `${(100 * share).toFixed(share < 0.01 ? 2 : 1)}%`;

export function oneStep() {
  const body = h("div.one-step");
  const size = segments("Size of the step", STRETCHES, (stretch) => choose({ stretch }));
  const element = wide(panel("One step, opened up", body, !lab.isHandout && size.element));
  let insisted;

  function offer(reason) {
    const take = () => {
      insisted = [lab.model, lab.text].join();
      choose({});
    };
    fill(body, h("p.waiting", reason, !lab.isHandout && button("Take a step on a copy", take)));
  }

  const show = whenChanged(async (asked, excuse, signal) => {
    if (!asked.text) return fill(body, h("p.waiting", "Type a sentence above to learn from."));
    if (excuse && !asked.insist) return offer(excuse);
    const step = await lab.ask("one_step", asked, signal);
    if (step) fill(body, working(step));
    else offer("This model is large: a step takes a while, and three times its memory.");
  });

  function draw(signal) {
    const stretch = Object.hasOwn(STRETCHES, chosen("stretch")) ? chosen("stretch") : "1.0";
    const insist = insisted === [lab.model, lab.text].join();
    const asked = { model: lab.model, text: lab.text, stretch: Number(stretch), insist };
    const excuse =
      lab.status.jobs.training?.state === "running"
        ? "While a run trains, this waits to be asked, so as not to slow it."
        : lab.model === UNTRAINED && "Training is one small step, taken thousands of times.";
    size.set(stretch);
    return show([asked, excuse || lab.edition], asked, excuse, signal);
  }

  return { element, draw };
}

function working({ targets, before, after, parts, rate, ...totals }) {
  const most = Math.max(...before, ...after);
  const bar = (share, kind) => h(`i.${kind}`, { style: { width: `${(100 * share) / most}%` } });
  const rows = targets.map((text, i) =>
    h(
      "li",
      h("span.token", label(text)),
      h("span.pair", bar(before[i], "before"), bar(after[i], "after")),
      h("span.number", chance(before[i])),
      h(after[i] < before[i] ? "b.number.fell" : "b.number", chance(after[i])),
    ),
  );
  const heading = h(
    "li",
    h("span", "target"),
    h("span"),
    h("span.number", "before"),
    h("span.number", "after"),
  );
  const largest = Math.max(...Object.values(parts)) || 1;
  const rung = ([name, size]) => ({ name, share: size / largest, figure: size.toFixed(2) });
  const verdict = totals.loss_after < totals.loss ? "falls" : "overshoots, and rises";
  return [
    h(
      "p.prose",
      `Every weight of a copy moves against its gradient, at a rate of ${rate}. The loss on your `,
      `sentence ${verdict} from `,
      h("b", totals.loss.toFixed(3)),
      " to ",
      h("b", totals.loss_after.toFixed(3)),
      " nats a token.",
    ),
    h(
      "div",
      h("h3", "The probability of each token, given those before"),
      h("ol.targets", heading, rows),
    ),
    h("div", h("h3", "The size of the gradient, by part"), ladder(Object.entries(parts).map(rung))),
  ];
}
