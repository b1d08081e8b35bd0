// A second sentence beside the first, and how far each shared word's vectors drift apart.

import { render as sideBySide } from "/views/contrast.js";
import { h } from "/views/dom.js";
import { label } from "/views/labels.js";
import { button, field, fill, sentenceBox } from "../controls.js";
import { curve, ticks } from "../curve.js";
import { choose, chosen, lab } from "../state.js";

const MOST_WORDS = 6;
const EXAMPLES = {
  "Try order": ["The dog chased the cat", "The cat chased the dog"],
  "Try senses": ["She turned on the light", "The feather was very light"],
};

/** Until the user gives one: the same ending, without what led up to it. */
export function secondSentence() {
  if (chosen("second") !== null) return chosen("second");
  if (lab.isHandout) return lab.sentences.find((one) => one !== lab.text) ?? lab.text;
  const words = lab.text.split(/(?= )|(?<=[，。、；])/);
  return words
    .slice(Math.floor(words.length / 2))
    .join("")
    .trimStart();
}

export function drift() {
  const box = sentenceBox((second) => choose({ second }));
  const [sentences, chart, remark] = [h("div"), curve(260), h("p.note")];
  const story =
    "Try the same words in another order, or one word in two senses. A word starts from the " +
    "same row of the table in both, and each block mixes in more of what stands before it.";
  const examples = Object.entries(lab.isHandout ? {} : EXAMPLES).map(([name, [text, second]]) =>
    button(name, () => choose({ text, second, at: null }, { remember: true })),
  );
  const second = h("div.tools", field("Second sentence", box.element), examples);
  const element = h("div.drift", h("p.story", story), second, sentences, chart.element, remark);

  async function draw(asked, signal) {
    const second = secondSentence();
    box.set(second);
    let result;
    try {
      result = await lab.ask("drift", { ...asked, second }, signal);
    } catch (error) {
      signal.throwIfAborted();
      remark.textContent = error.message.replace(/, or name a part.*/, ".");
      return element.classList.add("unmatched");
    }
    element.classList.remove("unmatched");
    fill(sentences);
    const brief = (sentence) => ({ ...sentence, next: sentence.next.slice(0, 5) });
    sideBySide(sentences, { sentences: result.view.sentences.map(brief) });

    const { words, depths, cosines } = result;
    const lowest = cosines.map((row) => Math.min(...row));
    const furthest = [...words.keys()].sort((a, b) => lowest[a] - lowest[b]).slice(0, MOST_WORDS);
    const last = depths.length - 1;
    chart.draw({
      x: {
        title: "after block",
        from: 0,
        to: last,
        ticks: [0, ...ticks(1, last, Math.min(last, 6)).filter(Number.isInteger)],
        spell: (depth) => (depth ? `${depth - 1}` : "embed"),
      },
      y: {
        title: "cosine between a word's two vectors",
        from: Math.min(...lowest, 0.9) - 0.05,
        to: 1,
      },
      margin: 100,
      lines: furthest.map((i, rank) => ({
        points: cosines[i].map((cosine, depth) => [depth, cosine]),
        kind: rank ? "quiet.dotted" : "dotted",
        name: label([...words[i]].slice(0, words[i].match(/\p{sc=Han}/u) ? 7 : 12).join("")),
      })),
    });
    const [word, end] = [label(words[furthest[0]]), cosines[furthest[0]][last].toFixed(3)];
    remark.textContent = `At 1, two vectors point the same way. “${word}” ends at ${end}.`;
  }

  return { element, draw };
}
