"""A trace in the terminal: the journey of the last token, from text to the next guess."""

from dataclasses import dataclass

import numpy as np
from rich.padding import Padding
from rich.table import Table

from tokenglass.cli.figures import bar, odds_table
from tokenglass.cli.output import console, table
from tokenglass.model.config import Config
from tokenglass.results.inspection import Trace
from tokenglass.results.labels import label

LISTED = 12  # tokens
ORDERS = {
    "learned": "A second learned vector, added to it, says where the token stands.",
    "rotary": "Order comes in later, by rotation.",
    "none": "Nothing says where the token stands.",
}
BENDS = {
    "relu": "negatives clipped to zero",
    "relu2": "negatives clipped to zero and the rest squared",
    "gelu": "bent by GELU",
    "gelu_erf": "bent by GELU",
    "gated": "multiplied by a gate",
}


def list_activations(trace: Trace) -> None:
    rows = table("activation", "shape", "axes")
    for name, array in trace.items():
        rows.add_row(name, _shape(array), " × ".join(trace.axes[name]))
    console().print(rows)


def tell_journey(trace: Trace, config: Config, layer: int, head: int) -> None:
    journey = Journey(trace, config, layer, head)
    journey.tokens()
    journey.embed()
    journey.query_key_value()
    journey.attention()
    journey.mlp()
    journey.logits()


@dataclass(frozen=True)
class Journey:
    """A method for each stage. One block and one head of it are opened up."""

    trace: Trace
    config: Config
    layer: int
    head: int

    def tokens(self) -> None:
        trace, rows = self.trace, table("position>", "token", "id>")
        for position in _some(len(trace.ids)):
            rows.add_row(str(position), label(trace.tokens[position]), str(trace.ids[position]))
        story = f"The text becomes {len(trace.ids) - 1} tokens, after one that marks the start."
        _stage("Tokens", story, rows)

    def embed(self) -> None:
        _stage(
            "1. Embed",
            f"Each id picks a row of {self.config.width} numbers from a table of "
            f"{self.config.vocab_size:,}. {ORDERS[self.config.positions]}",
            self._values("embed", "pos_embed", "embed_norm", "blocks.0.resid_pre"),
        )

    def query_key_value(self) -> None:
        config, copy = self.config, self._copy("attn_norm")
        story = (
            f"From {'a normalised copy of ' if copy else ''}the stream, each of {config.heads} "
            f"heads makes a question, an offer and a message of {config.head_width} numbers."
        )
        if config.positions == "rotary":
            story += " Queries and keys are turned by an angle that their position sets."
        _stage(
            f"2. Query, key and value (block {self.layer}, head {self.head})",
            story,
            self._in_block(*copy, "q", "k", "v", "q_norm", "k_norm", "rot_q", "rot_k"),
        )

    def attention(self) -> None:
        raw, scores, pattern = (
            self.trace[f"blocks.{self.layer}.{name}"][self.head, -1]
            for name in ("raw_scores", "scores", "pattern")
        )
        names = list(map(label, self.trace.tokens))
        scaled = f"÷ √{self.config.head_width}>"
        looks = table(f"{names[-1]} looks at", "q·k>", scaled, "softmax>", "")
        for key in sorted(np.argsort(-pattern)[:LISTED]):
            numbers = f"{raw[key]:.2f}", f"{scores[key]:.2f}", f"{pattern[key]:.3f}"
            looks.add_row(names[key], *numbers, bar(pattern[key]))
        _stage(
            "3. Attention",
            "The query meets each key. A mask hides later tokens, and the softmax turns the scores "
            "into shares that sum to 1. The values are blended in those shares, and every head "
            "adds its blend to the stream.",
            looks,
            self._in_block("z", "result", "attn_out", "resid_mid"),
        )

    def mlp(self) -> None:
        config, copy = self.config, self._copy("mlp_norm")
        _stage(
            "4. MLP",
            f"Each token, alone, is widened to {config.mlp_width:,} numbers, {BENDS[config.mlp]}, "
            "and squeezed back. That too is added to the stream, and so on through "
            f"{config.layers} blocks.",
            self._in_block(*copy, "mlp_pre", "mlp_gate", "mlp_post", "mlp_out", "resid_post"),
        )

    def logits(self) -> None:
        best = self.trace.next[:5]
        logits = [f"{self.trace['logits'][-1, candidate.id]:.2f}" for candidate in best]
        _stage(
            "5. Logits and softmax",
            f"The last vector gives a score to each of the {self.config.vocab_size:,} tokens, and "
            "a softmax makes them probabilities.",
            self._values(f"blocks.{self.config.layers - 1}.resid_post", "final_norm", "logits"),
            odds_table(best, logit=logits),
        )

    def _copy(self, norm: str) -> list[str]:
        """A norm that comes after its sublayer makes no copy for it to read."""
        return [norm] if self.config.norm_place == "before" else []

    def _in_block(self, *names: str) -> Table:
        return self._values(*(f"blocks.{self.layer}.{name}" for name in names))

    def _values(self, *names: str) -> Table:
        """The first numbers of the last token's vector, in whichever of these the model has."""
        trace, group = self.trace, self.config.heads // self.config.kv_heads
        places = {"head": self.head, "kv_head": self.head // group, "pos": -1}
        rows = table("activation", "shape", f"the first numbers for {label(trace.tokens[-1])}")
        shown = max(2, min(6, (console().width - 46) // 8))
        for name in filter(trace.__contains__, names):
            vector = trace[name][tuple(places[axis] for axis in trace.axes[name][:-1])]
            numbers = "".join(f"{x:7.2f} " for x in vector[:shown])
            rows.add_row(name, _shape(trace[name]), numbers + "…")
        return rows


def _stage(title: str, story: str, *tables: Table) -> None:
    out = console()
    out.print(title, style="bold")
    out.print(story + "\n", width=min(out.width, 100))
    for rows in tables:
        out.print(Padding(rows, (0, 0, 1, 2), expand=False))


def _shape(array: np.ndarray) -> str:
    return " × ".join(map(str, array.shape))


def _some(count: int) -> list[int]:
    """All the positions of a short text, and both ends of a long one."""
    return sorted({*range(min(count, LISTED // 2)), *range(max(0, count - LISTED // 2), count)})
