// Where the cloud is seen from, and how the pointer and the keys change that.

import { clamp } from "./dom.js";

const START = { yaw: 0.35, pitch: 0.2, zoom: 1, x: 0, y: 0 };
const MARGIN = 18; // pixels around the cloud
const SLACK = 4; // pixels that a click may slip, before it is a drag
const STEP = 24; // pixels of drag that an arrow key stands for

export class Camera {
  flat = false;

  constructor() {
    this.reset();
  }

  reset() {
    Object.assign(this, START);
  }

  /** Each point as {x, y} in pixels, and its depth from -1 (far) to 1 (near). */
  project(points, width, height) {
    const [yaw, pitch] = this.flat ? [0, 0] : [this.yaw, this.pitch];
    const reach = (of) => points.reduce((most, point) => Math.max(most, of(point)), 1e-9);
    // In 3-D it is the enclosing ball that fits, so that the size holds still during a spin.
    const ball = reach((point) => Math.hypot(...point));
    const [across, up] = [0, 1].map((i) => (this.flat ? reach((p) => Math.abs(p[i])) : ball));
    const scale = this.zoom * Math.min((width / 2 - MARGIN) / across, (height / 2 - MARGIN) / up);
    return points.map(([x, y, z]) => {
      [x, z] = turn(x, z, -yaw);
      [y, z] = turn(y, z, pitch);
      const depth = this.flat ? 0.4 : z / ball;
      return { x: width / 2 + this.x + scale * x, y: height / 2 + this.y - scale * y, depth };
    });
  }

  drag(right, down, slide) {
    if (slide || this.flat) return this.slide(right, down);
    this.yaw += right / 160;
    this.pitch = clamp(this.pitch + down / 160, -Math.PI / 2, Math.PI / 2);
  }

  slide(right, down) {
    this.x += right;
    this.y += down;
  }

  /** The place at (x, y) from the middle of the picture stays where it is. */
  magnify(steps, x, y) {
    const zoom = clamp(this.zoom * 1.4 ** steps, 1, 200);
    const growth = zoom / this.zoom - 1;
    if (zoom === 1) [this.x, this.y] = [0, 0];
    else this.slide(growth * (this.x - x), growth * (this.y - y));
    this.zoom = zoom;
  }
}

function turn(a, b, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [a * cos - b * sin, a * sin + b * cos];
}

/** Turns the events on `element` into calls: drag, zoom, point, click, reset and clear. */
export function controls(element, on) {
  let grip = null;
  const at = (event) => {
    const box = element.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };

  element.onpointerdown = (event) => {
    if (event.button || !event.isPrimary) return;
    grip = { ...at(event), dragged: false };
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    if (!event.isPrimary) return;
    if (!grip) return on.point(at(event));
    const [right, down] = [at(event).x - grip.x, at(event).y - grip.y];
    if (!grip.dragged && Math.hypot(right, down) < SLACK) return;
    grip = { ...at(event), dragged: true };
    on.drag(right, down, event.shiftKey);
  };
  element.onpointerup = (event) => {
    if (grip && !grip.dragged) on.click(at(event));
    grip = null;
  };
  element.onpointercancel = () => (grip = null);
  element.onpointerleave = () => on.point(null);

  // A plain wheel scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl.
  element.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    on.zoom(clamp(-event.deltaY / 40, -1, 1), at(event));
  };

  const keys = {
    ArrowLeft: (shift) => on.drag(-STEP, 0, shift),
    ArrowRight: (shift) => on.drag(STEP, 0, shift),
    ArrowUp: (shift) => on.drag(0, -STEP, shift),
    ArrowDown: (shift) => on.drag(0, STEP, shift),
    "+": () => on.zoom(+1),
    "=": () => on.zoom(+1),
    "-": () => on.zoom(-1),
    Home: on.reset,
    Escape: on.clear,
  };
  element.onkeydown = (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation(); // a notebook would move to another cell
    keys[event.key](event.shiftKey);
  };
}
