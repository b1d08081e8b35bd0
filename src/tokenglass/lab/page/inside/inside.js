// Inside: the sentence on top, the map of the model on the left, and one stage open beside it.

import { h } from "/views/dom.js";
import { count } from "/views/labels.js";
import { button, fill, panel, segments, slider } from "../controls.js";
import { whenChanged } from "../pacing.js";
import { choose, chosen, chosenNumber, lab, requireText } from "../state.js";
import { attention } from "./attention.js";
import { band } from "./band.js";
import { recipe } from "./commands.js";
import { drift } from "./drift.js";
import { embed } from "./embed.js";
import { logits } from "./logits.js";
import { map, reveal } from "./map.js";
import { mlp } from "./mlp.js";
import { rowOf } from "./paint.js";
import { plate } from "./plate.js";
import { qkv } from "./qkv.js";
import { namesOf } from "./spelling.js";

const STAGES = { embed, qkv, attention, mlp, logits };
const TABS = {
  embed: "1 Embed",
  qkv: "2 Q, K, V",
  attention: "3 Attention",
  mlp: "4 MLP",
  logits: "5 Logits",
  drift: "Two sentences",
};

export const inside = {
  name: "Inside",
  lead:
    "One token's vector runs down the stream, and each block reads it and adds to it. Open a " +
    "stage and point at any cell to see its arithmetic. Switch a head off, and watch the bars.",
  needsModel: true,
  mount,
};

const partsOff = () => (chosen("off") ?? "").split(",").filter(Boolean);

function toggle(part) {
  const [off, block] = [partsOff(), part.split(".")[0]];
  const others = off.filter((one) => one !== part && one !== block);
  const next = others.length < off.length ? others : [...off, part];
  // A handout holds the effect of one part at a time, on the last token.
  const held = lab.isHandout && { off: next.includes(part) ? part : null, at: null };
  choose({ off: next.join() || null, ...held });
}

function mount(root) {
  const open = (changes) => choose(changes, { remember: true });
  const follow = (at) => choose({ at, ...(lab.isHandout && { off: null }) });
  const restore = button("", () => choose({ off: null }), ".restore");
  const [top, board, pair] = [band(follow, restore), plate(follow), drift()];
  const [title, model] = [h("span"), h("div.map")];
  const tabs = segments("Stage", TABS, (stage) => open({ stage }));

  const steps = () => [...(lab.models[lab.model] ?? []).slice(0, lab.training ? undefined : -1)];
  const spell = (i) => (i < steps().length ? `step ${count(steps()[i])}` : "latest");
  const time = slider("Training", { min: 0, spell }, (i) => choose({ step: steps()[i] ?? null }));
  const stages = panel(title, [board.element, pair.element], tabs.element);
  const left = panel("Model", model, time.element);
  const all = h(
    "div",
    { hidden: "" },
    panel("Sentence", top.element),
    h("div.inside", left, stages),
  );
  root.append(all);

  const weightsOf = whenChanged((details, signal) => lab.ask("weights", details, signal));
  let shown;

  async function draw(signal) {
    const [text, off, wanted] = [requireText(), partsOff(), chosenNumber("step", null)];
    const tab = Object.hasOwn(TABS, chosen("stage")) ? chosen("stage") : "attention";
    const stage = tab === "drift" ? "logits" : tab;
    const [toBlock, toHead, toPosition] = ["block", "head", "at"].map((n) => chosenNumber(n, null));
    const where = { stage, block: toBlock, head: toHead, position: toPosition, step: wanted };
    const name = lab.model; // which the user may change while the answer is on its way
    const seen = await lab.ask("look", { model: name, text, off, ...where }, signal);
    const { tour, block, head, position, followed, guesses, activations } = seen;
    const { config, step, tokens, ids } = tour;
    // The server's first choice of head is kept, or it would change with every keystroke.
    const isOpen = name === lab.model && (chosen("block") === null || chosen("head") === null);
    const kept = { block: chosen("block") ?? block, head: chosen("head") ?? head };
    if (isOpen) choose(kept, { quietly: true });
    const which = { model: name, step };
    const place = { ...which, stage, block, head };
    const learned = await weightsOf([place, lab.status.text.version], place, signal);

    const names = namesOf(tokens);
    const part = stage === "mlp" ? `${block}.mlp` : `${block}.${head}`;
    // A handout holds a switch's effect on the bars alone.
    const isOff = !lab.isHandout && (off.includes(part) || off.includes(`${block}`));
    all.hidden = false;
    tabs.set(tab);
    title.textContent = titleOf(tab, block, head);
    time.element.hidden = !steps().length;
    time.set(steps().includes(wanted) ? steps().indexOf(wanted) : steps().length, steps().length);
    restore.hidden = !off.length;
    restore.textContent = `${lab.isHandout ? "In the bars, " : ""}${off.length} off: undo`;
    model.classList.toggle("deep", config.layers > 4);
    fill(model, map({ tour, followed, stage: tab, block, head, off }, { open, toggle }));
    top.drawNext(guesses, names[position], off.length > 0);
    top.element.classList.toggle("sliding", shown?.text === text);
    top.drawSentence(names, position, rowOf(activations.pattern, position), `${block}.${head}`);
    if (shown?.block !== block || shown.tab !== tab) reveal(model);
    shown = { text, off, block, head, tab, snapshot: wanted };

    [board.element.hidden, pair.element.hidden] = [tab === "drift", tab !== "drift"];
    if (tab === "drift") return pair.draw({ ...which, text }, signal);
    const facts = { config, names, ids, activations, learned, followed, position, head, isOff };
    board.draw(STAGES[stage](facts), names, [name, text, stage, block, head, position].join());
  }

  return { draw, recipe: () => recipe(shown) };
}

function titleOf(tab, block, head) {
  const names = { embed: "Embed", mlp: `Block ${block}, MLP`, logits: "Logits", drift: "Drift" };
  return names[tab] ?? `Block ${block}, head ${head}`;
}
