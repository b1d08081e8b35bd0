// Real numbers as colour on a canvas.

import { DIVERGING, SEQUENTIAL, pixels } from "/views/colour.js";
import { clamp, h } from "/views/dom.js";

const [MOST_ROWS, MOST_COLUMNS] = [192, 384]; // more than these would be finer than the screen
const [palettes, dark] = [new Map(), matchMedia("(prefers-color-scheme: dark)")];

function palette(scale) {
  const key = `${scale} ${dark.matches}`;
  if (!palettes.has(key)) palettes.set(key, pixels(scale));
  return palettes.get(key);
}

/** `values` with another shape: a row of a matrix, say. */
export const shaped = (values, ...shape) => Object.assign(values.subarray(0), { shape });

export const rowOf = (values, row) => {
  const size = values.length / values.shape[0];
  return shaped(values.subarray(row * size, (row + 1) * size), ...values.shape.slice(1));
};

export const columnOf = (values, column) =>
  Float32Array.from({ length: values.shape[0] }, (_, i) => values[i * values.shape[1] + column]);

/** The size at which colour is full. A few huge values would otherwise wash out all the rest. */
export function reachOf(values) {
  const stride = Math.floor(values.length / 1000) | 1;
  const sizes = [];
  for (let i = 0; i < values.length; i += stride) {
    if (values[i] && Number.isFinite(values[i])) sizes.push(Math.abs(values[i]));
  }
  const sorted = Float32Array.from(sizes).sort();
  return sorted[Math.floor(0.985 * sorted.length)] ?? 1;
}

/** Where a value lies on its scale. Thin attention shows better by its square root. */
export const placeOf = (value, reach) =>
  clamp(reach ? 0.5 + value / reach / 2 : Math.sqrt(value), 0, 1);

/** Signed values, each to its own scale. -Infinity stays clear. */
export const signedPicture = (values, reach = reachOf(values)) => picture(values, reach, false);

/** Shares of attention. What the mask hides stays clear. */
export const sharesPicture = (values, isCausal = true) => picture(values, null, isCausal);

function picture(values, reach, isCausal) {
  const [rows, columns] = values.shape?.length === 2 ? values.shape : [1, values.length];
  const height = Math.min(rows, MOST_ROWS);
  const width = isCausal ? height : Math.min(columns, MOST_COLUMNS);
  const colours = palette(reach ? DIVERGING : SEQUENTIAL);
  const image = new ImageData(width, height);
  const dots = new Uint32Array(image.data.buffer);
  const span = (at, size, total) => [at, at + 1].map((edge) => Math.floor((edge * total) / size));

  for (let y = 0; y < height; y++) {
    const [top, bottom] = span(y, height, rows);
    for (let x = 0; x < (isCausal ? y + 1 : width); x++) {
      let value = values[top * columns + Math.floor((x * columns) / width)];
      if (!reach && columns > width) {
        // The greatest share in the patch, or a thin stripe would be lost.
        const [left, right] = span(x, width, columns);
        for (let row = top; row < bottom; row++) {
          for (let i = left; i < right; i++) value = Math.max(value, values[row * columns + i]);
        }
      }
      if (value > -Infinity) dots[y * width + x] = colours[Math.round(255 * placeOf(value, reach))];
    }
  }
  const canvas = h("canvas.values", { width, height });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0); // off the GPU
  return canvas;
}
