// How Inside writes its tokens and numbers.

import { count, label } from "/views/labels.js";

/** The first is always the start token, whose own spelling is long and says the opposite. */
export const namesOf = (tokens) => tokens.map((text, i) => (i ? label(text) : "start"));

export const shapeOf = (...lengths) => lengths.map(count).join(" × ");

export function plain(number, decimals = 2) {
  if (number === -Infinity) return "−∞";
  return number
    .toFixed(decimals)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");
}

export const signed = (number, decimals) => plain(number, decimals).replace(/^(?!−)/, "+");

/** For a product or a difference, where a bare minus would be misread. */
export const term = (number, decimals = 3) => plain(number, decimals).replace(/^−.*/, "($&)");

/** Two or three digits, to fit in a cell. */
export const brief = (number) => plain(number, Math.abs(number) >= 9.95 ? 0 : 1);
