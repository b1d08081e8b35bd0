// A text compressed by the model, beside the ordinary compressors.

import { h } from "/views/dom.js";
import { count } from "/views/labels.js";
import { button, fill, ladder, panel, wide } from "../controls.js";
import { jobButtons, progressBar } from "../jobs.js";
import { whenChanged } from "../pacing.js";
import { isGoing, lab } from "../state.js";

export function squeeze() {
  const box = h("textarea", { "aria-label": "Text to compress", dir: "auto", rows: 8 });
  box.placeholder = "Paste a text to compress.";
  const start = button("Compress", () => lab.ask("squeeze", { model: lab.model, text: box.value }));
  const [steering, progress, sizes] = [jobButtons("compression"), progressBar(), h("div")];
  const tools = h("div.tools", start, steering.element, progress.element);
  const element = wide(panel("Compress", h("div.panels", h("div", box, tools), sizes)));
  let offered = "";

  const offer = whenChanged(async (signal) => {
    if (box.value !== offered) return; // the user's own stays
    box.value = await lab.ask("passage", { model: lab.model }, signal).catch(() => "");
    signal.throwIfAborted();
    offered = box.value;
  });

  function hear() {
    const job = lab.status.jobs.compression;
    steering.update();
    [start.hidden, progress.element.hidden] = [isGoing(job), !isGoing(job)];
    progress.set(job?.progress ?? 0);
    const idle = "The better the model guesses each token, the fewer bits it takes to write down.";
    const waiting = h("p.waiting", isGoing(job) ? `It is ${job.stage}…` : idle);
    fill(sizes, job?.result ? compared(job) : waiting);
  }

  return { element, hear, draw: (signal) => offer(lab.model, signal) };
}

function compared({ model, result }) {
  const { original_bytes: original, bits_per_byte: bits, model_bytes: weights } = result;
  const own = { name: model, bytes: Math.round((bits * original) / 8), marked: true };
  const all = [own, ...result.rivals, { name: "as it is", bytes: original }];
  all.sort((a, b) => a.bytes - b.bytes);
  const rung = ({ name, bytes, marked }) => ({
    name,
    marked,
    share: bytes / all.at(-1).bytes,
    figure: `${count(bytes)} bytes`,
  });
  const pays = result.break_even_bytes;
  return [
    ladder(all.map(rung)),
    h(
      "p.note",
      `That is ${bits.toFixed(2)} bits a byte, unpacked again and checked. It leaves out the `,
      `model's own ${count(weights)} bytes`,
      pays ? `, which would pay for themselves after ${count(pays)} bytes of such text.` : ".",
    ),
  ];
}
