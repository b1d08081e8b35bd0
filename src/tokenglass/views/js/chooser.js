// One item in focus among many, chosen by pointer or by arrow keys, with one stop for Tab.

import { clamp } from "./dom.js";

/**
 * Calls `onChoose(index)` on each change. Returns a function that chooses from outside, and whose
 * `add(item)` lengthens the list.
 */
export function chooser(container, items, onChoose, { name, hover = true }) {
  let current = 0;
  const choose = (index) => {
    items[current].ariaSelected = "false";
    current = clamp(index, 0, items.length - 1);
    items[current].ariaSelected = "true";
    container.ariaActiveDescendantElement = items[current];
    return onChoose(current);
  };

  Object.assign(container, { role: "listbox", ariaLabel: name, tabIndex: 0 });
  function enlist(item, index) {
    item.role = "option";
    item.onclick = () => choose(index);
    // Not pointerenter, which also fires when the keys scroll the text under a resting pointer.
    if (hover) item.onpointermove = () => index === current || choose(index);
  }
  items.forEach(enlist);
  choose.add = (item) => enlist(item, items.push(item) - 1);

  const moves = {
    ArrowLeft: () => current - 1,
    ArrowRight: () => current + 1,
    ArrowUp: () => inNextLine(items, current, -1),
    ArrowDown: () => inNextLine(items, current, +1),
    Home: () => 0,
    End: () => items.length - 1,
  };
  container.onkeydown = (event) => {
    if (!moves[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation(); // a notebook would move to another cell
    choose(moves[event.key]());
    items[current].scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  return choose;
}

/** The item most nearly above (step -1) or below (step +1), however the lines have wrapped. */
function inNextLine(items, start, step) {
  const box = (index) => items[index].getClientRects()[0];
  const apart = (a, b) => Math.abs(box(a).bottom - box(b).bottom) > box(start).height / 2;
  const aside = (index) => Math.abs(box(index).left - box(start).left);

  let first = start;
  while (items[first] && !apart(first, start)) first += step;
  if (!items[first]) return start;
  let best = first;
  for (let index = first; items[index] && !apart(index, first); index += step) {
    if (aside(index) < aside(best)) best = index;
  }
  return best;
}
