// Building elements. Strings only ever become text nodes, so no token can turn into markup.

/** h("td.number", {title, style: {color}, onclick}, ...children), or h("svg:path", {d}). */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const options = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(options)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(rest));
  return element;
}

/** Children, less those that a failed condition has left as null, undefined or false. */
export const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false);

export const range = (length) => Array.from({ length }, (_, i) => i);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
