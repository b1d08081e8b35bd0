// The game by tokens: both players spread a stake over five tokens and "any other".

import { h } from "/views/dom.js";
import { label } from "/views/labels.js";
import { figures } from "../controls.js";

const EVEN = 20; // of a slider's 100

/** Gives the `moves` to choose from, the `score`, and a `verdict` for the end. */
export function bets({ question, score }, move) {
  const { player_bits: you, model_bits: model } = score;
  const totals = figures({
    "your bits": you.toFixed(1),
    "the model's": model.toFixed(1),
    "even bets": score.even_bits.toFixed(1),
  });
  const played = score.bets.map((bet) => {
    const side = (shares, bits) => [
      bits,
      `${Math.round(100 * shares[bet.winner])}% → ${bits.toFixed(2)}`,
    ];
    const other = bet.winner === bet.options.length ? " (other)" : "";
    return [
      label(bet.text) + other,
      side(bet.player_shares, bet.player_bits),
      side(bet.model_shares, bet.model_bits),
    ];
  });
  const winner = you < model ? "You win" : "The model wins";
  const help = "A bet costs −log₂ of the share that it put on the truth: 50% costs 1 bit.";
  return {
    moves: question && stakes(question, move),
    score: [totals, played.length ? rounds("it was", played) : h("p.waiting", help)],
    verdict: `${winner}, by ${Math.abs(you - model).toFixed(1)} bits.`,
  };
}

/** Each row is [truth, yours, the model's], and a side is [cost, text]. The latest comes first. */
export function rounds(title, rows) {
  const cell = ([cost, text], [rival]) => h(cost < rival ? "td.number.won" : "td.number", text);
  const row = ([truth, you, model]) =>
    h("tr", h("td.token", truth), cell(you, model), cell(model, you));
  const heading = h("tr", h("th", title), h("th.number", "you"), h("th.number", "model"));
  return h("div.rounds", h("table", heading, rows.map(row).reverse()));
}

function stakes({ options, round, rounds }, move) {
  const names = [...options.map(label), "any other"];
  const sliders = names.map((name) =>
    h("input", { type: "range", value: EVEN, "aria-label": `Stake on ${name}`, oninput: update }),
  );
  const readouts = names.map(() => h("span.number"));
  const values = () => sliders.map((slider) => slider.valueAsNumber);

  function update() {
    const total = values().reduce((a, b) => a + b) || 1;
    values().forEach(
      (stake, i) => (readouts[i].textContent = `${Math.round((100 * stake) / total)}%`),
    );
  }

  const row = (name, i) => {
    const raise = () => {
      sliders[i].valueAsNumber += 2 * EVEN;
      update();
    };
    const kind = i < options.length ? "button.token" : "button";
    return h("div", h(kind, { onclick: raise }, name), sliders[i], readouts[i]);
  };
  update();
  const onclick = () => move({ stakes: values() });
  return [
    h("div.stakes", names.map(row)),
    h(
      "div.tools",
      h("button.primary", { onclick, "data-key": "bet" }, "Bet, and uncover"),
      h("p.note", `Round ${round} of ${rounds}. Click or slide to raise a stake.`),
    ),
  ];
}
