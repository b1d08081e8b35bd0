// The command and the Python that do what the screen shows.

import { h } from "/views/dom.js";
import { inert } from "/views/labels.js";
import { UNTRAINED, lab } from "./state.js";

/** One word for a POSIX shell, whatever it holds. */
export function quoted(value) {
  const word = `${value}`;
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

const given = (options) => Object.entries(options).filter(([, value]) => value != null);

/** command("trace", [model, text], {snapshot: 3}). A list repeats its flag. */
export function command(name, words, flags = {}) {
  const spelled = given(flags).flatMap(([flag, values]) =>
    [values].flat().map((value) => `--${flag.replaceAll("_", "-")} ${quoted(value)}`),
  );
  const listed = words.filter((word) => word != null);
  const parts = listed.some((word) => word.startsWith("-"))
    ? [...spelled, "--", ...listed.map(quoted)] // or a sentence would be taken for a flag
    : [...listed.map(quoted), ...spelled];
  return ["tokenglass", name, ...parts].join(" ");
}

/** call("model.trace", [text], {only: "q"}). Our strings, numbers and lists are Python's too. */
export function call(name, values, keywords = {}) {
  const named = given(keywords).map(([keyword, value]) => `${keyword}=${JSON.stringify(value)}`);
  const listed = values.filter((value) => value != null).map((value) => JSON.stringify(value));
  return `${name}(${[...listed, ...named].join(", ")})`;
}

/** The untrained model is in no folder, so a run that is yet to be made stands in for it. */
export const modelName = () => (lab.model === UNTRAINED ? "RUN" : lab.model);

export const loading = (snapshot) => `model = ${call("tg.load", [modelName()], { snapshot })}`;

/** The lab's text, for Python. */
export const corpus = () => (lab.status.text.folder ? 'open("FILE").read()' : "tg.stories()");

export function recipeCard({ commands, python }) {
  const side = (title, lines) =>
    h("div", h("h3", title), h("pre", { tabindex: 0 }, inert(lines.filter(Boolean).join("\n"))));
  return h(
    "div.recipe",
    side("The same in a terminal", commands),
    side("The same in Python", ["import tokenglass as tg", ...python]),
  );
}
