// Play: guess the covered text against the model, and then let it compress some.

import { h } from "/views/dom.js";
import { inert } from "/views/labels.js";
import { button, fill, panel, segments } from "../controls.js";
import { guarded } from "../notice.js";
import { whenChanged } from "../pacing.js";
import { call, command, loading, modelName } from "../recipe.js";
import { choose, chosen, lab } from "../state.js";
import { bets } from "./bets.js";
import { letters } from "./letters.js";
import { squeeze } from "./squeeze.js";

const GAMES = { token: "Bet on tokens", char: "Guess letters" };

export const play = {
  name: "Play",
  lead:
    "You and the model read a passage that it never learned, and guess what is covered. The " +
    "score is in bits, and fewer is better. Good guessing and good compression are one skill.",
  needsModel: true,
  mount,
};

const unit = () => (chosen("by") === "char" ? "char" : "token");

function mount(root) {
  const kind = segments("Game", GAMES, (by) => choose({ by }));
  const [passage, moves, score] = [h("p.prose", { dir: "auto" }), h("div"), h("div")];
  const compression = squeeze();
  root.append(
    h(
      "div.panels.lopsided",
      panel(
        "What comes next?",
        [h("div.covered", passage), moves],
        kind.element,
        button("New game", () => deal()),
      ),
      panel("Score", score),
      compression.element,
    ),
  );

  async function deal(signal) {
    try {
      const table = await lab.ask("deal", { model: lab.model, by: unit() }, signal);
      show(table, table.shown.length, unit() === "token" ? bets : letters);
    } catch (error) {
      signal?.throwIfAborted();
      fill(passage);
      fill(score);
      fill(moves, h("p.waiting", error.message));
    }
  }

  /** `lead` is how much of the text was uncovered from the start. */
  function show(table, lead, game) {
    const move = guarded(async (details) => {
      show(await lab.ask("move", { game: table.game, ...details }), lead, game);
    });
    const [given, played] = [table.shown.slice(0, lead), table.shown.slice(lead)].map(inert);
    const cover = table.question && h("span.cover", { "aria-label": "covered" }, "?");
    fill(passage, given, h("b", played), cover);
    const drawn = game(table, move);
    fill(moves, table.question ? drawn.moves : h("p.waiting", `${drawn.verdict} Try a new game.`));
    fill(score, drawn.score);
  }

  const dealOnce = whenChanged(deal);

  async function draw(signal) {
    kind.set(unit());
    await dealOnce([lab.model, unit(), lab.status.text.version], signal);
    await compression.draw(signal);
  }

  const recipe = () => ({
    commands: [
      command("guess", [modelName()], { by: unit() }),
      command("compress", ["FILE"], { model: modelName() }),
    ],
    python: [loading(), call("model.game", [], { by: unit() }), call("model.compress", ["FILE"])],
  });

  return { draw, hear: compression.hear, recipe };
}
