// What all screens share. The user's choices live in the address, so reload and Back work.

export const UNTRAINED = "(untrained)";

const listeners = [];
let choices = new URLSearchParams(location.hash.slice(1));
let writing;

/** lab.js or handout.js adds `ask`, `stream`, `status` and the first `sentence`. */
export const lab = {
  models: {}, // each name, with the steps of its snapshots
  get model() {
    return chosen("model") ?? this.status.model;
  },
  get text() {
    return chosen("text") ?? this.sentence;
  },
  /** The job that is training the current model, or that last did. */
  get training() {
    const job = this.status.jobs.training;
    return job?.run === this.model ? job : null;
  },
  /** Changes whenever the current model has weights that are worth drawing anew. */
  get edition() {
    const job = this.training;
    const text = this.model === UNTRAINED && this.status.text.version;
    return [this.model, text, job?.readings, job?.state].join();
  },
};

export const chosen = (name) => choices.get(name);

export function chosenNumber(name, fallback) {
  const number = Number.parseFloat(chosen(name));
  return Number.isFinite(number) ? number : fallback;
}

/** A null forgets a choice. `remember` makes it a step that Back can undo. */
export function choose(changes, { remember = false, quietly = false } = {}) {
  clearTimeout(writing);
  if (remember) writeAddress("replaceState");
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) choices.delete(name);
    else choices.set(name, value);
  }
  if (remember) writeAddress("pushState");
  else writing = setTimeout(writeAddress, 300, "replaceState"); // browsers ration these
  if (!quietly) listeners.forEach((listener) => listener());
}

/** The choices that mean nothing to another model go with the old one. */
export function chooseModel(model, changes = {}) {
  const stale = { step: null, block: null, head: null, off: null, at: null, versus: null };
  choose({ model, ...stale, merge: null, ...changes }, { remember: true });
}

export const onChoice = (listener) => listeners.push(listener);

export const isGoing = (job) => ["running", "paused", "stopping"].includes(job?.state);

/** The sentence, which these screens cannot do without. */
export function requireText() {
  if (!lab.text) throw new Error("The sentence is empty: type a few words in the bar above.");
  return lab.text;
}

function writeAddress(how) {
  history[how](null, "", `#${choices}`);
}

addEventListener("popstate", () => {
  clearTimeout(writing);
  choices = new URLSearchParams(location.hash.slice(1));
  listeners.forEach((listener) => listener());
});
