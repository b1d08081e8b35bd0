// The panel on the Text screen to paste into, or to drop files on.

import { h } from "/views/dom.js";
import { button, field } from "../controls.js";
import { guarded } from "../notice.js";
import { choose, lab } from "../state.js";

export function giving() {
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
  const limit = `Up to ${lab.most_bytes / 1e6} MB. It stays on this machine. A book is plenty.`;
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

/** With no files, goes back to the stories. */
export async function use(files, encoding) {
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
