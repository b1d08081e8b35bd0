// Any part of the page as a PNG. The browser lays a copy of it out inside an SVG, and paints that.

import { h } from "/views/dom.js";

const MARGIN = 8;
const MOST_PIXELS = 16_000; // along a side of a canvas

export async function download(element, title) {
  // What scrolls is unrolled for the picture, and put back before the browser next paints.
  const scrolled = [...element.querySelectorAll("*")].filter((one) => one.scrollTop);
  const places = scrolled.map((one) => one.scrollTop);
  element.classList.add("unrolled");
  const { width, height } = element.getBoundingClientRect();
  const size = [width, height].map((side) => Math.ceil(side) + 2 * MARGIN);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(asSvg(element, width, size[1]))}`;
  element.classList.remove("unrolled");
  scrolled.forEach((one, i) => (one.scrollTop = places[i]));
  await image.decode();

  const scale = Math.min(2, MOST_PIXELS / Math.max(...size));
  const canvas = h("canvas", { width: scale * size[0], height: scale * size[1] });
  const pen = canvas.getContext("2d");
  pen.fillStyle = getComputedStyle(document.body).backgroundColor;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.scale(scale, scale);
  pen.drawImage(image, 0, 0);
  const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  h("a", { href: canvas.toDataURL(), download: `tokenglass-${name}.png` }).click();
}

/** As wide as the window, so that the style sheets make the same choices in it. */
function asSvg(element, width, height) {
  let copy = element.cloneNode(true);
  const twins = copy.querySelectorAll("canvas");
  element.querySelectorAll("canvas").forEach((canvas, i) => {
    twins[i].style.background = `url(${canvas.toDataURL()}) 0 0 / 100% 100%`;
    // With scripts off, as in any image, a canvas is drawn as a mere span.
    twins[i].style.width = `${canvas.offsetWidth}px`;
    twins[i].style.height = `${canvas.offsetHeight}px`;
    twins[i].style.display = "block";
  });
  copy.querySelectorAll("input").forEach((input) => input.setAttribute("value", input.value));
  copy.querySelectorAll(".download").forEach((one) => (one.style.visibility = "hidden"));
  Object.assign(copy.style, { position: "static", width: `${width}px`, margin: `${MARGIN}px` });

  // Empty shells of its ancestors, for the rules that name them.
  for (let up = element.parentElement; up !== document.body; up = up.parentElement) {
    copy = h("div", { class: up.className, style: { display: "contents" } }, copy);
  }
  const { font, color } = getComputedStyle(document.body);
  const colorScheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  const page = h("div", { style: { font, color, colorScheme } }, copy);
  const box = { width: innerWidth, height };
  const svg = h("svg:svg", box, h("svg:foreignObject", box, page));
  svg.append(h("svg:style", rules.map((rule) => rule.cssText).join("\n")));
  return new XMLSerializer().serializeToString(svg);
}
