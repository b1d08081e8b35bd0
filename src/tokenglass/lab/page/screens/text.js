// Text: what the model will learn from.

import { h } from "/views/dom.js";
import { count, inert, label, percent } from "/views/labels.js";
import { button, field, figures, fill, ladder, panel } from "../controls.js";
import { guarded } from "../notice.js";
import { whenChanged } from "../pacing.js";
import { call, command } from "../recipe.js";
import { choose, lab } from "../state.js";

export const text = {
  name: "Text",
  lead:
    "A model knows only its text. Keep the stories or give your own, and then train. A little " +
    "is held out to test on, and the compressors' scores on that part are the ones to beat.",
  mount,
};

function mount(root) {
  const [numbers, excerpt, name] = [h("div"), h("p.prose.excerpt", { dir: "auto" }), h("span")];
  const [alphabet, split, costs] = [h("div"), h("div"), h("div")];
  const stories = button("Back to the stories", () => use([]));
  root.append(
    numbers,
    h(
      "div.panels",
      panel(name, excerpt, stories),
      giving(),
      panel("Alphabet", alphabet),
      panel("The held-out part", [split, costs]),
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
    const most = Math.max(...facts.baselines.map((one) => one.bits_per_char));
    const rung = ({ name, bits_per_char: bits }) => ({
      name,
      share: bits / most,
      figure: `${bits.toFixed(2)} bits`,
    });
    fill(
      costs,
      h("h3", "What it costs with no model, a character"),
      ladder(facts.baselines.map(rung)),
    );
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

/** The panel to paste into or drop files on. */
function giving() {
  const box = h("textarea", { "aria-label": "Your text", dir: "auto", rows: 7 });
  box.placeholder = "Paste your text here, or drop plain text files.";
  const encoding = h("input", { type: "text", size: 11, placeholder: "utf-8" });
  const take = guarded((files) => use([...files], encoding.value.trim() || null));
  const picker = h("input", { type: "file", multiple: "", hidden: "" });
  picker.onchange = () => take(picker.files).then(() => (picker.value = ""));
  const paste = () => {
    if (!box.value.trim()) throw new Error("The box is empty: paste some text into it first.");
    return use([new File([box.value], "pasted.txt")]);
  };
  const limit = `Up to ${lab.most_bytes / 1e6} MB. It stays on this machine. A book is a good size.`;
  const element = h(
    "section.panel.giving",
    h("header", h("h2", "Use your own")),
    box,
    h(
      "div.tools",
      button("Use this text", paste),
      button("Choose files", () => picker.click()),
      field("Encoding", encoding),
      picker,
    ),
    h("p.note", limit),
  );
  const isForUs = (event) => event.dataTransfer.types.includes("Files") && element.isConnected;
  // A file dropped beside the box would otherwise replace the page.
  document.ondragover = (event) => {
    if (isForUs(event)) event.preventDefault();
  };
  document.ondrop = (event) => {
    if (!isForUs(event)) return;
    event.preventDefault();
    take(event.dataTransfer.files);
  };
  return element;
}

async function use(files, encoding) {
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > lab.most_bytes) {
    throw new Error(
      `That is ${(size / 1e6).toFixed(1)} MB, and the lab takes ${lab.most_bytes / 1e6} MB: give ` +
        "it less, or run tokenglass train FILE and then open that run.",
    );
  }
  const sent = await Promise.all(files.map(async (file) => [file.name, await base64(file)]));
  const { sentence } = await lab.ask("use_text", { files: sent, encoding });
  choose({ text: sentence, at: null, second: null, merge: null, merges: null, from: "text" });
}

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}: give files, not a folder.`));
    reader.readAsDataURL(file);
  });
