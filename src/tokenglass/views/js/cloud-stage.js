// The picture itself: points on a canvas, under their labels.

import { Camera, controls } from "./cloud-camera.js";
import { labels, touch } from "./cloud-labels.js";
import { onThemeChange, rgb } from "./colour.js";
import { h, range } from "./dom.js";

const GLIDE = 220; // milliseconds from one frame's places to the next's
const REACH = 12; // pixels from a point, within which a click finds it
const HUES = { chosen: "warm", near: "accent", hovered: "ink", other: "muted" };
const HELP = "Word cloud. Arrow keys turn it, with Shift they slide it, and + and − zoom.";

/** `onPick(index)` hears of a click, with -1 for empty space. */
export function stage(onPick) {
  const [camera, names, canvas] = [new Camera(), labels(), h("canvas")];
  const options = { tabindex: 0, role: "application", "aria-label": HELP };
  const element = h("div.cloud-stage", options, canvas, names.element);

  let [words, points, spots, boxes, near] = [[], [], [], [], []];
  let [selected, hovered, glide, colours, queued] = [-1, -1, null, null, false];
  const size = () => [element.clientWidth, element.clientHeight];

  function redraw() {
    if (!queued) requestAnimationFrame(draw);
    queued = true;
  }

  function draw() {
    queued = false;
    if (!element.clientWidth) return; // hidden; it is drawn again when it gets a size
    if (glide) advance();
    spots = camera.project(points, ...size());
    const kinds = new Map(selected < 0 ? [] : [[selected, "chosen"]]);
    for (const index of near) kinds.set(index, "near");
    boxes = names.draw(words, spots, kinds, ...size());
    // A label that is already there stays put, or it would slip from under the pointer.
    const unnamed = hovered >= 0 && !boxes.some((box) => box.index === hovered);
    if (hovered >= 0 && !kinds.has(hovered)) kinds.set(hovered, "hovered");
    if (unnamed) boxes = names.draw(words, spots, new Map([[hovered], ...kinds]), ...size());
    element.style.cursor = hovered < 0 ? "" : "pointer";
    paint(kinds);
  }

  function advance() {
    const done = Math.min((performance.now() - glide.began) / GLIDE, 1);
    points = glide.to.map((to, i) => to.map((x, k) => x + (1 - done) * (glide.from[i][k] - x)));
    if (done < 1) redraw();
    else glide = null;
  }

  function paint(kinds) {
    colours ??= Object.fromEntries(Object.entries(HUES).map(([kind, hue]) => [kind, rgb(hue)]));
    [canvas.width, canvas.height] = size().map((side) => side * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const dot = ({ x, y }, radius, colour, alpha) => {
      pen.fillStyle = `rgb(${colour}, ${alpha})`;
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    };

    // What is nearer is larger and darker, and a point with a name is darker than one without.
    const named = new Set(boxes.map((box) => box.index));
    spots.forEach((spot, index) => {
      const alpha = named.has(index) ? 0.9 : 0.28 + 0.15 * spot.depth;
      dot(spot, 2 + 0.9 * spot.depth, colours.other, alpha);
    });
    pen.strokeStyle = `rgb(${colours.near}, 0.45)`;
    pen.beginPath();
    for (const index of selected < 0 ? [] : near) {
      pen.moveTo(spots[selected].x, spots[selected].y);
      pen.lineTo(spots[index].x, spots[index].y);
    }
    pen.stroke();
    for (const [index, kind] of [...kinds].reverse()) {
      dot(spots[index], kind === "chosen" ? 4.5 : 3, colours[kind], 1);
    }
    element.classList.toggle("marked", selected >= 0 || near.length > 0);
  }

  function pointAt(place) {
    const box = boxes.find((box) => touch(box, { ...place, width: 0, height: 0 }, 0));
    if (box) return box.index;
    const distances = spots.map(({ x, y }) => Math.hypot(x - place.x, y - place.y));
    return distances.indexOf(Math.min(REACH, ...distances));
  }

  const redrawn = (change) => (...values) => {
    change(...values);
    redraw();
  };
  const reset = redrawn(() => camera.reset());
  const zoom = redrawn((steps, place = spots[selected]) => {
    const [x, y] = size().map((side) => side / 2);
    camera.magnify(steps, (place?.x ?? x) - x, (place?.y ?? y) - y);
  });
  controls(element, {
    zoom,
    reset,
    drag: redrawn((...movement) => camera.drag(...movement)),
    point: redrawn((place) => (hovered = place ? pointAt(place) : -1)),
    click: (place) => onPick(pointAt(place)),
    clear: () => onPick(-1),
  });
  new ResizeObserver(redraw).observe(element);
  onThemeChange(element, redrawn(() => (colours = null)));

  return {
    element,
    zoom,
    reset,
    isFlat: () => camera.flat,
    flatten: redrawn((flat) => (camera.flat = flat)),
    mark: redrawn((index, others) => ([selected, near] = [index, others])),
    name: (next) => {
      const same = next.length === words.length && next.every((word, i) => word === words[i]);
      if (!same) [words, points, spots, boxes, hovered] = [next, [], [], [], -1];
    },
    move: redrawn((numbers, axes) => {
      const to = words.map((_, i) => range(3).map((k) => (k < axes ? numbers[i * axes + k] : 0)));
      const jump = !points.length || matchMedia("(prefers-reduced-motion: reduce)").matches;
      glide = jump ? null : { from: points, to, began: performance.now() };
      if (jump) points = to;
    }),
    /** Slides the selected point to the middle, if a zoom has left it outside. */
    reveal: redrawn(() => {
      const [width, height] = size();
      const spot = camera.project(points, width, height)[selected];
      if (spot && (spot.x < 0 || spot.x > width || spot.y < 0 || spot.y > height)) {
        camera.slide(width / 2 - spot.x, height / 2 - spot.y);
      }
    }),
  };
}
