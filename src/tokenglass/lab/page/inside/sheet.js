// One array as a sheet of coloured cells, to point at or to walk with the arrow keys.

import { clamp, h, range } from "/views/dom.js";
import { placeOf, reachOf, sharesPicture, signedPicture } from "./paint.js";
import { brief, plain, shapeOf } from "./spelling.js";

const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const LEAST_FOR_NAMES = 11; // pixels a row or a column
const [LEAST_FOR_FIGURES, LEAST_HEIGHT] = [21, 14];

/**
 * `array` is as algebra.js makes it. `onPoint(row, column)` hears of the pointer and the keys,
 * and `onPick(row)` of a click or Enter.
 */
export function sheet(array, height, onPoint, onPick) {
  const { values, title, hue, isShares, isCausal, isWeights } = array;
  const [rows, columns] = values.shape;
  const reach = isShares ? null : reachOf(values);
  const canvas = isShares ? sharesPicture(values, isCausal ?? false) : signedPicture(values, reach);
  const marks = h("div.marks");
  const options = { tabindex: 0, role: "application", "data-key": array.name };
  const cells = h("div.cells", { ...options, style: { height: `${height}px` } }, canvas, marks);
  cells.ariaLabel = `${title}, ${rows} by ${columns}. The arrow keys choose a cell.`;
  const [down, along] = [names("down", array.rowNames), names("along", array.columnNames)];
  const element = h(
    `figure.sheet.${hue ?? ""}.${isWeights ? "weights" : ""}`,
    h("figcaption", h("b", title), h("small", shapeOf(rows, columns))),
    down?.element,
    cells,
    along?.element,
  );

  let at = [rows - 1, 0];
  const point = (row, column) => onPoint(clamp(row, 0, rows - 1), clamp(column, 0, columns - 1));
  cells.onpointerdown = cells.onpointermove = ({ clientX, clientY }) => {
    const box = cells.getBoundingClientRect();
    const row = Math.floor((rows * (clientY - box.top)) / box.height);
    point(row, Math.floor((columns * (clientX - box.left)) / box.width));
  };
  cells.onclick = () => onPick(at[0]);
  cells.onfocus = () => point(...at);
  cells.onkeydown = (event) => {
    if (event.key === "Enter") return onPick(at[0]);
    if (!MOVES[event.key]) return;
    event.preventDefault();
    point(...MOVES[event.key].map((step, axis) => at[axis] + step * (event.shiftKey ? 10 : 1)));
  };

  /** Each spot is {row, column}: with one of them left out, a whole column or row. */
  function light(spots) {
    const share = (number, of) => `${(100 * number) / of}%`;
    const mark = ({ row, column, isPointed }) => {
      if (isPointed) at = [row, column];
      const style = { top: share(row ?? 0, rows), left: share(column ?? 0, columns) };
      style.height = row == null ? "100%" : share(1, rows);
      style.width = column == null ? "100%" : share(1, columns);
      return h(isPointed ? "i.pointed" : "i", { style });
    };
    marks.replaceChildren(...spots.map(mark));
  }

  /** Once it has a width: names and figures, where there is room for them. */
  function fit(width) {
    down?.fit(height / rows >= LEAST_FOR_NAMES);
    along?.fit(width / columns >= LEAST_FOR_NAMES);
    if (width / columns < LEAST_FOR_FIGURES - (isShares ? 4 : 0) || height / rows < LEAST_HEIGHT)
      return;
    const isWide = width / columns > 60;
    const spell = (value) => {
      if (isWide) return plain(value, 3);
      return isShares ? plain(value).replace(/^0/, "") : brief(value);
    };
    const figures = range(rows * columns).map((i) => {
      if (isCausal && i % columns > i / columns) return h("span.masked", isShares ? "0" : "−∞");
      const place = placeOf(values[i], reach);
      const isDark = isShares ? place > 0.66 : Math.abs(place - 0.5) > 0.34;
      return h(isDark ? "span.dark" : "span", spell(values[i]));
    });
    const fontSize = `${clamp((0.37 * width) / columns, 8.5, 14)}px`;
    const style = { fontSize, gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))` };
    canvas.after(h("div.cell-figures", { style, "aria-hidden": true }, figures));
  }

  const name = (row, column) => [down?.light(row), along?.light(column)];
  return { element, cells, reach, light, name, fit };
}

/** The tokens along one side. If they do not all fit, only the lit one is shown. */
function names(side, list) {
  if (!list) return null;
  const element = h(`div.names.${side}`);
  let isRoomy, lit;
  const make = (i) => {
    const style = { [side === "down" ? "top" : "left"]: `${(100 * (i + 0.5)) / list.length}%` };
    return h("span.token", { style, title: list[i] }, list[i]);
  };
  function fit(hasRoom) {
    isRoomy = hasRoom;
    if (isRoomy) element.append(...range(list.length).map(make));
  }
  function light(i) {
    lit?.classList.remove("lit");
    if (!isRoomy) lit?.remove();
    lit = list[i] == null ? null : isRoomy ? element.children[i] : element.appendChild(make(i));
    lit?.classList.add("lit");
  }
  return { element, fit, light };
}
