// Doing no more work than the newest wish needs.

const PATIENCE = 150; // milliseconds

/**
 * Gives a function that asks for `work(signal)` to be run. Wishes never queue: while one runs,
 * all later ones become one. Quick work may finish, so that dragging a slider shows frames, and
 * slow work is aborted, which also stops it on the server.
 */
export function newest(work) {
  let running, isWanted;

  async function run() {
    running = { controller: new AbortController(), began: performance.now() };
    isWanted = false;
    try {
      await work(running.controller.signal);
    } finally {
      running = null;
      if (isWanted) run();
    }
  }

  return () => {
    if (!running) return run();
    const { controller, began } = running;
    setTimeout(() => controller.abort(), began + PATIENCE - performance.now());
    isWanted = true;
  };
}

/** Gives `(key, ...rest) => work(...rest)`, which keeps its result while the key stays the same. */
export function whenChanged(work) {
  let done, result;
  return async (key, ...rest) => {
    if (JSON.stringify(key) === done) return result;
    done = undefined; // work that fails or is aborted must be done again
    result = await work(...rest);
    done = JSON.stringify(key);
    return result;
  };
}

export const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

export const mayAnimate = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
