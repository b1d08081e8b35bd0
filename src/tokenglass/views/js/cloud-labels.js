// Names for as many points as have room. No label touches another, or leaves the picture.

import { h } from "./dom.js";
import { label } from "./labels.js";

const HEIGHT = 17; // pixels, as are the next three
const GAP = 4; // from a point to its label
const AIR = 5; // around an ordinary label
const WIDEST = 150;
const AREA = 3000; // of the picture for each label, at least

/** Gives the layer, and `draw`, which returns the boxes of the labels that it placed. */
export function labels() {
  const element = h("div.cloud-labels", { "aria-hidden": true });
  const ruler = document.createElement("canvas").getContext("2d");
  const widths = new Map();

  function widthOf(word, bold) {
    const key = `${+bold}${word}`;
    if (!widths.has(key)) {
      ruler.font = `${bold ? 700 : 400} 13px ${getComputedStyle(element).fontFamily}`;
      widths.set(key, Math.min(Math.ceil(ruler.measureText(label(word)).width) + 5, WIDEST));
    }
    return widths.get(key);
  }

  /** `kinds` maps the marked points to their classes. They get first choice of the room. */
  function draw(words, spots, kinds, width, height) {
    const placed = [];
    const marks = [...kinds.keys()].map((index) => ({ ...spots[index], width: 0, height: 0 }));
    const ordinary = [...words.keys()].filter((index) => !kinds.has(index));
    for (const index of [...kinds.keys(), ...ordinary]) {
      if (placed.length >= (width * height) / AREA) break;
      const [spot, kind] = [spots[index], kinds.get(index)];
      if (spot.x < 0 || spot.x > width || spot.y < 0 || spot.y > height) continue;
      const fits = (box) =>
        box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + HEIGHT <= height &&
        !placed.some((other) => touch(box, other, kind ? 0 : AIR));
      const hidesNoMark = (box) => !marks.some((mark) => touch(box, mark, 3));
      const free = around(spot, widthOf(words[index], !!kind), !!kind).filter(fits);
      const box = free.find(hidesNoMark) ?? (kind && free[0]);
      if (box) placed.push({ ...box, index, kind });
    }

    while (element.children.length > placed.length) element.lastChild.remove();
    placed.forEach(({ x, y, width, index, kind }, n) => {
      const span = element.children[n] ?? element.appendChild(h("span"));
      if (span.textContent !== label(words[index])) span.textContent = label(words[index]);
      span.className = kind ?? "";
      span.style.translate = `${x}px ${y}px`;
      span.style.width = `${width}px`;
      span.style.opacity = kind ? 1 : 0.85 + 0.15 * spots[index].depth;
    });
    return placed;
  }

  return { element, draw };
}

/** The places that a label may take, the best first. One that matters tries harder. */
function around({ x, y }, width, matters) {
  const [right, left, level] = [x + GAP, x - GAP - width, y - HEIGHT / 2];
  const places = [[right, level], [left, level]];
  for (const rise of matters ? [0.7, -0.7, 1.3, -1.3, 2, -2] : []) {
    places.push(...[x - width / 2, right, left].map((side) => [side, level - rise * HEIGHT]));
  }
  return places.map(([x, y]) => ({ x: Math.round(x), y: Math.round(y), width, height: HEIGHT }));
}

export const touch = (a, b, air) =>
  a.x < b.x + b.width + air && b.x < a.x + a.width + air &&
  a.y < b.y + b.height + air && b.y < a.y + a.height + air;
