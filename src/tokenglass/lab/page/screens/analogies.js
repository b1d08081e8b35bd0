// An analogy, answered with its three input words excluded, and with them allowed.

import { bars } from "/views/bars.js";
import { h } from "/views/dom.js";
import { label } from "/views/labels.js";
import { fill } from "../controls.js";
import { newest } from "../pacing.js";
import { choose, chosen, lab } from "../state.js";

export function analogies() {
  const boxes = ["First", "Second", "Third"].map((place) =>
    h("input.token", { type: "text", "aria-label": `${place} word`, oninput: () => solve() }),
  );
  const [a, b, c] = boxes;
  const answer = h("div.answers");
  const element = h("div", h("p.analogy", a, "is to", b, "as", c, "is to"), answer);

  const solve = newest(async (signal) => {
    const words = boxes.map((box) => box.value.trim());
    choose({ analogy: words.join(" ") }, { quietly: true });
    try {
      const [a, b, c] = words;
      const { excluded, allowed } = await lab.ask("analogy", { a, b, c }, signal);
      const entry = ({ word, cosine }, rank) => ({
        text: word,
        probability: cosine,
        marked: !rank,
      });
      const side = (title, found) =>
        h("div", h("h3", title), bars(found.map(entry), { spell: (cosine) => cosine.toFixed(3) }));
      const sum = `Cosines with ${label(b)} − ${label(a)} + ${label(c)}.`;
      const note = h("p.note", `${sum} Scores are usually taken with those three ruled out.`);
      fill(answer, side("Input words excluded", excluded), side("Allowed", allowed), note);
    } catch (error) {
      if (!signal.aborted) fill(answer, h("p.waiting", error.message));
    }
  });

  /** Opens on the first of these that the vocabulary can answer. */
  function begin(known) {
    const wishes = [chosen("analogy")?.split(" "), ["boy", "girl", "he"], ["he", "she", "his"]];
    const words = wishes.find((three) => three?.every((word) => known.includes(word))) ?? known;
    boxes.forEach((box, i) => (box.value = words[i] ?? ""));
    return solve();
  }

  return { element, begin };
}
