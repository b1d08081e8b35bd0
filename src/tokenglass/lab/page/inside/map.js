// The whole model at a glance. The stream is the spine, and each block is a loop that leaves it
// and returns. The spine's stripes are the followed token's own vector at each depth.

import { DIVERGING, colour } from "/views/colour.js";
import { clamp, h, range } from "/views/dom.js";
import { label, percent } from "/views/labels.js";
import { rowOf, sharesPicture, signedPicture } from "./paint.js";
import { plain, shapeOf, signed } from "./spelling.js";

const MARGIN = 130; // pixels kept in view around the open stage
const GUESS = "What the model would predict if it ended at this depth";

/** `open(changes)` opens a stage, a block or a head, and `toggle(part)` switches a part. */
export function map({ tour, followed, stage, block, head, off }, { open, toggle }) {
  const { config, blocks, tokens } = tour;
  const { attribution, lens, stream, sizes } = followed;
  const isBefore = config.norm_place === "before";
  const added = [attribution.embedding, ...attribution.heads.flat(), ...attribution.mlps];
  const largest = Math.max(...added.map(Math.abs));
  const isOff = (part) => off.includes(part) || off.includes(part.split(".")[0]);
  const shape = (...more) => h("small", shapeOf(tokens.length, ...more));

  const opener = (key, name, changes, ...children) => {
    const options = { "data-key": key, "aria-label": name, onclick: () => open(changes) };
    return h("button.opener", options, children);
  };
  const title = (number, text, changes) =>
    opener(`title-${number}`, null, changes, h("i", `${number}`), h("b", text));
  const card = (name, ...children) => {
    const onclick = ({ target }) => target.closest("button") || open({ stage: name });
    return h(name === stage ? "div.card.open" : "div.card", { onclick }, children);
  };
  const power = (part, name) => {
    const options = { role: "switch", "aria-checked": !isOff(part), "data-key": `off-${part}` };
    const words = { "aria-label": name, title: `Switch ${name} ${isOff(part) ? "on" : "off"}` };
    return h("button.power", { ...options, ...words, onclick: () => toggle(part) });
  };
  const adds = (value) => {
    const background = colour(DIVERGING, 0.5 + (0.27 * value) / (largest || 1));
    return h("span.adds", { style: { background }, title: signed(value, 4) }, signed(value));
  };

  function thumbnail(layer, index) {
    const part = `${layer}.${index}`;
    const changes = { stage: stage === "qkv" ? stage : "attention", block: layer, head: index };
    const picture = sharesPicture(rowOf(blocks[layer].heads, index));
    const button = opener(`head-${part}`, `Head ${part}`, changes, picture);
    button.ariaPressed = layer === block && index === head;
    button.title = `Head ${part} adds ${signed(attribution.heads[layer][index])}`;
    const tools = [adds(attribution.heads[layer][index])];
    if (layer === block) tools.push(power(part, `head ${part}`));
    return h(isOff(part) ? "div.unit.off" : "div.unit", button, h("div", tools));
  }

  function units(across, children, isOpen) {
    const style = { gridTemplateColumns: `repeat(${across}, minmax(0, 1fr))` };
    return h(across > (isOpen ? 6 : 5) ? "div.units.crowded" : "div.units", { style }, children);
  }

  function guess(depth) {
    const { text, probability } = lens[depth];
    const hint = `${label(text)}, ${percent(probability)}. Stream size: ${plain(sizes[depth])}`;
    return h(
      text === lens.at(-1).text ? "div.guess.final" : "div.guess",
      { title: hint },
      h("span.token", label(text)),
      h("small", percent(probability)),
    );
  }

  /** A loop that reads the stream at depth `from`, and has added to it by depth `to`. */
  function loop(from, to, isSilent, ...cards) {
    const depths = range(to - from).map((n) => signedPicture(rowOf(stream, from + n)));
    const norm = h("span.norm", "norm");
    return h(
      isSilent ? "div.loop.off" : "div.loop",
      guess(to),
      h("div.spine", depths, h("span.plus", "+"), !isBefore && norm),
      h("div.cards", h("span.reads", isBefore && norm), cards, h("span.writes")),
    );
  }

  const blockSwitch = (layer) => power(`${layer}`, `block ${layer}`);
  const heads = (layer) => range(config.heads).map((index) => thumbnail(layer, index));

  function closed(layer) {
    const name = opener(`block-${layer}`, null, { block: layer }, h("b", `Block ${layer}`));
    const changes = { stage: "mlp", block: layer };
    const tile = opener(`mlp-${layer}`, `MLP ${layer}`, changes, signedPicture(blocks[layer].mlp));
    tile.title = `MLP ${layer} adds ${signed(attribution.mlps[layer])}`;
    const kind = isOff(`${layer}.mlp`) ? "div.unit.off" : "div.unit";
    const mlp = h(kind, tile, h("div", adds(attribution.mlps[layer])));
    const top = h("header", name, blockSwitch(layer));
    const all = units(Math.max(config.heads + 1, 5), [heads(layer), mlp]);
    return loop(2 * layer, 2 * layer + 2, isOff(`${layer}`), h("div.card.closed", top, all));
  }

  function opened(layer) {
    const { q, k, v, mlp } = blocks[layer];
    const tile = (hue, values, count) =>
      h(`div.${hue}`, signedPicture(values), shape(count * config.head_width));
    const tiles = [tile("query", q, config.heads), tile("key", k, config.kv_heads)];
    const across = config.heads <= 4 ? 4 : Math.ceil(config.heads / Math.ceil(config.heads / 6));
    const part = `${layer}.mlp`;
    const attending = loop(
      2 * layer,
      2 * layer + 1,
      isOff(`${layer}`),
      card(
        "qkv",
        h("header", title(2, "Query, key, value", { stage: "qkv" })),
        h("div.tiles", tiles, tile("value", v, config.kv_heads)),
      ),
      card(
        "attention",
        h("header", title(3, "Attention", { stage: "attention" }), shape(tokens.length)),
        units(across, heads(layer), true),
      ),
    );
    const top = [title(4, "MLP", { stage: "mlp" }), shape(config.mlp_width)];
    const tools = [adds(attribution.mlps[layer]), power(part, `MLP ${layer}`)];
    const thinking = card("mlp", h("header", top, tools), h("div.tiles", signedPicture(mlp)));
    return h(
      "div.block-open",
      h("header", h("b", `Block ${layer}`), blockSwitch(layer)),
      attending,
      loop(2 * layer + 1, 2 * layer + 2, isOff(part), thinking),
    );
  }

  const embedding = card(
    "embed",
    h(
      "header",
      title(1, "Embed", { stage: "embed" }),
      shape(config.width),
      adds(attribution.embedding),
    ),
    h("div.tiles", signedPicture(tour.embedded)),
  );
  const ending = card(
    "logits",
    h("header", title(5, "Logits", { stage: "logits" }), h("small", shapeOf(1, config.vocab_size))),
    h("div.tiles", signedPicture(followed.tile)),
  );
  const target = h("b.token", label(attribution.target));
  return [
    h(
      "div.map-key",
      h("span", { title: GUESS }, "guess"),
      h("span", "stream"),
      h("span", "± to the logit of ", target),
    ),
    h("div.end", guess(0), embedding),
    range(config.layers).map((layer) => (layer === block ? opened(layer) : closed(layer))),
    h("div.end.last", h("div.spine", signedPicture(rowOf(stream, 2 * config.layers))), ending),
  ];
}

/** In a deep model's map, scrolls to the open stage without moving the page. */
export function reveal(element) {
  const box = element.getBoundingClientRect();
  const open = element.querySelector(".card.open") ?? element.querySelector(".block-open");
  const { top, bottom } = open.getBoundingClientRect();
  const foot = box.top + element.clientHeight - clamp(box.bottom - innerHeight, 0, MARGIN);
  element.scrollTop += clamp(0, bottom + MARGIN - foot, top - MARGIN - box.top);
}
