// How tokens and numbers are spelled. `label` agrees with results/labels.py.

const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]/gu;
const BLANKS = { " ": "␣", "\n": "↵", "\t": "⇥" };

function escaped(character) {
  const code = character.charCodeAt(0);
  if (character === "\r") return "\\r";
  return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
}

/** Text with its control codes written as escapes. */
export const inert = (text) => text.replace(UNSAFE, escaped);

/** A token with its blanks made visible. */
export const label = (text) => inert(text).replace(/[ \n\t]/g, (blank) => BLANKS[blank]);

const GROUPED = new Intl.NumberFormat("en");

export const count = (number) => GROUPED.format(number);

export const percent = (share) => `${(100 * share).toFixed(1)}%`;
