// Surprise: what each token of the sentence costs, for one model or for two.

import { h } from "/views/dom.js";
import { count, label } from "/views/labels.js";
import { render as drawMeter } from "/views/surprise.js";
import { field, figures, fill, menu, panel } from "../controls.js";
import { call, command, loading, modelName } from "../recipe.js";
import { choose, chosen, lab, requireText } from "../state.js";

const MOST_ROWS = 200;

export const surprise = {
  name: "Surprise",
  lead:
    "The stronger a token's tint, the less the model expected it. Point at one to see what it " +
    "expected instead. Change a word in the sentence, and see which later ones pay for it.",
  needsModel: true,
  mount,
};

const titleOf = ({ model, step }) => (step == null ? model : `${model} at step ${count(step)}`);

/** What the current model can be compared with: its own snapshots, and every other model. */
function others() {
  const snapshots = (lab.models[lab.model] ?? []).map((step) => ({ model: lab.model, step }));
  const models = Object.keys(lab.models).filter((model) => model !== lab.model);
  const all = [...snapshots, ...models.map((model) => ({ model }))];
  return new Map(all.map((one) => [`${one.model}@${one.step ?? ""}`, one]));
}

function mount(root) {
  const versus = menu((key) => choose({ versus: key || null }));
  const meters = h("div.panels");
  root.append(lab.isHandout ? "" : h("div.tools", field("Compare with", versus.element)), meters);
  const other = () => others().get(chosen("versus"));

  async function draw(signal) {
    const options = [...others()].map(([key, one]) => [key, titleOf(one)]);
    versus.set(other() && chosen("versus"), [["", "nothing"], ...options]);
    const text = requireText();
    const sides = [{ model: lab.model }, other()].filter(Boolean);
    const scores = await Promise.all(
      sides.map((one) => lab.ask("score", { ...one, text }, signal)),
    );
    const most = Math.max(...scores.flatMap(({ view }) => bill(view).flatMap((row) => row.sizes)));
    const panels = scores.map(async (score, i) => {
      const meter = h("div");
      await drawMeter(meter, score.view);
      const totals = figures({
        "bits a character": score.bits_per_char.toFixed(2),
        "nats a token": score.nats_per_token.toFixed(2),
        perplexity: count(Number(score.perplexity.toFixed(1))),
      });
      const keys = h("div.keys", h("span.warm", "cost"), h("span", "entropy"));
      const byToken = panel("Token by token, in nats", itemised(score.view, most), keys);
      return [panel(titleOf(sides[i]), [totals, meter]), byToken];
    });
    const [first, second] = await Promise.all(panels);
    fill(meters, second ? [first[0], second[0], first[1], second[1]] : first);
  }

  function recipe() {
    const { model, step } = other() ?? {};
    return {
      commands: [
        command("score", [modelName(), lab.text]),
        model && command("score", [model, lab.text], { snapshot: step }),
      ],
      python: [
        loading(),
        call("model.score", [lab.text]),
        model && `${call("tg.load", [model], { snapshot: step })}.${call("score", [lab.text])}`,
      ],
    };
  }

  return { draw, recipe };
}

const bill = ({ ids, names, nats, entropy }) =>
  Array.from(ids.slice(0, MOST_ROWS), (id, i) => ({
    name: names[id],
    sizes: [nats[i], entropy[i]],
  }));

/** What each token cost, over how unsure the model was before it came. */
function itemised(view, most) {
  const bar = (nats, kind) => h(`i.${kind}`, { style: { width: `${(100 * nats) / most}%` } });
  const row = ({ name, sizes: [nats, entropy] }) =>
    h(
      "li",
      h("span.token", label(name)),
      h("span.pair", bar(nats, "cost"), bar(entropy, "entropy")),
      h("span.number", nats.toFixed(2)),
      h("span.number", entropy.toFixed(2)),
    );
  const cut = view.ids.length > MOST_ROWS ? ` These are the first ${MOST_ROWS}.` : "";
  const note = `Entropy is the cost that the model expected. A longer cost is a surprise.${cut}`;
  return [h("ol.bill", bill(view).map(row)), h("p.note", note)];
}
