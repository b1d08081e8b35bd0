// Every head as a thumbnail, one of them enlarged, and one row of that drawn over the sentence.

import { unpack } from "./arrays.js";
import { bars } from "./bars.js";
import { chooser } from "./chooser.js";
import { SEQUENTIAL, legend, onThemeChange, pixels, shaded } from "./colour.js";
import { clamp, h, range } from "./dom.js";
import { label } from "./labels.js";
import { matrix, paint } from "./matrix.js";

const MOST_CAPTIONS = 64; // beyond this many tokens, the sentence is drawn without its numbers

// Attention spread over many tokens is faint everywhere, so colour goes by the square root.
const place = (weight) => Math.sqrt(clamp(weight, 0, 1));

/** `patterns` has one packed array for each head, in units of 10^-decimals. */
export async function render(element, data) {
  const { tokens, blocks, heads, decimals } = data;
  const length = tokens.length;
  const thumbnails = await unpack(data.thumbnails);
  const spell = (weight) => weight.toFixed(decimals);

  let palette = pixels(SEQUENTIAL);
  let pattern; // only the enlarged head is ever unpacked
  let [wanted, query, key] = [0, length - 1, null];
  const weightAt = (cell) => pattern[cell] / 10 ** decimals;
  const pixelFor = (weight) => palette[Math.round(255 * place(weight))];

  const nameOf = (head) => `Block ${blocks[Math.floor(head / heads)]}, head ${head % heads}`;
  const canvases = data.patterns.map((_, head) => h("canvas", { title: nameOf(head) }));
  const grid = overview(blocks, heads, canvases);
  const chooseHead = chooser(grid, canvases, enlarge, { name: "Heads", hover: false });

  const title = h("h3");
  const enlarged = matrix(tokens, (toQuery, toKey) => {
    key = toKey;
    chooseQuery(toQuery);
  });
  const readout = h("p.readout", { "aria-live": "polite" });
  const strongest = h("div");

  const captions = tokens.map(() => (length <= MOST_CAPTIONS ? h("small") : null));
  const labels = tokens.map((text) => h("span.token", label(text)));
  const words = labels.map((text, i) => h("span.word", text, captions[i]));
  const sentence = h("div.sentence", words);
  const chooseQuery = chooser(sentence, words, showRow, { name: "The token that attends" });
  sentence.onpointerenter = sentence.onfocus = () => (key = null);

  async function enlarge(head) {
    wanted = head;
    const unpacked = await unpack(data.patterns[head]);
    if (head !== wanted) return; // a later choice overtook this one
    [pattern, key] = [unpacked, null];
    title.textContent = nameOf(head);
    paintEnlarged();
    chooseQuery(query);
  }

  function showRow(toQuery) {
    query = toQuery;
    const row = range(query + 1).map((k) => weightAt(query * length + k));
    labels.forEach((text, k) => {
      const masked = k > query;
      Object.assign(text.style, masked ? { background: "", color: "" } : shaded(place(row[k])));
      if (captions[k]) captions[k].textContent = masked ? "" : spell(row[k]);
    });
    keepInView(sentence, words[query]);

    const best = range(row.length).sort((a, b) => row[b] - row[a]).slice(0, 5);
    const shown = key ?? best[0];
    const entry = (k) => ({ text: tokens[k], probability: row[k], marked: k === shown });
    strongest.replaceChildren(bars(best.map(entry), { spell, rows: Math.min(length, 5) }));
    const named = (role, k) => h(`span.${role}`, `${role} ${k} `, h("b.token", label(tokens[k])));
    const weight = h("b.number", spell(row[shown]));
    readout.replaceChildren(named("query", query), "→", named("key", shown), weight);
    enlarged.mark(query, shown);
  }

  const paintEnlarged = () => paint(enlarged.canvas, length, (cell) => pixelFor(weightAt(cell)));

  function paintThumbnails() {
    const side = data.thumbnails.shape[1];
    canvases.forEach((canvas, head) => {
      const units = thumbnails.subarray(head * side * side);
      paint(canvas, side, (cell) => pixelFor(units[cell] / 10 ** decimals));
    });
  }

  const scale = legend(SEQUENTIAL, "Share of attention", ["0", "0.25", "1"]);
  const detail = h("div", title, enlarged.element, readout, strongest);
  const all = h("div", h("h3", "All heads"), grid, scale);
  element.append(h("div.attention", sentence, all, detail));
  paintThumbnails();
  await chooseHead(0);
  onThemeChange(element, () => {
    palette = pixels(SEQUENTIAL);
    paintThumbnails();
    paintEnlarged();
  });
}

/** The thumbnails, with a row for each block and a column for each head. */
function overview(blocks, heads, canvases) {
  const rows = blocks.flatMap((block, row) => [
    h("small", `${block}`),
    ...canvases.slice(row * heads, (row + 1) * heads),
  ]);
  const style = { gridTemplateColumns: `auto repeat(${heads}, minmax(16px, 110px))` };
  const numbers = range(heads).map((head) => h("small", `${head}`));
  return h("div.heads", { style }, h("small", "block"), numbers, rows);
}

/** Unlike scrollIntoView, this never moves the page itself from under the pointer. */
function keepInView(box, item) {
  const bottom = item.offsetTop + item.offsetHeight - box.clientHeight;
  box.scrollTop = clamp(box.scrollTop, bottom + 4, item.offsetTop - 4);
}
