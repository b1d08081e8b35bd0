// The parts that screens are built from. Those with a `set` stay on the page and are kept current,
// so that a redraw never takes a slider or a caret from under the user.

import { h, present } from "/views/dom.js";
import { inert } from "/views/labels.js";
import { download } from "./download.js";
import { guarded } from "./notice.js";
import { lab } from "./state.js";

export const button = (text, action, kind = "") =>
  h(`button${kind}`, { onclick: guarded(action) }, text);

export const field = (name, ...controls) => h("label.field", h("span", name), controls);

/** Replaces the children. If the one in focus has a `data-key`, its successor gets the focus. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...present(children));
  if (key) element.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}

/** `set(value, options)` takes a [value, text] pair for each option. */
export function menu(onChoose) {
  const element = h("select", { onchange: () => onChoose(element.value) });
  let listed;
  function set(value, options) {
    if (listed !== (listed = JSON.stringify(options))) {
      fill(
        element,
        options.map(([value, text]) => h("option", { value }, inert(text))),
      );
    }
    element.value = value ?? "";
  }
  return { element, set };
}

/** Buttons of which one is pressed. `options` maps each value to its text. */
export function segments(name, options, onChoose) {
  const values = Object.keys(options);
  const buttons = values.map((value) => button(options[value], () => onChoose(value)));
  const set = (value) => buttons.forEach((one, i) => (one.ariaPressed = values[i] === value));
  return { element: h("div.segments", { role: "group", "aria-label": name }, buttons), set };
}

export function slider(name, { spell = String, ...limits }, onSlide) {
  const input = h("input", { type: "range", ...limits });
  const readout = h("output");
  const show = () => (readout.textContent = input.ariaValueText = spell(input.valueAsNumber));
  input.oninput = () => {
    show();
    onSlide(input.valueAsNumber);
  };
  function set(value, max = input.max) {
    Object.assign(input, { max, value });
    show();
  }
  return { element: h("label.field.slider", h("span", name), input, readout), set };
}

/** A box to type a sentence in; in a handout, a menu of those that it holds. */
export function sentenceBox(onChange) {
  if (lab.isHandout) {
    const { element, set } = menu(onChange);
    element.className = "sentence-box";
    return {
      element,
      set: (text) =>
        set(
          text,
          lab.sentences.map((one) => [one, one]),
        ),
    };
  }
  const options = { type: "text", dir: "auto", spellcheck: false, autocapitalize: "off" };
  const element = h("input.sentence-box", { ...options, oninput: () => onChange(element.value) });
  return { element, set: (text) => element.value === text || (element.value = text) };
}

/** A few headline numbers, each by its caption. */
export const figures = (values) =>
  h(
    "dl.figures",
    Object.entries(values).map(([caption, value]) => h("div", h("dt", caption), h("dd", value))),
  );

/** A titled picture, with a button that downloads it. `tools` sit beside the title. */
export function panel(title, content, ...tools) {
  const heading = h("h2", title);
  const save = button("↓ PNG", () => download(element, heading.textContent), ".download");
  save.ariaLabel = "Download this picture";
  const element = h("section.panel", h("header", heading, tools, save), content);
  return element;
}

/** `panel`, across every column. */
export function wide(panel) {
  panel.classList.add("wide");
  return panel;
}

/** A row for each entry {name, share, figure, marked}, with a bar as long as its share. */
export const ladder = (entries) =>
  h(
    "ol.ladder",
    entries.map(({ name, share, figure, marked }) =>
      h(
        marked ? "li.marked" : "li",
        h("span", name),
        h("span.track", h("i", { style: { width: `${100 * share}%` } })),
        h("span.number", figure),
      ),
    ),
  );
