// Words as a cloud of points, to spin, search and click. views/vectors.py makes the data.

import { unpack } from "./arrays.js";
import { panel } from "./cloud-panel.js";
import { replay } from "./cloud-replay.js";
import { stage } from "./cloud-stage.js";
import { h } from "./dom.js";
import { count, percent } from "./labels.js";

/**
 * Gives a handle. `update(data)` draws another frame, and keeps the rotation and the selection.
 * `select(word)` says whether the cloud has that word, and `select(null)` clears the selection.
 * `onSelect(word)` hears of the reader's own choices, and gets null when they clear one.
 */
export async function render(element, data, { onSelect } = {}) {
  let cloud, latest, shares;
  let selected = -1;

  const view = stage(choose);
  const side = panel(choose, (matches) => (matches ? view.mark(-1, matches) : show(selected)));
  const player = replay(place);
  const caption = h("p.note");
  const button = (text, name, onclick) => h("button", { "aria-label": name, onclick }, text);
  const solid = button("3-D", "3-D", () => flatten(false));
  const flat = button("Flat", "Flat", () => flatten(true));
  const tools = h(
    "div.cloud-tools",
    h("span.cloud-pair", solid, flat),
    h(
      "span.cloud-pair",
      button("−", "Zoom out", () => view.zoom(-1)),
      button("+", "Zoom in", () => view.zoom(+1)),
    ),
    button("Reset", "Reset the view", view.reset),
  );
  const picture = h("div", tools, view.element, player.element, caption);
  element.append(h("div.cloud", h("div", picture, side.element)));

  function goTo(index) {
    side.endSearch();
    show(index);
    view.reveal();
  }

  function choose(index) {
    goTo(index);
    onSelect?.(cloud.words[index] ?? null);
  }

  function show(index) {
    selected = index;
    const near = index < 0 ? [] : cloud.near(index);
    view.mark(index, near.map((other) => other.index).filter((i) => i < cloud.words.length));
    side.show(index);
  }

  function place(points, variance) {
    shares = variance;
    view.move(points, variance.length);
    flatten(view.isFlat());
  }

  function flatten(wanted) {
    const isFlat = wanted || shares.length < 3;
    view.flatten(isFlat);
    [solid.ariaPressed, flat.ariaPressed] = [`${!isFlat}`, `${isFlat}`];
    solid.disabled = shares.length < 3;
    const kept = shares.slice(0, isFlat ? 2 : 3);
    caption.textContent =
      `These ${kept.length} axes of ${count(cloud.dim)} keep ` +
      `${percent(kept.reduce((a, b) => a + b))} of the variance among ` +
      `${count(cloud.words.length)} words: ${kept.map(percent).join(", ")}.`;
  }

  async function update(next) {
    latest = next;
    const opened = await open(next);
    if (next !== latest) return; // a later frame overtook this one
    const word = cloud ? cloud.words[selected] : next.selected;
    cloud = opened;
    view.name(cloud.words);
    side.load(cloud);
    player.load(cloud.replay);
    place(cloud.points, cloud.variance);
    show(cloud.words[selected] === word ? selected : cloud.words.indexOf(word));
  }

  function select(word) {
    goTo(cloud.words.indexOf(word));
    return selected >= 0;
  }

  await update(data);
  return { update, select };
}

/** Unpacks the arrays. A neighbour's index runs on from the words of the cloud into `others`. */
async function open(data) {
  const packed = [data.points, data.neighbours, data.cosines, data.rows, data.replay?.points];
  const [points, neighbours, cosines, rows, frames] = await Promise.all(
    packed.map((array) => array && unpack(array)),
  );
  const names = [...data.words, ...data.others];
  const each = data.neighbours.shape[1];
  const near = (row) =>
    Array.from(neighbours.subarray(row * each, (row + 1) * each), (index, rank) => ({
      index,
      word: names[index],
      cosine: cosines[row * each + rank],
    }));
  return { ...data, points, rows, near, replay: data.replay && { ...data.replay, points: frames } };
}
