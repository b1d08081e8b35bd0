"""A trace in the terminal: the journey of the last token, from text to the next guess."""

import numpy as np
from rich.padding import Padding
from rich.table import Table

from tokenglass.cli.figures import bar, odds_table
from tokenglass.cli.output import console, table
from tokenglass.model.config import Config
from tokenglass.results.inspection import Trace
from tokenglass.results.labels import label

LISTED = 12  # tokens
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
    last, block = label(trace.tokens[-1]), f"blocks.{layer}."
    kv_head = head // (config.heads // config.kv_heads)

    def values(*names: str) -> Table:
        """The first numbers of the last token's vector, in whichever of these the model has."""
        rows = table("activation", "shape", f"the first numbers for {last}")
        shown = max(2, min(6, (console().width - 46) // 8))
        for name in filter(trace.__contains__, names):
            array, axis = trace[name], trace.axes[name][0]
            vector = (array[kv_head if axis == "kv_head" else head] if array.ndim == 3 else array)[
                -1
            ]
            rows.add_row(name, _shape(array), "".join(f"{x:7.2f} " for x in vector[:shown]) + "…")
        return rows

    def in_block(*names: str) -> Table:
        return values(*(block + name for name in names))

    tokens = table("position>", "token", "id>")
    for position in _some(len(trace.ids)):
        tokens.add_row(str(position), label(trace.tokens[position]), str(trace.ids[position]))
    _stage(
        "Tokens",
        f"The text becomes {len(trace.ids) - 1} tokens, after one that marks the start.",
        tokens,
    )

    order = {
        "learned": "A second learned vector, added to it, says where the token stands.",
        "rotary": "Order comes in later, by rotation.",
        "none": "Nothing says where the token stands.",
    }[config.positions]
    _stage(
        "1. Embed",
        f"Each id picks a row of {config.width} numbers from a table of {config.vocab_size:,}. "
        f"{order}",
        values("embed", "pos_embed", "embed_norm", "blocks.0.resid_pre"),
    )

    before = config.norm_place == "before"
    turned = (
        " Queries and keys are turned by an angle that their position sets."
        if config.positions == "rotary"
        else ""
    )
    _stage(
        f"2. Query, key and value (block {layer}, head {head})",
        f"From {'a normalised copy of ' if before else ''}the stream, each of {config.heads} "
        "heads makes a "
        f"question, an offer and a message of {config.head_width} numbers.{turned}",
        in_block(*["attn_norm"] * before, "q", "k", "v", "q_norm", "k_norm", "rot_q", "rot_k"),
    )

    raw, scores, pattern = (
        trace[block + name][head, -1] for name in ("raw_scores", "scores", "pattern")
    )
    looks = table(f"{last} looks at", "q·k>", f"÷ √{config.head_width}>", "softmax>", "")
    for key in sorted(np.argsort(-pattern)[:LISTED]):
        looks.add_row(
            label(trace.tokens[key]),
            f"{raw[key]:.2f}",
            f"{scores[key]:.2f}",
            f"{pattern[key]:.3f}",
            bar(pattern[key]),
        )
    _stage(
        "3. Attention",
        "The query meets each key. A mask hides later tokens, and the softmax turns the scores "
        "into shares "
        "that sum to 1. The values are blended in those shares, and every head adds its blend to "
        "the stream.",
        looks,
        in_block("z", "result", "attn_out", "resid_mid"),
    )

    _stage(
        "4. MLP",
        f"Each token, alone, is widened to {config.mlp_width:,} numbers, {BENDS[config.mlp]}, and "
        "squeezed back. "
        f"That too is added to the stream, and so on through {config.layers} blocks.",
        in_block(
            *["mlp_norm"] * before, "mlp_pre", "mlp_gate", "mlp_post", "mlp_out", "resid_post"
        ),
    )

    logits = [f"{trace['logits'][-1, candidate.id]:.2f}" for candidate in trace.next[:5]]
    _stage(
        "5. Logits and softmax",
        f"The last vector gives a score to each of the {config.vocab_size:,} tokens, and a "
        "softmax makes them probabilities.",
        values(f"blocks.{config.layers - 1}.resid_post", "final_norm", "logits"),
        odds_table(trace.next[:5], logit=logits),
    )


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
