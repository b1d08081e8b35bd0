// An open stage: lines of sheets, over the working for the cell that is pointed at.

import { DIVERGING, SEQUENTIAL, legend } from "/views/colour.js";
import { clamp, h, present } from "/views/dom.js";
import { fill } from "../controls.js";
import { at } from "./algebra.js";
import { signedPicture } from "./paint.js";
import { sheet } from "./sheet.js";
import { plain } from "./spelling.js";

const MOST_NAMED = 30; // rows; with more, a line keeps its height and names only the lit one

/** `onFollow(position)` hears of a click on a token's row. */
export function plate(onFollow) {
  const [element, working] = [h("div.plate"), h("div.working", { "aria-live": "polite" })];
  let sheets, pointed, subject;

  /**
   * A stage is {story, lines, start}. A line is {items, tall, rows}, and its items are arrays and
   * the signs between them. The working follows the tall line, or else the last. The pointed
   * cell is kept for as long as `about` stays the same.
   */
  function draw(stage, tokens, about) {
    sheets = new Map();
    const lines = stage.lines.map(({ items, tall, rows = tokens.length }) => {
      const height = heightOf(rows, tall, stage.lines.length);
      const parts = present(items).map((item) => {
        if (typeof item === "string") return h("span.sign", item);
        const pick = (row) => item.rowNames === tokens && onFollow(row);
        sheets.set(
          item,
          sheet(item, height, (...cell) => point(item, ...cell), pick),
        );
        return sheets.get(item).element;
      });
      const width = (item) =>
        typeof item === "string" ? "16px" : `minmax(0, ${item.size ?? 2}fr)`;
      const gridTemplateColumns = present(items).map(width).join(" ");
      return h("div.line", { style: { gridTemplateColumns } }, parts);
    });
    lines.splice(stage.lines.findIndex((line) => line.tall) + 1 || lines.length, 0, working);

    const kept = about === subject && [...sheets.keys()].find((one) => one.name === pointed.name);
    const cell = kept ? [kept, pointed.row, pointed.column] : stage.start;
    subject = about;
    fill(element, h("p.story", stage.story), lines);
    const widths = [...sheets.values()].map((one) => one.cells.clientWidth); // one layout for all
    [...sheets.values()].forEach((one, i) => one.fit(widths[i]));
    point(...cell);
  }

  function point(array, row, column) {
    pointed = { name: array.name, row, column };
    const { lit = [], strips = [], sum, note } = array.explain(row, column);
    const spots = [...lit, { array, row, column, isPointed: true }];
    for (const [one, drawn] of sheets) {
      drawn.light(spots.filter((spot) => spot.array === one));
      const sharesRows = one.rowNames === array.rowNames;
      drawn.name(sharesRows ? row : null, array.columnNames ? column : null);
    }

    const named = (kind, names, i) => (names ? h("b.token", names[i]) : `${kind} ${i}`);
    const place = [named("row", array.rowNames, row), named("column", array.columnNames, column)];
    const reach = sheets.get(array).reach;
    const scale = reach
      ? legend(DIVERGING, "", [plain(-reach), "0", `+${plain(reach)}`])
      : legend(SEQUENTIAL, "", ["0", "0.25", "1"]);
    const result = h("output", plain(at(array, row, column), 4));
    Object.assign(result.dataset, pointed);
    const part = (one) =>
      one.gloss ? h("span", one.figure, h("small", one.gloss)) : h("span", one);
    fill(
      working,
      h(
        "div.place",
        h("h3", { title: array.title }, array.title),
        h("p", place[0], ", ", place[1]),
      ),
      h("div.strips", strips.map(strip), note && h("p", note)),
      scale,
      h("div.sum", sum && [present(sum).map(part), part("=")], result),
    );
  }

  return { element, draw };
}

/** The tall line takes what is left of the window, within reason. */
function heightOf(rows, isTall, lines) {
  const spare = clamp(innerHeight - 690, 190, 380);
  const usual = clamp((innerHeight - 490) / lines - 36, 116, 190);
  const [room, most] = isTall ? [spare, 44] : [usual, 24];
  const least = isTall && rows <= MOST_NAMED ? 11 : 0;
  return Math.round(rows * clamp(room / rows, least, most));
}

const strip = ([caption, values, hue = ""]) => [
  h(`small.${hue}`, caption),
  signedPicture(Float32Array.from(values)),
];
