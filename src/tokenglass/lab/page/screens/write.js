// Write: the model continues the sentence, and any token of it can be opened or replaced.

import { chooser } from "/views/chooser.js";
import { h } from "/views/dom.js";
import { count, inert, label } from "/views/labels.js";
import { button, fill, panel, slider } from "../controls.js";
import { guarded } from "../notice.js";
import { mayAnimate, newest, pause, whenChanged } from "../pacing.js";
import { call, command, loading, modelName } from "../recipe.js";
import { choose, chosenNumber, lab } from "../state.js";
import { rivals } from "./rivals.js";

const LENGTH = 150; // tokens
const PACE = 12; // milliseconds a token, at least: a small model writes faster than an eye follows
const DIALS = {
  temperature: ["Temperature", 0.8, { min: 0, max: 2, step: 0.05, spell: (t) => t.toFixed(2) }],
  top_k: ["Top-k", 50, { min: 0, max: 100, spell: (k) => `${k || "off"}` }],
  top_p: ["Top-p", 1, { min: 0.05, max: 1, step: 0.05, spell: (p) => p.toFixed(2) }],
};

export const write = {
  name: "Write",
  lead:
    "Writing is one draw after another. Click any token to see what it was drawn from, move the " +
    "dials to reshape those odds, and click a rival to send the story another way.",
  needsModel: true,
  mount,
};

const dials = () =>
  Object.fromEntries(Object.entries(DIALS).map(([name, [, n]]) => [name, chosenNumber(name, n)]));
const sampling = () => ({ tokens: LENGTH, ...dials(), seed: chosenNumber("seed", 1) });

/** A token that completes no character has only its bytes to show. */
const partial = (token) => h("span.token", label(token.name));

function mount(root) {
  let story, focus, select, writing;
  const [prose, title, ranked] = [
    h("div.written.prose", { dir: "auto" }),
    h("span"),
    rivals(branch),
  ];
  const sliders = Object.entries(DIALS).map(([name, [caption, , limits]]) =>
    slider(caption, limits, (value) => {
      choose({ [name]: value });
      ranked.draw(dials());
    }),
  );
  const again = button("Write again", () => choose({ seed: sampling().seed + 1 }), ".primary");
  const halt = button("Stop", () => writing.abort());
  root.append(
    h(
      "div.panels.lopsided",
      panel("The model writes", prose, halt, again),
      panel(title, [
        h(
          "div.dials",
          sliders.map((one) => one.element),
        ),
        ranked.element,
      ]),
    ),
  );

  /** Writes on from the sentence and the `kept` tokens, with the weights of `step`. */
  const compose = guarded(async (kept = [], step = null) => {
    writing?.abort();
    const { signal } = (writing = new AbortController());
    const asked = { model: lab.model, text: lab.text, ...sampling(), kept, step };
    if (story && !kept.length) await pause(200); // more keystrokes may be on their way
    [halt.hidden, prose.ariaBusy] = [false, "true"];
    try {
      for await (const event of lab.stream("write", asked, signal)) {
        if (event.prompt) begin(event, asked.model, kept.length);
        for (const token of event.prompt ? [] : event.tokens) {
          signal.throwIfAborted();
          add(token);
          if (mayAnimate()) await pause(PACE);
        }
      }
    } finally {
      if (signal === writing.signal) [halt.hidden, prose.ariaBusy] = [true, null];
    }
  });

  function begin({ step, prompt, tokens }, model, kept) {
    // A kept token was drawn from the window that it had then.
    const earlier = kept ? story.tokens : [];
    story = { model, step, prompt, tokens: [] };
    focus = prompt + Math.max(kept - 1, 0);
    fill(prose);
    select = chooser(prose, [], open, { name: "The text", hover: false });
    tokens.forEach((token, i) => add({ ...token, reads: (earlier[i] ?? token).reads }));
  }

  function add(token) {
    const { tokens, prompt } = story;
    const index = tokens.push(token) - 1;
    if (!index) return; // the start token
    const isWhole = token.text && !token.text.includes("\ufffd");
    const span = isWhole ? h("span", inert(token.text.replace(/^ (?=\S)/, ""))) : partial(token);
    if (/^ \S/.test(token.text)) prose.append(" "); // outside it, where the line may break
    span.classList.toggle("given", index < prompt);
    select.add(prose.appendChild(span));
    if (index === focus) select(index - 1);
  }

  function open(index) {
    focus = index + 1;
    showRivals();
  }

  const showRivals = newest(
    guarded(async (signal) => {
      const [{ model, step, tokens }, at] = [story, focus];
      if (!tokens[at]) return;
      const ids = tokens.slice(tokens[at].reads, at).map((token) => token.id);
      ranked.load(await lab.ask("rivals", { model, step, ids }, signal), tokens[at]);
      ranked.draw(dials());
      story.opened = at;
      fill(title, `Token ${count(at)}, `, h("span.token", label(tokens[at].name)));
    }),
  );

  function branch(id) {
    const { tokens, prompt, step, opened } = story;
    if (opened >= prompt)
      return compose([...tokens.slice(prompt, opened).map((t) => t.id), id], step);
    // A rival to one of the user's own tokens changes the sentence itself.
    const before = tokens.slice(1, opened).map((token) => token.text);
    choose({ text: before.join("") + ranked.textOf(id), at: null });
  }

  const restart = whenChanged(() => void compose());

  async function draw() {
    Object.values(dials()).forEach((value, i) => sliders[i].set(value));
    ranked.draw(dials());
    await restart([lab.model, lab.text, sampling().seed]);
  }

  const recipe = () => ({
    commands: [command("generate", [modelName(), lab.text], sampling())],
    python: [loading(), `${call("model.generate", [lab.text], sampling())}.text`],
  });

  return { draw, recipe, leave: () => writing?.abort() };
}
