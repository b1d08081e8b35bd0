// The game by letters, as Shannon played it: guess until right, and count the guesses.

import { h } from "/views/dom.js";
import { label } from "/views/labels.js";
import { field, figures } from "../controls.js";
import { rounds } from "./bets.js";

const FEWEST = 5; // letters, before the bounds say anything
const MOST_KEYS = 60; // a larger alphabet is typed

/** Gives the `moves` to choose from, the `score`, and a `verdict` for the end. */
export function letters({ question, score, outcome }, move) {
  const range = ({ lower, upper }) =>
    score.rounds < FEWEST ? "–" : `${lower.toFixed(1)}–${upper.toFixed(1)}`;
  const totals = figures({
    "your bits a letter": range(score.player),
    "the model's": range(score.model),
  });
  const played = score.letters.map((letter) => [
    label(letter.symbol),
    ...[letter.player_guesses, letter.model_guesses].map((tries) => [tries, `${tries}`]),
  ]);
  const tries = (side) => played.reduce((sum, row) => sum + row[side][0], 0);
  const help = "The number of guesses that each letter takes puts bounds on its bits.";
  return {
    moves: question && keyboard(question, outcome === null, move),
    score: [totals, played.length ? rounds("guesses for", played) : h("p.waiting", help)],
    verdict: `You took ${tries(1)} guesses, and the model ${tries(2)}.`,
  };
}

function keyboard({ options, round, rounds }, hasMissed, move) {
  const box = h("input", { type: "text", size: 3, "data-key": "letter", autocapitalize: "off" });
  const send = () => {
    const [letter] = box.value;
    box.value = "";
    if (letter) move({ letter });
  };
  box.oninput = (event) => event.isComposing || send();
  box.addEventListener("compositionend", send);
  const key = (letter) => h("button.token", { onclick: () => move({ letter }) }, label(letter));
  return [
    h(
      "div.tools",
      field("Type a guess", box),
      h("button", { onclick: () => move({}), "data-key": "give-up" }, "Give up"),
      h("p.note", { role: "status" }, hasMissed && "No. ", `Letter ${round} of ${rounds}.`),
    ),
    options.length <= MOST_KEYS && h("div.keyboard", options.map(key)),
  ];
}
