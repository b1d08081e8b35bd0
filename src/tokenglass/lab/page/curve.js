// A line chart that is cheap enough to redraw while a job runs.

import { h, range } from "/views/dom.js";
import { count } from "/views/labels.js";

const [LINE_HEIGHT, LETTER_WIDTH] = [14, 6.5];

/**
 * `draw({x, y, lines, also})`. An axis is {title, from, to}, and may have `ticks` and `spell`.
 * A line is {points, kind, name}; its name is set at its end, inside the plot or in a `margin`.
 * `also` is {title, factor}: the same heights in other units, on the right.
 */
export function curve(height) {
  const element = h("svg:svg.curve", { height, role: "img" });
  let latest;
  new ResizeObserver(() => latest && draw(latest)).observe(element);

  function draw(chart) {
    latest = chart;
    const { x, y, lines, also, margin } = chart;
    const width = element.getBoundingClientRect().width;
    if (!width) return;
    const [left, right, top, bottom] = [38, width - (margin ?? (also ? 38 : 20)), 26, height - 38];
    const across = (value) => left + ((right - left) * (value - x.from)) / (x.to - x.from || 1);
    const up = (value) => bottom - ((bottom - top) * (value - y.from)) / (y.to - y.from || 1);
    const text = (words, x, y, anchor, kind = "") =>
      h(`svg:text.${kind}`, { x, y, "text-anchor": anchor }, words);

    const grid = ticks(y.from, y.to, height / 70).flatMap((value) => [
      h("svg:path.grid", { d: `M${left} ${up(value)}H${right}` }),
      text(count(value), left - 7, up(value) + 4, "end"),
    ]);
    const foot = (x.ticks ?? ticks(x.from, x.to, (right - left) / 100)).map((value) =>
      text((x.spell ?? count)(value), across(value), bottom + 16, "middle"),
    );
    const second = also && [
      text(also.title, width, 11, "end"),
      ticks(y.from * also.factor, y.to * also.factor, height / 70).map((value) =>
        text(count(value), right + 7, up(value / also.factor) + 4, "start"),
      ),
    ];

    const drawn = lines.filter((line) => line.points.length);
    const paths = drawn.map(({ points, kind }) => {
      const places = points.map(([a, b]) => `${across(a).toFixed(1)} ${up(b).toFixed(1)}`);
      const dots = kind.includes("dotted") && { d: places.map((at) => `M${at}h0`).join("") };
      const path = h("svg:path", { d: `M${places.join("L")}` });
      return h(`svg:g.${kind}`, path, dots && h("svg:path.dots", dots));
    });
    const named = drawn.filter((line) => line.name);
    const ends = named.map(({ points }) => up(points.at(-1)[1]) + 4);
    const [heights, insets] = margin ? [spread(ends)] : [ends, staggered(named, ends)];
    const names = named.map(({ name, kind }, i) => {
      const [place, anchor] = margin ? [right + 8, "start"] : [right - insets[i], "end"];
      return text(name, place, heights[i], anchor, `name.${kind}`);
    });

    const titles = [text(y.title, 0, 11, "start"), text(x.title, right, height - 3, "end")];
    element.ariaLabel = `${y.title} by ${x.title}`;
    element.replaceChildren(h("svg:g", grid, foot, second, titles, paths, names));
  }

  return { element, draw };
}

/** About `wanted` round numbers. */
export function ticks(from, to, wanted) {
  const rough = (to - from) / Math.max(wanted, 2) || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * unit).find((size) => size >= 0.75 * rough);
  const first = Math.ceil(from / step - 1e-9);
  const length = Math.floor(to / step + 1e-9) - first + 1;
  return range(length).map((n) => Number(((first + n) * step).toPrecision(10)));
}

/** The heights, pushed down just enough that no two names touch. */
function spread(heights) {
  const order = [...heights.keys()].sort((a, b) => heights[a] - heights[b]);
  let floor = -Infinity;
  for (const i of order) floor = (heights[i] = Math.max(heights[i], floor)) + LINE_HEIGHT;
  return heights;
}

/** How far left each name must go along its own line, to clear those at nearly its height. */
function staggered(lines, heights) {
  const insets = [];
  heights.forEach((height, i) => {
    const near = range(i).filter((other) => Math.abs(heights[other] - height) < LINE_HEIGHT);
    const passed = near.map((other) => insets[other] + LETTER_WIDTH * lines[other].name.length);
    insets.push(6 + Math.max(0, ...passed));
  });
  return insets;
}
