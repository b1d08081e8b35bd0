// Text: what the model will learn from.

import { h } from "/views/dom.js";
import { count, inert, label, percent } from "/views/labels.js";
import { button, figures, fill, ladder, panel } from "../controls.js";
import { whenChanged } from "../pacing.js";
import { call, command } from "../recipe.js";
import { lab } from "../state.js";
import { giving, use } from "./giving.js";

export const text = {
  name: "Text",
  lead:
    "A model knows only its text. Keep the stories or give your own, and then train. A little " +
    "is held out to test on, and the compressors' scores on that part are the ones to beat.",
  mount,
};

function mount(root) {
  const [numbers, excerpt, name] = [h("div"), h("p.prose.excerpt", { dir: "auto" }), h("span")];
  const [alphabet, split, prices] = [h("div"), h("div"), h("div")];
  const stories = button("Back to the stories", () => use([]));
  root.append(
    numbers,
    h(
      "div.panels",
      panel(name, excerpt, stories),
      giving(),
      panel("Alphabet", alphabet),
      panel("The held-out part", [split, prices]),
    ),
  );

  const survey = whenChanged(async (signal) => {
    const facts = await lab.ask("text", {}, signal);
    const { folder, name: own } = lab.status.text;
    name.textContent = folder ? `Your text: ${own}` : "The built-in stories";
    stories.hidden = !folder;
    excerpt.textContent = inert(facts.excerpt);
    const held = facts.held_out.characters;
    const totals = {
      characters: count(facts.characters),
      bytes: count(facts.bytes),
      [facts.files > 1 ? "files" : "file"]: count(facts.files),
      "different characters": count(facts.alphabet),
      "held out": percent(held / facts.characters),
    };
    fill(numbers, figures(totals));
    fill(alphabet, letters(facts));

    const mark = ([start, length]) =>
      h("i", { style: { left: `${100 * start}%`, width: `${100 * length}%` } });
    fill(
      split,
      h("div.whole-text", facts.held_out.places.map(mark)),
      h("p.note", `The whole text, left to right. The ${count(held)} marked are never learned.`),
    );
    fill(prices, h("h3", "What it costs with no model, a character"), costs(facts));
  });

  function recipe() {
    const { folder } = lab.status.text;
    return {
      commands: [
        folder && `# Training here keeps your text in ${folder}`,
        command("train", [folder]),
      ],
      python: [`model = ${call("tg.train", [folder])}`, "model.baselines"],
    };
  }

  return { draw: (signal) => survey(lab.status.text.version, signal), recipe };
}

export function costs({ baselines }) {
  const most = Math.max(...baselines.map((one) => one.bits_per_char));
  const rung = ({ name, bits_per_char: bits }) => ({
    name,
    share: bits / most,
    figure: `${bits.toFixed(2)} bits`,
  });
  return ladder(baselines.map(rung));
}

function letters({ commonest, alphabet, characters }) {
  const tile = ([letter, seen]) => {
    const style = { height: `${100 * Math.sqrt(seen / commonest[0][1])}%` };
    const title = `${count(seen)} times, ${percent(seen / characters)}`;
    return h("span", { title }, h("i", { style }), h("b.token", label(letter)));
  };
  const which =
    alphabet > commonest.length ? `The ${commonest.length} commonest` : "Commonest first";
  const note = `${which}. Each is filled by the square root of its count.`;
  return [h("div.alphabet", commonest.map(tile)), h("p.note", note)];
}
