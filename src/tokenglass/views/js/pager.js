// A long list, a page at a time, so that a whole book is as quick to open as a sentence.

import { h, range } from "./dom.js";
import { count } from "./labels.js";

/** Calls `draw(indices)` for each page shown. Returns the controls, or null if one page is all. */
export function pager(total, size, noun, draw, { fromEnd = false } = {}) {
  const last = Math.max(Math.ceil(total / size) - 1, 0);
  const back = h("button", { onclick: () => turnTo(slider.valueAsNumber - 1) }, "Back");
  const next = h("button", { onclick: () => turnTo(slider.valueAsNumber + 1) }, "Next");
  const slider = h("input", { type: "range", min: 0, max: last, "aria-label": "Page" });
  const place = h("output");
  slider.oninput = () => turnTo(slider.valueAsNumber);

  function turnTo(page) {
    const [start, end] = [page * size, Math.min((page + 1) * size, total)];
    slider.value = page;
    back.disabled = page === 0;
    next.disabled = page === last;
    place.textContent = `${noun} ${count(start + 1)} to ${count(end)} of ${count(total)}`;
    draw(range(end - start).map((offset) => start + offset));
  }

  turnTo(fromEnd ? last : 0);
  return last ? h("nav.pager", back, slider, next, place) : null;
}
