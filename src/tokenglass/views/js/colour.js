// The colour scales. Their stops are in page.css, so they follow the system's light or dark.

import { clamp, h } from "./dom.js";

export const SEQUENTIAL = ["zero", "more", "most"]; // probabilities, from 0 to 1
export const DIVERGING = ["least", "less", "zero", "more", "most"]; // zero at 0.5
export const COST = ["ground", "less"]; // pale enough to read through

/** A CSS colour for a place on a scale, from 0 to 1. */
export function colour(scale, place) {
  const scaled = clamp(place, 0, 1) * (scale.length - 1);
  const stop = Math.min(Math.floor(scaled), scale.length - 2);
  const share = (100 * (scaled - stop)).toFixed(1);
  return `color-mix(in srgb, var(--${scale[stop + 1]}) ${share}%, var(--${scale[stop]}))`;
}

/** The style of a cell on the sequential scale, with text that can be read on it. */
export function shaded(place) {
  const color = place > 0.66 ? "var(--ground)" : "var(--ink)";
  return { background: colour(SEQUENTIAL, place), color };
}

/** A colour of page.css as it is now, as [red, green, blue]: a canvas knows no variables. */
export function rgb(name) {
  const probe = document.body.appendChild(h("i", { style: { color: `var(--${name})` } }));
  const channels = getComputedStyle(probe).color.match(/\d+/g).slice(0, 3).map(Number);
  probe.remove();
  return channels;
}

/** 256 steps along a scale, each one the four bytes of a canvas pixel. */
export function pixels(scale) {
  const stops = scale.map(rgb);
  const bytes = new Uint8ClampedArray(256 * 4).fill(255);
  for (let step = 0; step < 256; step++) {
    const scaled = (step / 255) * (stops.length - 1);
    const stop = Math.min(Math.floor(scaled), stops.length - 2);
    const [from, to] = [stops[stop], stops[stop + 1]];
    for (const c of [0, 1, 2]) bytes[4 * step + c] = from[c] + (to[c] - from[c]) * (scaled - stop);
  }
  return new Uint32Array(bytes.buffer);
}

/** Calls `redraw` when the system goes from light to dark or back, while `element` is shown. */
export function onThemeChange(element, redraw) {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const heard = () => (element.isConnected ? redraw() : dark.removeEventListener("change", heard));
  dark.addEventListener("change", heard);
}

/** A ramp of the scale, with `ticks` evenly along it. */
export function legend(scale, title, ticks) {
  const stops = scale.map((name) => `var(--${name})`).join(", ");
  return h(
    "div.legend",
    h("span", title),
    h(
      "div",
      h("div.ramp", { style: { background: `linear-gradient(to right, ${stops})` } }),
      h("div.ticks", ticks.map((tick) => h("span", tick))),
    ),
  );
}
