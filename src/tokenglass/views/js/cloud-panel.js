// Beside the cloud: the search, and the selected word's neighbours and row.

import { h, range } from "./dom.js";
import { count, label } from "./labels.js";
import { lookup } from "./vectors-rows.js";

const LINES = 10;

/** `onPick(index)` hears of a choice, and `onSearch` of the matches, or null when a search ends. */
export function panel(onPick, onSearch) {
  let cloud, listed;
  const input = h("input", { type: "search", placeholder: "Find a word", autocapitalize: "off" });
  input.ariaLabel = input.placeholder;
  const [title, remark, row] = [h("h3"), h("p.note"), h("div")];
  // The buttons stay and their contents change, so the focus survives a choice or a new frame.
  const lines = range(LINES).map((n) =>
    h("button", { onclick: () => pick(listed[n]) }, h("span.token"), h("i"), h("span.number")),
  );
  const heading = h("div", { "aria-live": "polite" }, title, remark);
  const element = h("div.cloud-panel", input, heading, h("div.cloud-list", lines), row);

  function pick(entry) {
    if (entry && entry.index < cloud.words.length) onPick(entry.index);
  }

  function list(name, note, entries) {
    [title.textContent, remark.textContent, listed] = [name, note, entries];
    lines.forEach((line, n) => {
      line.style.visibility = entries[n] ? "" : "hidden";
      const { index, word = "", cosine } = entries[n] ?? {};
      const [text, bar, number] = line.children;
      const outside = index >= cloud.words.length;
      text.textContent = label(word);
      line.title = outside ? `${label(word)} is not among the words drawn` : label(word);
      line.ariaDisabled = `${outside}`;
      bar.style.width = `${100 * Math.max(cosine ?? 0, 0)}%`;
      number.textContent = cosine?.toFixed(3) ?? "";
    });
  }

  const entry = (index) => ({ index, word: cloud.words[index] });

  function search() {
    const matches = matching(cloud.words, input.value);
    const among = `among the ${count(cloud.words.length)} words drawn.`;
    const title = matches.length ? `${count(matches.length)} found` : "Not found";
    const remedy = matches.length ? "Enter takes the first." : "Try a commoner word.";
    list(title, `${among} ${remedy}`, matches.slice(0, LINES).map(entry));
    onSearch(matches.slice(0, 30));
  }

  function show(index) {
    const { words, rows, dim, ids, counts } = cloud;
    // With nothing selected, an unseen row keeps the room.
    const at = Math.max(index, 0);
    const numbers = rows?.subarray(at * dim, (at + 1) * dim);
    row.replaceChildren(rows ? lookup(ids[at], cloud.vocab_size, numbers) : "");
    row.style.visibility = index < 0 ? "hidden" : "";
    if (input.value) return search();
    if (index < 0) {
      const spread = new Set(range(LINES).map((n) => Math.floor((words.length * (n + 1)) / 24)));
      return list("No word selected", "Click one, or try these.", [...spread].map(entry));
    }
    const often = counts ? `Its count is ${count(counts[index])}. ` : "";
    const note = `${often}Its nearest by cosine, in all ${count(dim)} dimensions:`;
    list(label(words[index]), note, cloud.near(index));
  }

  input.oninput = () => (input.value ? search() : onSearch(null));
  input.onkeydown = (event) => {
    event.stopPropagation(); // a notebook has uses of its own for letters
    if (event.key === "Enter" && input.value && !event.isComposing) pick(listed[0]);
  };
  return { element, show, load: (next) => (cloud = next), endSearch: () => (input.value = "") };
}

/** The words that hold `query`: the word itself first, and then those that begin with it. */
function matching(words, query) {
  const plain = (text) => text.replace(/^[ ␣]/, "").normalize().toLowerCase();
  const wanted = plain(query.trim() || query);
  const tests = [
    (word) => word === ` ${query}`, // a language model's token for a whole word
    (word) => word === query || label(word) === query,
    (word) => plain(word) === wanted,
    (word) => plain(word).startsWith(wanted),
    (word) => plain(word).includes(wanted),
  ];
  const ranks = words.map((word) => tests.findIndex((test) => test(word)));
  return [...words.keys()].filter((i) => ranks[i] >= 0).sort((a, b) => ranks[a] - ranks[b]);
}
