// Training played again: a slider through the frames that were kept.

import { h } from "./dom.js";

const PACE = 200; // milliseconds a frame

/** `onFrame(points, variance)` hears of each frame to show. */
export function replay(onFrame) {
  let frames, timer;
  const button = h("button", { onclick: () => (timer ? stop() : play()) });
  const slider = h("input", { type: "range", min: 0, "aria-label": "Frame of training" });
  const readout = h("span.number");
  const element = h("div.cloud-replay", button, slider, readout);

  function describe() {
    const [epochs, loss] = [frames.epochs[slider.value], frames.losses[slider.value]];
    readout.textContent = `epoch ${epochs.toFixed(2)}, loss ${loss.toFixed(2)}`;
    slider.ariaValueText = readout.textContent;
  }

  function go(frame) {
    slider.value = frame;
    describe();
    const size = frames.points.length / frames.losses.length;
    onFrame(frames.points.subarray(frame * size, (frame + 1) * size), frames.variance[frame]);
    if (slider.value === slider.max) stop();
  }

  function play() {
    button.textContent = "Pause";
    timer = setInterval(() => go(+slider.value + 1), PACE);
    if (slider.value === slider.max) go(0);
  }

  function stop() {
    timer = clearInterval(timer);
    button.textContent = "Replay";
  }

  function load(next) {
    stop();
    frames = next;
    element.hidden = !frames;
    if (!frames) return;
    slider.max = frames.losses.length - 1;
    slider.value = slider.max;
    describe();
  }

  slider.oninput = () => {
    stop();
    go(+slider.value);
  };
  return { element, load };
}
