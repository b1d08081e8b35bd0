// Building elements. Strings only ever become text nodes, so no token can turn into markup.

/** h("td.number", {title, style: {color}, onclick}, ...children); the options are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const options = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(options)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const child of rest.flat()) if (child != null) element.append(child);
  return element;
}

export const range = (length) => Array.from({ length }, (_, i) => i);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
