// Starts the live page.

import { frame } from "./frame.js";
import { inside } from "./inside/inside.js";
import { complain, withdraw } from "./notice.js";
import { experiments } from "./screens/experiments.js";
import { play } from "./screens/play.js";
import { surprise } from "./screens/surprise.js";
import { text } from "./screens/text.js";
import { tokens } from "./screens/tokens.js";
import { train } from "./screens/train.js";
import { vectors } from "./screens/vectors.js";
import { write } from "./screens/write.js";
import { UNTRAINED, lab } from "./state.js";
import { ask, stream, watchStatus } from "./wire.js";

Object.assign(lab, { ask, stream });
let page;

async function onStatus(status, isFresh) {
  lab.status = status;
  if (!page) {
    Object.assign(lab, await ask("welcome"));
    const screens = [text, tokens, vectors, train, write, surprise, inside, play, experiments];
    page = frame(document.querySelector("main"), screens, lab.model === UNTRAINED ? text : inside);
  } else if (isFresh && withdraw("connection")) {
    page.redraw();
  }
  page.hear();
}

watchStatus(onStatus, (error) => complain(error.message, "connection"));
