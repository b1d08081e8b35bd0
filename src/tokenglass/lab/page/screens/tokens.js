// Tokens: the merges in the order of their election, and the sentence at each point of it.

import { clamp, h } from "/views/dom.js";
import { count, label } from "/views/labels.js";
import { render as drawTrees } from "/views/trees.js";
import { button, figures, fill, panel, segments, slider } from "../controls.js";
import { curve } from "../curve.js";
import { mayAnimate, whenChanged } from "../pacing.js";
import { call, command, corpus, modelName } from "../recipe.js";
import { UNTRAINED, choose, chosen, chosenNumber, lab } from "../state.js";
import { cut, earlier, elected, shrinking } from "./merges.js";

const [BATCH, MOST, PACE] = [300, 50_000, 350]; // merges, merges and milliseconds

const FOREIGN =
  "This model's tokenizer came without its counts. To watch merges being elected, choose " +
  "“Grown from the text” above.";

export const tokens = {
  name: "Tokens",
  lead:
    "Nobody designs the tokens. The commonest pair of neighbours is joined into one, and the " +
    "count begins again. Slide through the merges, and watch your sentence fuse into words.",
  mount,
};

/** The model whose tokens are shown; or null, for those that the text elects. */
function owner() {
  const fallback = lab.model === UNTRAINED ? "text" : "model";
  return (chosen("from") ?? fallback) === "model" ? lab.model : null;
}

function mount(root) {
  let history, trees, at, timer, picked, isToPlayOn;
  const sources = { text: "Grown from the text", model: "The model's own" };
  const source = segments("Vocabulary", sources, (from) => choose({ from, merge: null }));
  const playing = button("Play", () => (timer ? stop() : play()), ".primary.play");
  const scrubber = slider("Merges", { min: 0, spell: count }, stop);
  const grown = () => clamp(chosenNumber("grown", BATCH) | 0, 0, MOST);
  const further = button("Merge further", () => {
    choose({ merge: history.texts.length, grown: Math.min(2 * grown(), MOST) });
    isToPlayOn = true;
  });
  const send = (merges) => choose({ merges, screen: "train" }, { remember: true });
  const sending = h(
    "div.tools.sending",
    button("Send this vocabulary to training", () => send(at)),
    button("Train on single characters", () => send(0)),
  );
  const [split, tree, election, numbers] = [h("div"), h("div"), h("div"), h("div")];
  const chart = curve(230);
  const transport = h("div.transport", playing, scrubber.element, further);
  const past = [panel("Elected", election), panel("The text shrinks", [numbers, chart.element])];
  const sentence = [panel("Your sentence", split), panel("How it was built", tree)];
  root.append(
    h("div.tools", !lab.isHandout && source.element, transport),
    h("div.panels", sentence, past),
    sending,
  );

  function play() {
    playing.textContent = "Pause";
    show(at < history.texts.length ? at : 0);
    // The first merges matter most, so they come one at a time.
    const next = () => Math.min(at + Math.ceil((at + 1) / 14), history.texts.length);
    timer = setInterval(() => (next() < history.texts.length ? show(next()) : stop(next())), PACE);
  }

  function stop(merge = at) {
    timer = clearInterval(timer);
    playing.textContent = "Play";
    choose({ merge }, { quietly: true });
    show(merge);
  }

  function show(merges) {
    at = merges;
    const pieces = trees.flatMap((one) => cut(one, at));
    const deepest = pieces.reduce((best, one, i) => (one.merge > pieces[best].merge ? i : best), 0);
    const focus = picked < pieces.length ? picked : deepest;
    const chip = (piece, i) => {
      const options = { "aria-pressed": i === focus, "data-key": i, onclick: () => pick(i) };
      return h("button", options, h("span.token", label(piece.text)), h("small", `${piece.id}`));
    };
    const hint = history ? " Click one for its tree." : "";
    const note = pieces.length
      ? `${count(pieces.length)} tokens, each over its id.${hint}`
      : "The sentence is empty: type a few words in the bar above.";
    const chips = h("div.pieces", pieces.map(chip));
    fill(split, h("div.splits", chips, history && earlier(trees, at)), h("p.note", note));
    fill(tree, !history && h("p.waiting", FOREIGN));
    if (!history) return;
    drawTrees(tree, { trees: pieces.slice(focus, focus + 1) });
    scrubber.set(at, history.texts.length);
    fill(election, elected(history, at));
    const { alphabet, ratios } = history;
    const totals = { "characters a token": ratios[at].toFixed(2), symbols: count(alphabet + at) };
    fill(numbers, figures(totals));
    chart.draw(shrinking(history, at));
  }

  function pick(index) {
    picked = index;
    show(at);
  }

  const historyOf = whenChanged((asked, signal) => lab.ask("history", asked, signal));

  async function draw(signal) {
    const asked = { model: owner(), merges: grown() };
    const former = history;
    [history, trees] = await Promise.all([
      historyOf([asked, lab.status.text.version], asked, signal),
      lab.ask("trees", { ...asked, text: lab.text }, signal),
    ]);
    source.set(owner() ? "model" : "text");
    for (const part of [transport, ...past]) part.hidden = !history;
    sending.hidden = Boolean(owner());
    further.hidden = Boolean(owner());
    further.disabled = history?.texts.length < grown(); // the pairs have run out
    if (timer && history === former) return show(at);

    timer = clearInterval(timer);
    playing.textContent = "Play";
    const last = history?.texts.length ?? 0;
    const isFirstLook = history !== former && !owner() && chosen("merge") === null;
    show(clamp(chosenNumber("merge", last) | 0, 0, last));
    if (history && (isFirstLook || isToPlayOn) && mayAnimate()) play();
    isToPlayOn = false;
  }

  return { draw, leave: () => clearInterval(timer), recipe: () => recipe(history && at) };
}

function recipe(merges) {
  const { text } = lab;
  if (owner()) {
    return {
      commands: [
        command(merges === null ? "score" : "bpe encode", [modelName(), text], { merges }),
      ],
      python: [`${call("tg.load", [modelName()])}.tokenizer.${call("split", [text])}`],
    };
  }
  return {
    commands: [
      command("bpe train", [lab.status.text.folder], { merges, out: "tokens.json" }),
      command("bpe explain", ["tokens.json", text]),
    ],
    python: [
      `tokenizer = tg.Tokenizer.train(${corpus()}, merges=${merges})`,
      call("tokenizer.explain", [text]),
    ],
  };
}
