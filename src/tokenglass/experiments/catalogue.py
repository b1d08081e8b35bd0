"""The experiments: what each varies, and what is usually said of that part."""

from typing import Any, Literal, NamedTuple

Name = Literal[
    "norm", "positions", "mask", "scale", "residual", "nonlinearity", "heads", "tokenizer"
]  # fmt: skip
Choices = dict[str, Any]

# The textbook's transformer. Later habits, such as normalised queries and keys, hide the effects.
BASELINE: Choices = {
    "steps": 600, "layers": 2, "heads": 4, "width": 64, "context": 64, "batch": 8, "merges": 300,
    "learning_rate": 0.004, "warmup": 0.05, "positions": "learned", "norm_place": "before",
    "without": None,
}  # fmt: skip
DEEP: Choices = {"steps": 250, "layers": 6, "width": 48}


class Experiment(NamedTuple):
    title: str
    claim: str
    variants: dict[str, Choices]  # the first is the one that the others are measured against
    changes: Choices = {}  # noqa: RUF012 (to the baseline, for every variant; never altered)
    gauge: Literal["gradient", "entropy"] | None = None
    note: str | None = None


EXPERIMENTS: dict[str, Experiment] = {
    "norm": Experiment(
        "Where the norm goes",
        "A norm after each sublayer makes the first gradients large near the output, so that "
        "training needs a warm-up. With the norm before it, none is needed.",
        {
            "before, warm-up": {"norm_place": "before", "warmup": 0.3},
            "before, none": {"norm_place": "before", "warmup": 0},
            "after, warm-up": {"norm_place": "after", "warmup": 0.3},
            "after, none": {"norm_place": "after", "warmup": 0},
        },
        DEEP | {"learning_rate": 0.0015},
        "gradient",
        "The warm-up raises the learning rate from zero over the first 30% of the steps.",
    ),
    "positions": Experiment(
        "How the model knows the order",
        "Attention alone cannot tell one order of the tokens from another, so positions must be "
        "supplied.",
        {kind: {"positions": kind} for kind in ("learned", "rotary", "none")},
    ),
    "mask": Experiment(
        "The causal mask",
        "Without the mask a position can read the very token that it is asked for. The training "
        "loss collapses, and the model learns nothing that it can use.",
        {"with the mask": {}, "no mask": {"without": "mask"}},
        note="Held-out text is always scored with the mask on, so no position sees its answer.",
    ),
    "scale": Experiment(
        "Dividing by √d",
        "Dot products grow with the length of their vectors. Undivided, they drive the softmax to "
        "all or nothing before the model has learned where to look.",
        {"divided by √d": {}, "undivided": {"without": "scale"}},
        gauge="entropy",
    ),
    "residual": Experiment(
        "Residual connections",
        "Each sublayer adds to the stream and does not replace it. That is how information and "
        "gradients get through a deep network.",
        {"with residuals": {}, "no residuals": {"without": "residual"}},
        DEEP,
        "gradient",
    ),
    "nonlinearity": Experiment(
        "The MLP's nonlinearity",
        "With nothing between them, the MLP's two matrices amount to one, and it can learn only "
        "linear patterns.",
        {"ReLU": {}, "no nonlinearity": {"without": "nonlinearity"}},
        note="Attention's softmax and the norms are still nonlinear.",
    ),
    "heads": Experiment(
        "The number of heads",
        "Several heads can each relate tokens in a way of their own, with the same weights in all "
        "as one wide head.",
        {"1 head": {"heads": 1}} | {f"{n} heads": {"heads": n} for n in (2, 4, 8)},
        {"steps": 450},
    ),
    "tokenizer": Experiment(
        "Characters against merges",
        "Merged tokens put more text into each window and each step, so the same training goes "
        "further.",
        {"characters": {"merges": 0}} | {f"{n:,} merges": {"merges": n} for n in (300, 1000)},
        {"steps": 500},
        note="Tokens differ here, so batches do too: each variant gets the same number of tokens.",
    ),
}
