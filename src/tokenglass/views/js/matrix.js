// One head's pattern on a canvas, with a row for each query and a column for each key.

import { clamp, h } from "./dom.js";
import { label } from "./labels.js";

const MOST_LABELS = 24;

/** Sets one pixel for each cell up to the diagonal. The masked ones beyond it stay clear. */
export function paint(canvas, side, pixelAt) {
  canvas.width = canvas.height = side;
  const image = new ImageData(side, side);
  const pixels = new Uint32Array(image.data.buffer);
  for (let query = 0; query < side; query++) {
    for (let key = 0; key <= query; key++) pixels[query * side + key] = pixelAt(query * side + key);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** The enlarged pattern. `onPoint(query, key)` hears of the pointer and the arrow keys. */
export function matrix(tokens, onPoint) {
  const side = tokens.length;
  // Hard edges suit large cells, but would drop whole rows once a cell is under a pixel.
  const canvas = h("canvas", { style: { imageRendering: side > 256 ? "auto" : "pixelated" } });
  const [row, cell] = [h("div.row-mark"), h("div.cell-mark")];
  const name = "Attention pattern: up and down choose the query, left and right the key";
  const square = h("div.square", { tabindex: 0, role: "application", "aria-label": name });
  square.append(canvas, row, cell);

  let [query, key] = [0, 0];
  function point(toQuery, toKey) {
    const within = clamp(toQuery, 0, side - 1);
    onPoint(within, clamp(toKey, 0, within));
  }
  square.onpointerdown = square.onpointermove = ({ clientX, clientY }) => {
    const { left, top, width } = square.getBoundingClientRect();
    const index = (offset) => Math.floor((side * offset) / width);
    point(index(clientY - top), index(clientX - left));
  };
  square.onkeydown = (event) => {
    const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
    if (!moves[event.key]) return;
    event.preventDefault();
    point(query + moves[event.key][0], key + moves[event.key][1]);
  };

  function mark(toQuery, toKey) {
    [query, key] = [toQuery, toKey];
    const cells = (number) => `${(100 * number) / side}%`;
    const band = { top: cells(query), height: cells(1) };
    Object.assign(row.style, band, { left: 0, width: cells(query + 1) });
    Object.assign(cell.style, band, { left: cells(key), width: cells(1) });
  }

  const element = h("div.matrix", axis("query", tokens), square, axis("key", tokens));
  return { element, canvas, mark };
}

function axis(role, tokens) {
  if (tokens.length > MOST_LABELS) {
    const marks = ["0", `${role} position`, `${tokens.length - 1}`];
    return h(`div.axis.ends.${role}`, marks.map((mark) => h("span", mark)));
  }
  const labels = tokens.map(label).map((text) => h("span.token", { title: text }, text));
  return h(`div.axis.${role}`, labels);
}
