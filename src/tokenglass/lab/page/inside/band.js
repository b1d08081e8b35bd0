// Across the top of Inside: the sentence under one head's attention, and what comes next.

import { chooser } from "/views/chooser.js";
import { shaded } from "/views/colour.js";
import { clamp, h, range } from "/views/dom.js";
import { label, percent } from "/views/labels.js";
import { fill } from "../controls.js";

const ARC_ROOM = 42; // pixels above the tokens
const MOST_CAPTIONS = 40;

/** `onFollow(position)` hears of the choice of a token. `restore` is a button to set beside it. */
export function band(onFollow, restore) {
  const [caption, stage, title] = [h("p"), h("div.band-sentence"), h("p")];
  // The rows stay and only their contents change, so that a bar slides to its new length.
  const rows = range(5).map(() =>
    h("li", h("span.token"), h("span.track", h("i"), h("u")), h("span.number")),
  );
  const next = h("div.band-next", title, h("ol", rows));

  function drawSentence(names, position, shares, headName) {
    const word = (name, i) => {
      const style = i > position ? {} : shaded(Math.sqrt(shares[i]));
      const figure = names.length <= MOST_CAPTIONS && h("small", i > position ? "" : share(i));
      return h(i > position ? "span.later" : "span", h("span.token", { style }, name), figure);
    };
    const share = (i) => (shares[i] < 0.005 ? "·" : `${Math.round(100 * shares[i])}%`);
    const words = names.map(word);
    const list = h("div.band-words", { "data-key": "words" }, words);
    const follow = (i) => i === position || onFollow(i);
    chooser(list, words, follow, { name: "The token to follow", hover: false })(position);
    fill(stage, list);
    fill(caption, "Where ", h("b.token.query", names[position]), ` looks, in head ${headName}`);

    // The largest type in which the sentence takes one line, which the arcs need.
    const fits = (size) => {
      list.dataset.size = size;
      return words.at(-1).offsetTop === words[0].offsetTop;
    };
    if (names.length <= MOST_CAPTIONS && ["large", "medium", "small"].some(fits)) {
      stage.prepend(arcs(words, position, shares));
    } else {
      list.dataset.size = "wrapped";
      list.scrollTop = words[position].offsetTop - list.clientHeight / 2;
    }
  }

  function drawNext(guesses, name, isChanged) {
    const most = Math.max(...guesses.flatMap((guess) => [guess.probability, guess.before]));
    const full = clamp(1.1 * most, 0.1, 1);
    const ghost = isChanged && h("span.was", "before");
    fill(title, h("span", "What follows ", h("b.token.query", name)), ghost);
    guesses.forEach(({ text, probability, before }, i) => {
      const [token, track, number] = rows[i].children;
      token.textContent = token.title = label(text);
      track.firstChild.style.width = `${(100 * probability) / full}%`;
      track.lastChild.style.left = `${(100 * before) / full}%`;
      track.lastChild.hidden = !isChanged;
      number.textContent = percent(probability);
      number.title = probability.toFixed(6);
      rows[i].className = guesses.some((other) => other.probability > probability) ? "" : "best";
    });
  }

  const element = h("div.band", h("div", h("header", caption, restore), stage), next);
  return { element, drawSentence, drawNext };
}

/** From the query back to each key, as thick as its share. */
function arcs(words, position, shares) {
  const middle = (i) => words[i].offsetLeft + words[i].offsetWidth / 2;
  const from = middle(position);
  const arc = (key) => {
    const to = middle(key);
    const rise = 14 + 38 * Math.sqrt((from - to) / (from - middle(0) || 1));
    const [top, splay] = [ARC_ROOM - rise, key === position ? 18 : 0];
    const d = `M${from} ${ARC_ROOM}C${from + splay} ${top} ${to - splay} ${top} ${to} ${ARC_ROOM}`;
    const opacity = clamp(0.15 + 1.3 * shares[key], 0, 0.9);
    return h("svg:path", { d, opacity, "stroke-width": 0.75 + 8 * shares[key] });
  };
  const keys = range(position + 1).filter((key) => shares[key] >= 0.005);
  return h("svg:svg", { height: ARC_ROOM, "aria-hidden": true }, keys.map(arc));
}
