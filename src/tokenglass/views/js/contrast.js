// Two sentences side by side, each with the model's guesses at what follows it.

import { bars } from "./bars.js";
import { h } from "./dom.js";
import { inert } from "./labels.js";

/** Each sentence is {tokens, compared, next}; `compared` holds the positions to underline. */
export function render(element, { sentences }) {
  const side = ({ tokens, compared, next }) => {
    const words = tokens.map((text, i) => h(compared.includes(i) ? "u" : "span", inert(text)));
    return h("div", h("p.prose", { dir: "auto" }, words.slice(1)), bars(next)); // less the start
  };
  element.append(h("div.strip.contrast", sentences.map(side)));
}
