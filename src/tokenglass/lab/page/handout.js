// Starts a handout: the same screens, with answers that lab/handout.py stored beforehand.

import { unpack } from "/views/arrays.js";
import { frame } from "./frame.js";
import { inside } from "./inside/inside.js";
import { surprise } from "./screens/surprise.js";
import { tokens } from "./screens/tokens.js";
import { train } from "./screens/train.js";
import { lab } from "./state.js";

const TELLING = ["text", "second", "position", "stage", "block", "head"];

/** With a part switched off, only the guesses are stored. */
function keyOf(question, details) {
  const off = question === "guesses" ? (details.off ?? []) : [];
  return JSON.stringify([question, off, ...TELLING.map((name) => details[name] ?? null)]);
}

export async function render(element, { model, sentences, answers, arrays }) {
  const stored = new Map(answers.map((one) => [keyOf(one.question, one.details), one.answer]));

  async function revived(value) {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return Promise.all(value.map(revived));
    const packed = arrays[value.stored];
    if (packed) return Object.assign(await unpack(packed), { shape: packed.shape });
    const entries = Object.entries(value).map(async ([name, item]) => [name, await revived(item)]);
    return Object.fromEntries(await Promise.all(entries));
  }

  async function ask(question, details = {}) {
    if (question === "models") return { [model]: [] };
    if (question === "look") return look(details);
    const key = keyOf(question, details);
    if (stored.has(key)) return revived(stored.get(key));
    if (question === "weights") return null; // a large model's are left out
    if (question === "drift") throw new Error("These two share no word: choose another sentence.");
    throw new Error("This handout does not hold that: choose one of its sentences above.");
  }

  /** As the server's `look`, which is stored in its parts, since they combine in so many ways. */
  async function look({ text, stage, off, ...wanted }) {
    const tour = await ask("tour", { text });
    const [block, head] = ["block", "head"].map((name) => wanted[name] ?? tour.liveliest[name]);
    const position = wanted.position ?? tour.tokens.length - 1;
    const followed = await ask("follow", { text, position });
    const guesses = await ask("guesses", { text, position, off });
    const activations = await ask("activations", { text, stage, block, head });
    return { tour, block, head, position, followed, guesses, activations };
  }

  const status = { model, text: {}, jobs: {} };
  Object.assign(lab, { ask, status, sentences, sentence: sentences[0], isHandout: true });
  frame(element, [tokens, train, surprise, inside], inside).hear();
}
